"""Whether every dependency has a wheel for the systems that we cannot run on. It downloads a few gigabytes."""

import subprocess
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ("3.11", "3.14")
_LINUX_ARM = [f"manylinux_2_{minor}_aarch64" for minor in range(17, 36)]
# Each system's wheel tags, and then its sys_platform, platform_machine and platform_version.
SYSTEMS = {
    "macOS 13, Intel": (["macosx_13_0_x86_64"], "darwin", "x86_64", "Darwin Kernel Version 22.6.0"),
    "macOS 13, Arm": (["macosx_13_0_arm64"], "darwin", "arm64", "Darwin Kernel Version 22.6.0"),
    "macOS 15, Arm": (["macosx_15_0_arm64"], "darwin", "arm64", "Darwin Kernel Version 24.6.0"),
    "Windows": (["win_amd64"], "win32", "AMD64", "10.0.26100"),
    "Linux, Arm": ([*_LINUX_ARM, "manylinux2014_aarch64"], "linux", "aarch64", "#1 SMP"),
}


def requirements(environment: dict[str, str]) -> list[str]:
    """pip would evaluate the markers for this machine, whatever --platform says, so they are evaluated here."""
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["local"])
    return [f"{item.name}{item.specifier}" for item in listed if not item.marker or item.marker.evaluate(environment)]


def main() -> None:
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for (system, (tags, *facts)), python in product(SYSTEMS.items(), PYTHONS):
            environment = dict(zip(("sys_platform", "platform_machine", "platform_version"), facts, strict=True))
            wanted = requirements(environment | {"python_version": python})
            command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--dest", folder]
            command += ["--python-version", python, *(f"--platform={tag}" for tag in tags), *wanted]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            local = "with" if any(item.startswith("onnxruntime") for item in wanted) else "without"
            errors = " ".join(line for line in done.stderr.splitlines() if line.startswith("ERROR"))[-300:]
            print(f"{system}, Python {python}: {errors if done.returncode else f'installs, {local} the local judge'}")
            failed |= bool(done.returncode)
    sys.exit(failed)


if __name__ == "__main__":
    main()
