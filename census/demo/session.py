"""What every synthetic example is made with: seeded choices, and a session written as a Claude Code transcript."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

from frozen.records import encode_lines
from frozen.times import SECOND, iso

PROJECT = "/work/shop"


class SyntheticSession:
    def __init__(self, name: str, start: int) -> None:
        self.name, self.now = name, start
        self._rows: list[dict[str, Any]] = []

    def _add(self, kind: str, seconds: float, **fields: Any) -> None:
        self.now += int(seconds * SECOND)
        parent = self._rows[-1]["uuid"] if self._rows else None
        place = {"uuid": f"{self.name}-{len(self._rows)}", "parentUuid": parent, "sessionId": self.name}
        self._rows.append(
            {"type": kind, **place, "timestamp": iso(self.now), "cwd": PROJECT, "version": "2.1.358", **fields}
        )

    def prompt(self, text: str, after: float) -> None:
        self._add("user", after, message={"role": "user", "content": text})

    def hook(self, text: str, *, timed_out: bool) -> None:
        said = {"type": "hook_cancelled"} if timed_out else {"type": "hook_additional_context", "content": [text]}
        self._add("attachment", 0.2, attachment={"hookEvent": "UserPromptSubmit", **said})

    def tell(self, instructions: str, memory_index: str, skill_listing: str) -> None:
        """What the client stores after a session's first prompt."""
        files = [
            {"path": f"{PROJECT}/CLAUDE.md", "type": "Project", "content": instructions},
            {"path": f"{PROJECT}/memory/MEMORY.md", "type": "AutoMem", "content": memory_index},
        ]
        self._add("attachment", 0.1, attachment={"type": "instructions", "files": files})
        self._add("attachment", 0.1, attachment={"type": "skill_listing", "content": skill_listing, "isInitial": True})

    def skill(self, name: str, text: str) -> None:
        call = self.call("Skill", {"skill": name}, f"Launching skill: {name}")
        body = {"type": "text", "text": f"Base directory for this skill: {PROJECT}/.claude/skills/{name}\n\n{text}"}
        self._add("user", 0.1, message={"role": "user", "content": [body]}, isMeta=True, sourceToolUseID=call)

    def _reply(self, block: dict[str, Any]) -> None:
        message = {"id": f"msg-{self.name}-{len(self._rows)}", "role": "assistant", "model": "synthetic"}
        self._add("assistant", 4, message={**message, "content": [block]})

    def say(self, text: str) -> None:
        self._reply({"type": "text", "text": text})

    def call(self, tool: str, given: dict[str, str], output: str, *, failed: bool = False) -> str:
        """Returns the call's id."""
        call = f"call-{self.name}-{len(self._rows)}"
        self._reply({"type": "tool_use", "id": call, "name": tool, "input": given})
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self._add("user", 1, message={"role": "user", "content": [result]})
        return call

    def lines(self) -> bytes:
        return encode_lines(self._rows)


T = TypeVar("T")


class Chance:
    """Only `random()` is used, since it alone gives the same numbers in every version of Python."""

    def __init__(self, seed: int) -> None:
        self.fraction = Random(seed).random

    def happens(self, probability: float) -> bool:
        return self.fraction() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.fraction() * len(items))]
