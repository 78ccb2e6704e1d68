"""Redo a calculation that a draft writes out: "(120 − 100) / 100 × 100 = 20%", in plain text or in LaTeX."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from sayso.gate._cache import pattern
from sayso.gate._kinds.figure.statement import Figure
from sayso.gate._quantities.scan import scan

_EQUALS = pattern(r"[=≈]|\\approx")
_RESULT_FOLLOWS = pattern(r"(?:[=≈]|\\approx)(?:[\s*~{(−+-]|\\(?:mathbf|textbf|boxed|(?=\$)))*$")
_FRACTION = pattern(r"\\d?frac\{((?:[^{}]|\{,\}){1,120})\}\{((?:[^{}]|\{,\}){1,120})\}")
_SIGNS = pattern(r"\\(?:times|cdot)|[×·]|(?<= )x(?= )|\\div|[÷−–]|\*\*|\\text\{[^{}]{0,40}\}|\\left|\\right")
_PLAIN = {"\\times": "*", "\\cdot": "*", "×": "*", "·": "*", "x": "*", "\\div": "/", "÷": "/", "−": "-", "–": "-"}
# In "$12/month × 3 seats" the slash is not a division.
_NOT_ARITHMETIC = pattern(r"/ ?(?=[^\W\d])|-(?=[^\W\d])|[^()*/+-]")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_CHARS, _STARTS = 300, 8


def written_working(figure: Figure) -> str | None:
    """The calculation just before a figure, if it gives that figure.

    Its operands are weighed as figures of their own.
    """
    equals = _RESULT_FOLLOWS.search(figure.lead[-40:])
    if not equals:
        return None
    written = _EQUALS.split(figure.lead[: -len(equals[0])][-_CHARS:])[-1].rpartition(":")[2]
    text = _SIGNS.sub(lambda sign: _PLAIN.get(sign[0], ""), _FRACTION.sub(r"((\1)/(\2))", written))
    for tokens in _readings(text):
        for start in range(min(_STARTS, len(tokens))):
            value = _value_of(" ".join(tokens[start:]))
            if value is None:
                continue
            results = (value, value * (100 if figure.measure == "%" else figure.scale))
            if any(abs(abs(result) - figure.value) <= figure.step for result in results):
                return " ".join(written.replace("*", "").split())
    return None


def _readings(text: str) -> list[list[str]]:
    """The numbers and operators of a text, with percentages as fractions and as they stand."""
    fractions, plain, at = [], [], 0
    for amount in scan(text):
        operators = _NOT_ARITHMETIC.sub("", text[at : amount.start])
        if amount.is_year and not operators and at:
            continue
        fractions += [*operators, repr(amount.size / 100 if amount.unit == "%" else amount.size)]
        plain += [*operators, repr(amount.size)]
        at = amount.end
    closing = [")"] * text[at:].count(")")
    return [fractions + closing, plain + closing]


def _value_of(expression: str) -> float | None:
    try:
        tree = ast.parse(expression, mode="eval").body
        return _evaluate(tree) if isinstance(tree, ast.BinOp) else None
    except (SyntaxError, KeyError, ZeroDivisionError, RecursionError, MemoryError):
        return None


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return node.value
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[ast.Sub if isinstance(node.op, ast.USub) else ast.Add](0, _evaluate(node.operand))
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    raise SyntaxError("not arithmetic")
