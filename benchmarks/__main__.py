"""`python -m benchmarks`: every benchmark of speed and memory, one after another."""

import os
import platform
import subprocess
import sys

print(
    f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores", flush=True
)
for name in ("startup", "hook", "freeze", "scale", "bootstrap"):
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
