"""Run every Python block of the README and the docs, and check their links.

A page's blocks run in order in one namespace. `# prints: TEXT` after a `print` is checked. A block after
`<!-- needs: ollama -->` runs only in the test that has that server.
"""

import ast
import asyncio
import inspect
import re
import shutil
from pathlib import Path

import pytest

from tests.docs.generate import GENERATED, REFERENCE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- needs: (\w+) -->\n)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def run_page(page, services, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    namespace = {"__name__": "__main__"}
    for needs, source in blocks(page):
        if needs and needs not in services:
            continue
        code = compile(source, str(page), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        result = eval(code, namespace)
        if inspect.iscoroutine(result):
            asyncio.run(result)
        printed = capsys.readouterr().out.splitlines()
        for expected in re.findall(r"# prints: (.*)", source):
            assert expected in printed
            del printed[: printed.index(expected) + 1]


def pages(wanted):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if wanted(page)], ids=lambda page: page.relative_to(ROOT).as_posix()
    )


@pages(lambda page: blocks(page) and page.name != "tutorial.md")
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_page(page, set(), capsys)


@pages(lambda page: any(needs for needs, _ in blocks(page)))
@pytest.mark.allow_hosts(["127.0.0.1"])
def test_examples_that_need_ollama(page, tmp_path, monkeypatch, capsys, ollama_server):
    assert {needs for needs, _ in blocks(page) if needs} == {"ollama"}
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    monkeypatch.chdir(tmp_path)
    run_page(page, {"ollama"}, capsys)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


@pages(bool)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = re.findall(r"\]\(([^)#]+)", prose(docs / "README.md"))
    unlisted = {page.relative_to(docs).as_posix() for page in docs.rglob("*.md")} - {"README.md", *listed}
    assert {page for page in unlisted if not page.startswith("benchmarks/")} == set()


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_page_is_current(name):
    assert (REFERENCE / name).read_text(encoding="utf-8") == GENERATED[name](), "Run `make docs`."
