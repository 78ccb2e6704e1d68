"""Rewrite the tables of an HTML text with bars between their cells."""

from __future__ import annotations

from html.parser import HTMLParser

from sayso.gate._cache import pattern

_VALUE = pattern(r"(?!(?:19|20)\d\d$)[$€£(-]{0,2}[\d,.]+[)%]{0,2}")
_WIDEST_SPAN = 30
_BREAKS = frozenset({"p", "div", "br", "li", "table", "caption", "h1", "h2", "h3", "h4"})


def with_bars(text: str) -> str:
    """The text without its tags, and with each row of a table on a line."""
    parser = _Parser()
    try:
        parser.feed(text)
        parser.close()
    except AssertionError:
        # `HTMLParser` raises this for a malformed declaration.
        return text
    parser.end_row()
    return "".join(parser.parts)


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._cells: list[tuple[list[str], int, int]] = []
        # The cells that reach down from the rows above, by column: their text, and how many rows are left.
        self._hanging: dict[int, tuple[str, int]] = {}
        self._in_table = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr":
            self.end_row()
            self._in_table = True
        elif tag in ("td", "th"):
            spans = {
                key: min(int(value), _WIDEST_SPAN)
                for key, value in attrs
                if value and value.isdecimal() and len(value) < 5
            }
            self._cells.append(([], spans.get("colspan") or 1, spans.get("rowspan") or 1))
        elif tag in _BREAKS or tag == "sup":
            self.handle_data("\n" if tag != "sup" else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self.end_row()
            self._in_table = tag == "tr"
        if tag in _BREAKS:
            self.handle_data("\n")

    def handle_data(self, data: str) -> None:
        if self._cells:
            self._cells[-1][0].append(data)
        elif data.strip() or not self._in_table:
            self.parts.append(data)

    def end_row(self) -> None:
        """Write the current row.

        Financial filings put "$" and ")" in cells of their own, so join them to the number.
        """
        row: list[str] = []
        for parts, columns, rows in self._cells:
            while (above := self._hanging.pop(len(row), None)) is not None:
                if above[1] > 1:
                    self._hanging[len(row)] = above[0], above[1] - 1
                row.append(above[0])
            text = " ".join("".join(parts).replace("|", "/").split())
            before = next((at for at in reversed(range(len(row))[-3:]) if row[at]), None)
            if before is not None and text in (")", "%", ")%") and row[before][-1].isdigit():
                row[before], text = row[before] + text, ""
            elif before is not None and row[before] in ("$", "€", "£") and text.lstrip("(-")[:1].isdigit():
                row[before], text = "", row[before] + text
            if rows > 1:
                self._hanging[len(row)] = text, rows - 1
            # A header is repeated in each column that it spans. A value goes in the first only.
            row += [text, *[text if row and not _VALUE.fullmatch(text) else ""] * (columns - 1)]
        if row:
            self.parts.append(f"| {' | '.join(row)} |\n")
        self._cells = []
