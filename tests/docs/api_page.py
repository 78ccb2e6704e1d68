"""The API reference: each public name with its signature and the first paragraph of its docstring."""

import inspect
import re
from importlib import import_module
from typing import is_typeddict

from tests.test_public_api import PACKAGES

INTRO = """# Python API

<!-- Generated from the docstrings by `make docs`. -->

Every public name, by the package that exports it. `help(NAME)` shows its whole docstring, and the
[manual](../README.md) explains the options. Anything that is not listed here is private. A method that several classes
share is described once, and `to_dict()` gives plain JSON.
"""


def summary(value):
    return " ".join(inspect.cleandoc(value.__doc__ or "").split("\n\n")[0].split())


def type_name(annotation):
    return annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)


def parameters(function):
    for parameter in inspect.signature(function).parameters.values():
        if options := re.fullmatch(r"Unpack\[(\w+)\]", str(parameter.annotation)):
            for name in function.__globals__[options[1]].__annotations__:
                yield Shown(name, Shown.KEYWORD_ONLY, default=...)
        elif parameter.name not in ("self", "cls"):
            yield Shown(parameter.name, parameter.kind, default=parameter.default, annotation=parameter.annotation)


class Shown(inspect.Parameter):
    """A parameter whose type has no quotes, and whose default is shown only if it is short and plain."""

    def __str__(self):
        text = {self.VAR_POSITIONAL: "*", self.VAR_KEYWORD: "**"}.get(self.kind, "") + self.name
        if self.annotation is not self.empty:
            text += f": {type_name(self.annotation)}"
        if self.default is self.empty:
            return text
        plain = isinstance(self.default, str | int | float | None) and len(repr(self.default)) < 30
        return f"{text} = {repr(self.default) if plain else '...'}"


def signature(function):
    returns = function.__annotations__.get("return")
    arrow = f" -> {type_name(returns)}" if returns and function.__name__ != "__init__" else ""
    return f"{inspect.Signature(list(parameters(function)))}{arrow}"


def entry(name, function, documented):
    prefix = "async " if inspect.iscoroutinefunction(function) else ""
    return f"{prefix}**`{name}`**`{signature(function)}` {summary(documented)}".rstrip()


def is_plain_export(method):
    return method.__name__ == "to_dict" and re.fullmatch(r"The [\w ]+,? as plain [\w ]+\.", summary(method))


def class_lines(name, cls, described):
    # Only what sayso defines: the rest changes with the frameworks' versions.
    members = {}
    for owner in reversed([base for base in cls.__mro__ if base.__module__.startswith("sayso")]):
        members |= dict.fromkeys(inspect.get_annotations(owner)) | dict(vars(owner))
    init = members.get("__init__")
    has_init = inspect.isfunction(init) and not is_typeddict(cls) and not getattr(cls, "_is_protocol", False)
    public = {key: item for key, item in members.items() if not key.startswith(("_", "model_"))}
    functions = {key: getattr(item, "__func__", item) for key, item in public.items()}
    # A method with no docstring implements its base class's, as `invoke` does, so it is only named.
    methods = {key: item for key, item in functions.items() if inspect.isfunction(item) and item.__doc__}
    # So is one that an earlier class shares, and a `to_dict` that needs no explaining.
    methods = {key: item for key, item in methods.items() if item not in described and not is_plain_export(item)}
    described.update(methods.values())
    arguments = inspect.signature(init).parameters if has_init else ()
    others = [f"`{key}`" for key in public if key not in methods and key not in arguments]
    head = entry(name, init, cls) if has_init else f"**`{name}`** {summary(cls)}"
    yield f"- class {head}" + (f" Members: {', '.join(others)}." if others else "")
    yield from (f"  - {entry(key, method, method)}" for key, method in methods.items())


def lines(name, value, described):
    if inspect.isclass(value):
        yield from class_lines(name, value, described)
    elif inspect.isfunction(value):
        yield f"- {entry(name, value, value)}"
    elif isinstance(value, tuple) or hasattr(value, "keys"):
        yield f"- **`{name}`** has {', '.join(f'`{item}`' for item in value)}."
    else:
        yield f"- **`{name}`** is " + ("a type alias." if hasattr(value, "__args__") else "a constant.")


def api_page():
    top, *others = map(import_module, PACKAGES)
    homes = {name: package.__name__ for package in reversed(others) for name in package.__all__}
    page, described = [INTRO], set()
    for package in (top, *others):
        page += [f"## {package.__name__}", ""]
        shortcuts = [name for name in package.__all__ if package is top and name in homes]
        if shortcuts:
            links = (f"[`{name}`](#{homes[name].replace('.', '')})" for name in shortcuts)
            page += [f"These are described with their own packages: {', '.join(links)}.", ""]
        for name in package.__all__:
            if name not in shortcuts:
                page += lines(name, getattr(package, name), described)
        page.append("")
    return "\n".join(page)
