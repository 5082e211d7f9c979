"""The one list of judges. To add one, write a `Judge` in a module of its own, and give it a line in `KINDS`.

The command line reads this list to print its help, so a judge's module is imported only when that judge is chosen.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from frozen.errors import InputError

if TYPE_CHECKING:
    from judging.judges.interface import Judge


class JudgeKind(NamedTuple):
    """A kind of judge: the part of a spec before its colon."""

    module: str
    judge_class: str
    example: str
    """What a user could write after `--judge`."""
    has_default_model: bool = False
    is_offered: bool = True

    def load(self) -> type[Judge]:
        judge: type[Judge] = getattr(import_module(f"judging.judges.{self.module}"), self.judge_class)
        return judge


KINDS = {
    "local": JudgeKind("local", "LocalJudge", "local", has_default_model=True),
    "anthropic": JudgeKind("anthropic_api", "AnthropicJudge", "anthropic:claude-sonnet-5-6"),
    "claude-cli": JudgeKind("claude_cli", "ClaudeCliJudge", "claude-cli:sonnet"),
    "codex-cli": JudgeKind("codex_cli", "CodexCliJudge", "codex-cli", has_default_model=True),
    "synthetic": JudgeKind("synthetic", "SyntheticJudge", "", is_offered=False),
    "openai": JudgeKind("openai_api", "OpenAIJudge", "openai:MODEL --base-url URL"),
}

_OFFERED = {name: kind for name, kind in KINDS.items() if kind.is_offered}
_FORMS = [form for name, kind in _OFFERED.items() for form in (name, f"{name}:MODEL")[not kind.has_default_model :]]
SPECS = f"{', '.join(_FORMS[:-1])} or {_FORMS[-1]}"
"""Every form of spec, for help texts and messages."""


def split_spec(spec: str) -> tuple[str, str]:
    """The kind and the model. The model is empty where the kind's default is meant."""
    kind, _, model = spec.strip().partition(":")
    if kind not in KINDS or not (model or KINDS[kind].has_default_model):
        raise InputError(f"'{spec}' is not a judge. Use {SPECS}.")
    return kind, model


def open_judge(spec: str, base_url: str | None = None, threshold: float | None = None) -> Judge:
    """The judge that a spec names. Nothing is contacted, and its libraries are not loaded until it is asked."""
    from judging.judges.http import checked_url
    from judging.judges.interface import JudgeSettings

    kind, model = split_spec(spec)
    return KINDS[kind].load()(JudgeSettings(model, checked_url(base_url) if base_url else None, threshold))


def offers() -> list[str]:
    """Lines that say which judges this machine could use. Nothing is run or contacted to find out."""
    width = max(len(kind.example) for kind in KINDS.values())
    return [
        "Judges on this machine (none is used until you name it with --judge):",
        *(f"  {kind.example:{width}}  {kind.load().readiness().detail}" for kind in _OFFERED.values()),
    ]


def ready_remote_specs() -> list[str]:
    """An example spec of each remote judge that could be used here as it stands."""
    judges = ((kind.example, kind.load()) for kind in KINDS.values())
    return [example for example, judge in judges if not judge.screening and judge.readiness().ready]
