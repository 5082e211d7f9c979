import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

FOREIGN = ("ANTHROPIC", "CLAUDE", "OPENAI", "CODEX", "FORCE_COLOR", "TTY_")
MODEL_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


@pytest.fixture(scope="session", autouse=True)
def no_real_agent(tmp_path_factory):
    """No test can reach the machine's own agent, settings or keys."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(FOREIGN)]:
            patch.delenv(name)
        for name, value in {
            "HOME": home,
            "USERPROFILE": home,
            "CLAUDE_CONFIG_DIR": home / ".claude",
            "CODEX_HOME": home / ".codex",
            "HF_HOME": MODEL_CACHE,
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
            "NO_PROXY": "127.0.0.1,localhost",
            "COLUMNS": 200,
        }.items():
            patch.setenv(name, str(value))
        yield
