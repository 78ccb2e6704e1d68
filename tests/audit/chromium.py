"""A real Chromium that talks to nobody."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.services import unavailable

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@contextmanager
def chromium(**options):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        unavailable("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET, **options)
        try:
            yield browser
        finally:
            browser.close()
