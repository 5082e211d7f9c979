"""Remakes docs/report.png, the first screen of the report that `census demo` writes. It needs Chromium or Chrome.

python -m benchmarks.picture
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.running import CENSUS, run

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
WIDTH, MARGIN = 1180, 16


def main() -> None:
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        raise SystemExit("Put Chromium or Chrome on the PATH.")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        run([*CENSUS, "demo"], Path(home), watch=False)
        report = Path(home) / "census-demo/reports/report.html"
        page = playwright.chromium.launch(executable_path=program).new_page(viewport={"width": WIDTH, "height": 1600})
        # Opened as a file, the page would add its scratch folder's path to each command.
        page.set_content(report.read_text(encoding="utf-8"))
        bottom = page.locator("nav").evaluate("nav => nav.getBoundingClientRect().bottom")
        page.screenshot(path=PICTURE, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN})
    print(f"Wrote {PICTURE}.")


if __name__ == "__main__":
    main()
