"""Keeps the user's Claude Code settings from deciding where the rows go, and who pays.

The `env` of a settings file outranks the environment of the process, even in safe mode. So the program is told to
load no settings file, and each variable that matters is stated with `--settings`, which also outranks the `env` in
`.claude.json`. Only an organisation's managed settings rank higher.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from frozen.errors import InputError
from frozen.records import Record
from judging.judges.http import without_credentials

ANTHROPIC = "https://api.anthropic.com"
KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

_URL = "ANTHROPIC_BASE_URL"
_PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "GATEWAY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
_DETOURS = (*(f"CLAUDE_CODE_USE_{provider}" for provider in _PROVIDERS), "ANTHROPIC_UNIX_SOCKET")
"""With any of these, the program pays no heed to its base URL."""


class _Settings(Record, frozen=True):
    env: dict[str, Any] = {}
    key_helper: Any = msgspec.field(default=None, name="apiKeyHelper")


def _is_on(value: object) -> bool:
    return str(value or "").strip().lower() not in ("", "0", "false", "no", "off")


def _users_settings() -> Iterator[tuple[Path, _Settings]]:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    for path in (Path(folder or Path.home() / ".claude", "settings.json"), Path(folder or Path.home(), ".claude.json")):
        try:
            yield path, msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Settings)
        except (OSError, ValueError, msgspec.DecodeError):
            continue  # It is read only to warn of what it holds, and is ignored either way.


class Destination:
    """Where the program sends the rows: to `--base-url`, or else as this process's environment says."""

    def __init__(self, base_url: str | None) -> None:
        self._named = base_url or os.environ.get(_URL)
        self._detours = (
            {} if base_url else {name: os.environ[name] for name in _DETOURS if _is_on(os.environ.get(name))}
        )

    @property
    def url(self) -> str | None:
        """As it may be shown. None where the environment chooses a cloud provider."""
        return None if self._detours else without_credentials(self._named or ANTHROPIC)

    def variables(self) -> dict[str, str]:
        """For `--settings`. An empty value switches off what a file sets. No key's value is ever among them."""
        stated = {
            **dict.fromkeys((key for key in KEYS if not os.environ.get(key)), ""),
            **dict.fromkeys(_DETOURS, ""),
            **self._detours,
            "CLAUDE_CODE_EFFORT_LEVEL": "",  # It outranks --effort, which is part of a pass's definition.
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Without this, an @file in a prompt would pull that file in.
            "CLAUDE_CODE_ENABLE_TELEMETRY": "",  # A collector can be set to receive each prompt.
        }
        return stated | {_URL: self._named or ANTHROPIC}

    def remarks(self) -> Iterator[str]:
        """What the user should know. Refuses to choose Anthropic for someone whose settings name another service."""
        for path, settings in _users_settings():
            url = without_credentials(str(settings.env.get(_URL) or "")).rstrip("/")
            elsewhere = next((name for name in _DETOURS if _is_on(settings.env.get(name))), None) or url
            if elsewhere not in ("", (self.url or "").rstrip("/"), *self._detours):
                if not (self._named or self._detours):
                    raise InputError(
                        f"{path} sends claude elsewhere ({elsewhere}), and the judge does not use that file. Say where "
                        f"the rows should go: --base-url {url or ANTHROPIC}, or set its variables in this shell."
                    )
                yield f"{path} sends claude elsewhere ({elsewhere}). The judge does not use that file."
            if settings.key_helper or any(settings.env.get(key) for key in KEYS):
                yield f"The key that {path} gives is not used. To use it, set it in this shell."
        for key in filter(os.environ.get, KEYS):
            yield f"Warning: {key} is set, so that key will be billed. Unset it to use your subscription."

    def __str__(self) -> str:
        return self.url or f"the service that {' and '.join(self._detours)} selects"
