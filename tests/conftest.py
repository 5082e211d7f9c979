import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.judge_server import JudgeServer
from tests.support.studies import WINDOWS, new_study, remote, write_inputs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

FOREIGN = ("ANTHROPIC", "CLAUDE", "OPENAI", "CODEX", "COPILOT", "GEMINI", "XDG_", "FORCE_COLOR", "TTY_")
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


@pytest.fixture
def server():
    running = JudgeServer()
    yield running
    running.close()


@pytest.fixture
def frozen(tmp_path):
    study = new_study(tmp_path / "study", WINDOWS)
    study.freeze(*write_inputs(tmp_path))
    return study


@pytest.fixture
def judged(frozen, server):
    frozen.judge(remote(server))
    server.requests.clear()
    return frozen


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Pauses are most of a retry's time."""
    monkeypatch.setattr("judging.sending.FIRST_PAUSE", 0.0001)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
