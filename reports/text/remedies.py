"""What to do about each caveat, and which caveats belong beside the answer."""

from dataclasses import dataclass

from reports.results import Caveat, Results

_MOST_PRESSING = 3
_MANY_UNKNOWN = 0.2
"""With a larger share of the headline's rows unknown, the rest may not stand for them."""


@dataclass(frozen=True)
class Remedy:
    text: str
    command: str = ""
    """Without --study."""


_PRESSING = {
    "unjudged": Remedy("Judge them:", "census judge"),
    "lookalikes": Remedy("Name one of the two snapshots under `exclude` in study.toml."),
    "off_clock": Remedy("Correct the log's time zone in study.toml, and freeze it into a new study."),
    "uneven_cut": Remedy("Set judge.cut_alike = true in study.toml, and judge again:", "census judge"),
    "screening": Remedy(
        "See what a real judge would cost:", "census judge --judge anthropic:claude-sonnet-5-6 --dry-run"
    ),
    "no_person": Remedy("Label a sample before you read any verdict:", "census label --name YOU"),
    "no_correction": Remedy("Answer the drawn rows in order:", "census label --name YOU"),
    "unknown": Remedy("Freeze transcripts before they expire:", "census freeze --transcripts claude"),
    "few_sessions": Remedy("Keep recording, and run the census again:", "census run"),
}
"""These change what the reader should do. The most urgent comes first."""
_OTHERS = {
    "no_rejudge": Remedy("Judge it again:", "census rejudge"),
    "no_applied": Remedy("Freeze with --evidence, and then:", "census judge --question applied"),
    "running": Remedy("Freeze again once those sessions have ended."),
}


def remedy(caveat: Caveat) -> Remedy | None:
    code = caveat.code.partition(":")[0]
    return _PRESSING.get(code) or _OTHERS.get(code)


def pressing(results: Results) -> list[tuple[Caveat, Remedy]]:
    by_code = {caveat.code.partition(":")[0]: caveat for caveat in reversed(results.caveats)}
    return [(by_code[code], advice) for code, advice in _PRESSING.items() if code in by_code][:_MOST_PRESSING]
