"""What Claude Code tells its subagents: their tasks, and the notes that it puts before them with no call of theirs."""

from frozen.events import Attached, Event, Instructions
from joins.clients.authors import sender_by_text
from joins.clients.claude import attachments
from joins.clients.claude import text as wording
from joins.clients.claude.calls import ClaudeCalls
from joins.clients.claude.rows import ClaudeRow, place_of
from joins.clients.lines import amend, string
from joins.fingerprints import line_hashes


class Subagents:
    def __init__(self, events: list[Event], calls: ClaudeCalls) -> None:
        self._events, self._calls = events, calls

    def user_text(self, row: ClaudeRow, text: str, line: int) -> None:
        """A subagent that is resumed gets its next task as a message from "the coordinator"."""
        if not row.is_meta:
            if not row.is_compact_summary and not sender_by_text(text):
                self._briefed(row, line)
        elif isinstance(row.origin, dict) and row.origin.get("kind") == "coordinator":
            self._briefed(row, line)
            self._add(row, Attached(*place_of(row, line), lines=line_hashes(text)))
        elif not self._calls.take_skill_text(row, text) and any(skill := wording.skill_given(text)):
            self._add(row, Attached(*place_of(row, line), *skill, lines=line_hashes(text)))

    def aside(self, row: ClaudeRow, line: int) -> None:
        """A `system` or `attachment` row."""
        if row.attachment is None or row.attachment.type in ("skill_listing", "instructions"):
            return
        place = place_of(row, line)
        if row.attachment.type == "file":
            self._add(row, Attached(*place, string(row.attachment.filename)))
        for event in attachments.context_events(row.attachment, place, None):
            if isinstance(event, Instructions):
                self._add(row, Attached(*place, event.files[0].path))
            elif isinstance(event, Attached):
                self._add(row, event)

    def _briefed(self, row: ClaudeRow, line: int) -> None:
        self._calls.briefed[row.agent] = place_of(row, line)[2]

    def _add(self, row: ClaudeRow, note: Attached) -> None:
        amend(note, subagent=True, agent=row.agent, briefed=self._calls.briefed.get(row.agent, 0))
        self._events.append(note)
