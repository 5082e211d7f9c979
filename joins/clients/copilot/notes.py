"""Where Copilot CLI looks for skills and instructions, as observed of 1.0.102."""

from frozen.note_index import YES
from joins.clients.note_rules import NoteRules, SkillEntry, top_of


class CopilotNotes(NoteRules):
    folder = ".github"
    skill_folders = (".github/skills", ".agents/skills", ".claude/skills")
    instruction_files = ((".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),)

    def skill(self, name: str, text: str, plugin: str | None = None) -> SkillEntry:
        """Where the front matter gives no description, the text's first line stands in for one."""
        fields, body, readable, _ = top_of(text)
        about = fields.get("description") or body.strip().partition("\n")[0]
        by_hand = fields.get("disable-model-invocation", "").lower() in YES
        return SkillEntry(fields.get("name") or name, about, readable and not by_hand, readable)


RULES = CopilotNotes()
