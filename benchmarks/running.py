"""Runs a command in a scratch home, and measures its time and the memory of all its processes."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CENSUS = [sys.executable, "-m", "census"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: list[object], home: Path, *, watch: bool = True) -> Cost:
    """The memory is the highest sum of resident sizes, sampled 20 times a second."""
    # An installed package has its bytecode, as the libraries that it is compared with do.
    foreign = ("ANTHROPIC", "CLAUDE", "CODEX", "PYTHONDONTWRITEBYTECODE")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    environment.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    environment |= {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home), "ANTHROPIC_API_KEY": "dummy-key"}
    environment |= {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9", "NO_PROXY": "127.0.0.1"}
    sizes, ended = [0], threading.Event()

    def sample(root: psutil.Process) -> None:
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                sizes.append(sum(each.memory_info().rss for each in (root, *root.children())))

    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), env=environment, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        if watch:
            threading.Thread(target=sample, args=(psutil.Process(process.pid),), daemon=True).start()
        said = process.communicate()[1]
    seconds = time.perf_counter() - start
    ended.set()
    if process.returncode:
        raise SystemExit(f"{command} failed, so its time means nothing:\n{said.decode()}")
    return Cost(seconds, max(sizes) / 1e6)
