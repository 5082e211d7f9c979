"""The hooks' settings, as `hooks.toml` states them."""

from __future__ import annotations

from census.hooks.folder import HookData
from frozen.errors import InputError
from frozen.hook_data import CONFIG, MACHINE_MARKERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class HookRule:
    """A `[rules.NAME]` table."""

    def __init__(self, name: str, table: dict[str, str]) -> None:
        self.name = name
        self.event = table["event"]
        self.pattern = table["pattern"]
        self.message = table["message"]
        self.action = table.get("action", "warn")
        self.tool = table.get("tool")
        self.field = table.get("field")
        self.told = f"Rule {name}: {self.message}"
        """What the agent is told when it fires."""


class Config:
    """Built from a table that `config_file.parse` has checked."""

    def __init__(self, table: dict[str, Any]) -> None:
        index = table.get("index") or []
        self.index: list[str] = [index] if isinstance(index, str) else index
        self.max_notes: int = table.get("max_notes", 3)
        self.min_score: float = table.get("min_score", 1.2)
        self.machine_markers: tuple[str, ...] = tuple(table.get("machine_markers", MACHINE_MARKERS))
        self.arms: tuple[str, ...] = tuple(table.get("arms", ["names"]))
        self.seed: int = table.get("seed", 7)
        self.gate_refusals: int = table.get("gate_refusals", 3)
        self.corrections: Sequence[str] | None = table.get("corrections")
        self.private_paths: Sequence[str] = table.get("privacy", {}).get("paths", ())
        self.rules = [HookRule(name, rule) for name, rule in table.get("rules", {}).items()]

    def is_machine(self, prompt: str) -> bool:
        return prompt.lstrip().startswith(self.machine_markers)


def load(hook_data: HookData) -> Config:
    data = hook_data.read(CONFIG)
    if data is None:
        raise InputError(f"{hook_data.path(CONFIG)} is missing. Run `census hook install` in the project.")

    def build() -> dict[str, Any]:
        from census.hooks.config_file import parse

        return parse(data, hook_data.path(CONFIG))

    return Config(hook_data.cached("config", data, build))
