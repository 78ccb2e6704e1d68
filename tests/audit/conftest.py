import os

import pytest

from tests.audit.chromium import chromium


# By module, because Playwright runs an event loop for as long as it is open, and async tests need their own.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(env=os.environ | {"HOME": str(tmp_path_factory.mktemp("browser"))}) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it makes a request, opens a dialog, or logs an error or a policy violation."""
    contexts, faults = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(**options))
        page, url = contexts[-1].new_page(), path.resolve().as_uri()
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.type), dialog.accept()))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
