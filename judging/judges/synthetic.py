"""`synthetic:FILE`: the judge of `census demo`. It reads out verdicts that the demo wrote, and judges nothing."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from frozen.files import read_input
from frozen.records import decode, encode
from judging.blind import BlindRow
from judging.judges.interface import Failure, Judge, JudgeSettings, RawReply, Readiness, Request

Script = dict[str, dict[str, dict[str, Any]]]
"""By a question's text and then by a row's ticket, the fields of the verdict."""


class SyntheticJudge(Judge):
    name = "synthetic"
    concurrency = 1

    def __init__(self, settings: JudgeSettings) -> None:
        self._path = Path(settings.model)

    @staticmethod
    def readiness() -> Readiness:
        return Readiness(False, "only for the demo")

    @cached_property
    def _script(self) -> Script:
        return decode(read_input(self._path, "list of the demo's verdicts"), Script, str(self._path))

    def prepare(self) -> list[str]:
        return ["The verdicts are synthetic: the demo wrote them, and nothing leaves this machine."]

    def body(self, request: Request) -> dict[str, Any]:
        return {"system": request.whole_system(), "rows": request.user}

    def ask(self, request: Request) -> RawReply:
        known = next((verdicts for question, verdicts in self._script.items() if question in request.system), {})
        tickets = [row.row for row in msgspec.json.decode(request.user, type=list[BlindRow])]
        if not known.keys() >= set(tickets):
            return RawReply(failure=Failure("no_script", "mend", "The demo has no verdict for this. Name a --judge."))
        reply = encode({"verdicts": [{"row": ticket} | known[ticket] for ticket in tickets]})
        return RawReply(reply.decode(), model=self.name)
