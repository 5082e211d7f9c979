"""`python -m benchmarks`: the benchmarks of speed and memory, one after another, without the slow `million`."""

import os
import platform
import subprocess
import sys

print(
    f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores", flush=True
)
for name in ("startup", "hook", "freeze", "scale", "shapes", "daily", "catalogue", "replay", "bootstrap"):
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
