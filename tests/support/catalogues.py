"""Sessions of a project with no hook. The judge server finds a note needed when its stem is a word of the prompt."""

from datetime import timedelta

from frozen.catalogue import Note
from tests.support.claude import START, Chat

MEMORY = "/home/u/.claude/projects/-work/memory"
SKILLS = {"totals": "Add up an invoice", "slides": "Make a deck"}
INDEX = "- [Port](port.md) — staging's port\n"
CLAUDE_MD = "Before a deploy, read docs/deploy.md."


class Told(Chat):
    """A session whose client stores the catalogue after the first prompt."""

    def __init__(self, session="s", day=0, skills=SKILLS, index=INDEX, text=CLAUDE_MD, **options):
        super().__init__(session, START + timedelta(days=day), **options)
        self._told = skills, index, text

    def ask(self, text):
        self.prompt(text)
        if len(self.rows) == 1:
            skills, index, instructions = self._told
            files = [(f"{self.cwd}/CLAUDE.md", "Project", instructions), (f"{MEMORY}/MEMORY.md", "AutoMem", index)]
            if files := [{"path": path, "type": kind, "content": text} for path, kind, text in files if text]:
                self.add("attachment", attachment={"type": "instructions", "files": files})
            if skills:
                self.lists(skills)
        return self

    def lists(self, skills, initial=True):
        content = "\n".join(f"- {name}: {about}" for name, about in skills.items())
        return self.add("attachment", attachment={"type": "skill_listing", "content": content, "isInitial": initial})

    def _body(self, name, **fields):
        text = f"Base directory for this skill: /work/.claude/skills/{name}\n\nThe text of {name}."
        return self.prompt([{"type": "text", "text": text}], isMeta=True, **fields)

    def loads(self, name):
        call = f"toolu-{self.session}-{len(self.rows)}"
        return self.call("Skill", {"skill": name})._body(name, sourceToolUseID=call)

    def types(self, name):
        return self.ask(f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>")._body(name)


def old_client(session="s", day=0, version="2.0.77", **options):
    """It stored no catalogue."""
    return Told(session, day, None, None, None, version=version, **options)


def notes_of(row):
    """The entries of a row that was made with bare names."""
    return [Note(name, "skill" if name.startswith("skill:") else "link", "", 0, name) for name in row.notes]
