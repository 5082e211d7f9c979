"""Where OpenCode looks for skills and instructions, as observed of 1.19.5."""

from joins.clients.note_rules import NoteRules


class OpenCodeNotes(NoteRules):
    folder = ".opencode"
    skill_folders = (".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills")
    instruction_files = (("AGENTS.md",), ("CLAUDE.md",))
    needs_name = True


RULES = OpenCodeNotes()
