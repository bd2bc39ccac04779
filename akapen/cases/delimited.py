"""CSV and TSV."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from akapen.cases.grid import Grid, Row, header_index, named, to_grid
from akapen.cases.limits import HEADER_ROWS, MAX_CASE_CHARS, TOO_LONG
from akapen.errors import InputError

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
# A spreadsheet would run such a cell as a formula. Apostrophes count, so that adding one can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(name: str, text: str, wanted: Sequence[str]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CASE_CHARS))
    text = text.rstrip("\x1a")
    if text.count("\0", 0, 100) > len(text[:100]) / 3:  # as in UTF-16 without a BOM
        raise InputError(f"{name}: is not a text table; save it as CSV UTF-8, or set `encoding`")
    if stated := _SEPARATOR_LINE.match(text):
        separator, text = stated[1], text[stated.end() :]
    else:
        usual = "\t,;|" if name.lower().endswith(".tsv") else ",\t;|"
        separator = max(usual, key=lambda candidate: _fit(text, candidate, wanted))
    options: dict[str, Any] = {"delimiter": separator, "strict": True}
    if top := _top(text, separator):
        header = top[header_index(top, wanted)][1]
        options["skipinitialspace"] = len(header) > 1 and all(cell[:1] == " " for cell in header[1:])
    try:
        return to_grid(name, _rows(name, text, options), wanted, decimal_comma=separator == ";")
    except _BadQuotes:
        # Databases write TSV without quoting. That reading is safe when every line is one whole row.
        tabs = {line[0].count("\t") for line in _LINE.finditer(text) if line[0].strip()}
        if separator != "\t" or len(tabs) > 1:
            raise
        return to_grid(name, _rows(name, text, options | {"quoting": csv.QUOTE_NONE}), wanted)


def write_delimited(rows: Iterable[Sequence[Any]], separator: str) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator)
    for cells in rows:
        writer.writerow([_written(cell) for cell in cells])
    # Japanese Excel reads a file without a BOM as Shift_JIS, and splits at tabs only in UTF-16.
    return out.getvalue().encode("utf-16" if separator == "\t" else "utf-8-sig")


def _written(cell: Any) -> Any:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


class _BadQuotes(InputError):
    pass


def _rows(name: str, text: str, options: dict[str, Any]) -> Iterator[Row]:
    reader = csv.reader((line[0] for line in _LINE.finditer(text)), **options)
    line = 1
    try:
        for cells in reader:
            joined = "".join(cells)
            if len(joined) > MAX_CASE_CHARS:
                raise InputError(f"{name} line {line}: {TOO_LONG}")
            if "'" in joined:
                cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
            if joined and not joined.isspace():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(f"{name} line {line}: {TOO_LONG}, or a quote is never closed") from None
        raise _BadQuotes(
            f"{name} line {line}: a quoted cell is not closed where it ends; "
            'write a quote inside a quoted cell as ""'
        ) from None


def _top(text: str, separator: str) -> list[Row]:
    top: list[Row] = []
    with suppress(InputError):  # reported when the file is read in earnest
        top.extend(islice(_rows("", text, {"delimiter": separator}), HEADER_ROWS))
    return top


def _fit(text: str, separator: str, wanted: Sequence[str]) -> tuple[int, float]:
    """How well a separator explains the top of the file: by the names found, then by even rows."""
    top = _top(text, separator)
    if not top:
        return 0, 0
    names = max(named(cells, wanted) for _, cells in top)
    width = len(top[header_index(top, wanted)][1])
    even = Counter(len(cells) for _, cells in top)[width] / len(top)
    return names, even if width > 1 else 0
