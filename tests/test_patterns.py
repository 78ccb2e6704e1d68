"""Python 3.11.2 does not step back after the failed last round of a possessive group: `(?:ab?c)*+` takes "aca" whole.

A possessive character or class is safe, and so is the atomic group `(?>(?:ab?c)*)`, which means the same.
"""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "src/sayso", *ROOT.glob("integrations/*/sayso_*")]

# Stands for a piece that is put in when the program runs, and so may be a group.
PIECE = "\0"
TOKEN = re.compile(rf"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<unsafe>(?:^|[){PIECE}])(?:[*+?]|\{{[\d,{PIECE}]+\}})\+)")


def is_unsafe(pattern):
    return any(token["unsafe"] for token in TOKEN.finditer(pattern))


def strings(node):
    if isinstance(node, ast.JoinedStr):
        yield node.lineno, "".join(part.value if isinstance(part, ast.Constant) else PIECE for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
        yield node.lineno, node.value if isinstance(node.value, str) else node.value.decode("latin-1")
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


def unsafe_lines(path):
    text = path.read_text(encoding="utf-8")
    found = strings(ast.parse(text)) if path.suffix == ".py" else enumerate(text.splitlines(), 1)
    return [line for line, pattern in found if is_unsafe(pattern)]


def test_no_pattern_repeats_a_group_possessively():
    kinds = (".py", ".toml", ".txt", ".yaml", ".json")
    files = [path for package in PACKAGES for path in package.rglob("*") if path.suffix in kinds]
    assert ROOT / "src/sayso/_secrets.py" in files
    assert [f"{path.relative_to(ROOT)}:{line}" for path in files for line in unsafe_lines(path)] == []


@pytest.mark.parametrize(
    ("source", "unsafe"),
    [
        ('r"(?:ab?c)*+"', True),
        ('rb"(a|bc)++"', True),
        ('r"[(](?:ab)?+"', True),
        ('rf"(?:ab){{0,{most}}}+"', True),
        ('rf"{word}++"', True),
        ('word + "*+"', True),
        ('r"(?>(?:ab?c)*)"', False),
        (r'r"\s*+\)++[)*+]{2,}+"', False),
        ('rf"[{letters}]++"', False),
    ],
)
def test_the_unsafe_forms_are_told_from_the_safe(tmp_path, source, unsafe):
    (path := tmp_path / "module.py").write_text(source)
    assert bool(unsafe_lines(path)) == unsafe
