"""What the HTML pages share: the templates, and a policy under which a page can load nothing."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sayso._audit.masking import masked
from sayso._terminal import counted
from sayso._version import __version__

_ASSETS = Path(__file__).with_name("assets")
# Control characters, and those that reorder the text around them. report.js has the same list.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(name: str, **values: object) -> Iterator[str]:
    """The page made of the assets `NAME.html`, `NAME.css` and, if there is one, `NAME.js`, piece by piece."""
    style = _asset("page.css") + _asset(f"{name}.css")
    script = _asset(f"{name}.js") if (_ASSETS / f"{name}.js").exists() else ""
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    templates = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.filters |= {"n": "{:,}".format, "g": "{:g}".format, "counted": counted, "masked": masked}
    page = templates.get_template(f"{name}.html")
    return page.generate(values, style=Markup(style), script=Markup(script), policy=Markup(policy), version=__version__)


def embedded(value: object) -> Markup:
    """JSON for a script element. With no `<` in it, it can neither close the element nor open a comment."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))


def _shown(value: object) -> object:
    """Spell out the characters that a reader would not see."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNSEEN.sub(lambda char: f"⟨U+{ord(char[0]):04X}⟩", value)
    return value


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    return f"'sha256-{digest}'" if source else "'none'"
