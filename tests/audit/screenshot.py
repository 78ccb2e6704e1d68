"""Make docs/images/audit.png from invented sessions: `python -m tests.audit.screenshot`."""

import contextlib
import tempfile
from pathlib import Path

from sayso.cli import main
from tests.audit.chromium import chromium
from tests.audit.sessions import month

IMAGE = Path(__file__).resolve().parents[2] / "docs" / "images" / "audit.png"
WIDTH = 1200

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), chromium() as browser:
        main(["audit", str(month(Path("logs"))), "--html", "report.html"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200})
        page.goto(Path(folder, "report.html").as_uri())
        card = page.locator(".case").first.bounding_box()
        page.screenshot(path=IMAGE, clip={"x": 0, "y": 0, "width": WIDTH, "height": card["y"] + card["height"] + 11})
