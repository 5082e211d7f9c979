"""Where Gemini CLI looks for skills and instructions, as observed of 0.72.0."""

from joins.clients.note_rules import NoteRules


class GeminiNotes(NoteRules):
    folder = ".gemini"
    skill_folders = (".agents/skills", ".gemini/skills")
    instruction_files = (("GEMINI.md",),)
    import_hops = 5
    needs_name = True

    def skill_name(self, folder: str, path: str) -> str | None:
        """It does not look into folders that only group skills."""
        return super().skill_name(folder, path) if path.count("/") == 1 else None


RULES = GeminiNotes()
