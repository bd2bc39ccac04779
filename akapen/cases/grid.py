"""From rows of cells to a table: finding the header and naming the columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_low
from typing import Any

from akapen.cases import limits
from akapen.cases.names import fold, parts, show
from akapen.errors import InputError

Row = tuple[int, list[Any]]
"""A line number and its cells. An empty cell is ""."""

_TOTALS = ("total", "totals", "grandtotal", "sum", "合計", "総計", "計")
_SUM = re.compile(r"[-$¥€£]*[\d,.]+")


@dataclass(frozen=True)
class Grid:
    header_line: int
    columns: list[str]
    """A column that has values but no heading is named ""."""
    rows: list[Row]
    decimal_comma: bool = False
    """Whether the file comes from a place where 1,5 is one and a half."""


def blank(cell: Any) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())


def filled(cells: Sequence[Any]) -> int:
    return sum(not blank(cell) for cell in cells)


def named(cells: Sequence[Any], wanted: Sequence[str]) -> int:
    """How many of the wanted names are headings in this row."""
    found = {fold(cell.replace("．", ".").partition(".")[0]) for cell in cells if isinstance(cell, str)}
    found |= {fold(cell) for cell in cells if isinstance(cell, str)}
    return len(found & {fold(parts(name)[0]) for name in wanted})


def header_index(top: Sequence[Row], wanted: Sequence[str]) -> int:
    """Which of the first filled rows is the header. Those above it are titles."""
    matches = [named(cells, wanted) for _, cells in top]
    if any(matches):
        index = matches.index(max(matches))
        # A title may be the very name of a column.
        if filled(top[index][1]) == 1 and max(matches) in matches[index + 1 :]:
            other = matches.index(max(matches), index + 1)
            return other if filled(top[other][1]) > 1 else index
        return index
    counts = [filled(cells) for _, cells in top]
    for index, (line, cells) in enumerate(top[:-1]):
        below = top[index + 1 :]
        # Data frames leave the heading of their index empty.
        count = counts[index] + (blank(cells[0]) and not blank(below[0][1][0]))
        set_apart = below[0][0] > line + 1 and counts[index + 1] >= count and len(below) > 1
        spaced = len(below) > 1 and below[1][0] > below[0][0] + 1
        if set_apart and (counts[index + 1] > count or (count == 1 and not spaced)):
            continue
        ragged = len({len(cells) for _, cells in below}) > 1 and max(counts[index + 1 : index + 4]) < max(
            counts
        )
        if count >= median_low(counts[index + 1 :]) and (count > 1 or max(counts) == 1 or ragged):
            return index
    return 0


def _is_footer(cells: Sequence[Any]) -> bool:
    """A row of sums, or the end of the fence around text pasted from a chat."""
    first, *rest = (str(cell).strip() for cell in cells if not blank(cell))
    if not rest:
        return first == "```"
    return fold(first) in _TOTALS and len(rest) + 1 < len(cells) and all(map(_SUM.fullmatch, rest))


def to_grid(name: str, rows: Iterable[Row], wanted: Sequence[str], decimal_comma: bool = False) -> Grid:
    """`rows` are the filled rows of a file."""
    rows = iter(rows)
    top = list(islice(rows, limits.HEADER_ROWS))
    if not top:
        return Grid(1, [], [])
    index = header_index(top, wanted)
    header_line, header = top[index]
    columns = [str(cell).strip() for cell in header]
    width = len(columns)
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"{name} line {header_line}: has more than the limit of {limits.MAX_COLUMNS:,} columns"
        )
    body: list[Row] = []
    for line, cells in chain(top[index + 1 :], rows):
        if len(cells) != width:
            if extra := [cell for cell in cells[width:] if not blank(cell)]:
                raise InputError(
                    f"{name} line {line}: {show(extra[0])} is beyond the last column of the header (line "
                    f"{header_line}); name its column, or put quotes around text that holds the separator"
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if cells == header:  # files joined end to end
            continue
        body.append((line, cells))
        if len(body) > limits.MAX_CASES:
            raise InputError(f"{name}: {limits.TOO_MANY}")
        if len(body) * width > limits.MAX_CELLS:
            raise InputError(f"{name}: has more than the limit of {limits.MAX_CELLS:,} cells")
    if len(body) > 1 and _is_footer(body[-1][1]):
        body.pop()
    keep = [at for at in range(width) if columns[at] or not all(blank(cells[at]) for _, cells in body)]
    if len(keep) < width:
        columns = [columns[at] for at in keep]
        body = [(line, [cells[at] for at in keep]) for line, cells in body]
    for at, column in enumerate(columns):
        if column and column in columns[:at]:
            raise InputError(f"{name} line {header_line}: two columns are named {show(column)}; rename one")
    return Grid(header_line, columns, body, decimal_comma)
