"""Where Codex looks for skills and instructions."""

from joins.clients.note_rules import NoteRules


class CodexNotes(NoteRules):
    folder = ".codex"
    skill_folders = (".agents/skills", ".codex/skills")
    instruction_files = (("AGENTS.override.md",), ("AGENTS.md",))
    built_in_folders = ("/skills/.system/", "/cache/openai-bundled/", "/cache/openai-primary-runtime/")


RULES = CodexNotes()
