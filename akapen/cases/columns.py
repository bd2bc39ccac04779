"""What the cells of a table mean where no schema says so."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from akapen.cases import spelling
from akapen.cases.grid import Grid, blank
from akapen.cases.names import MISSING, Names, show
from akapen.errors import InputError

_BOOLEANS = {"true": True, "false": False}
_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]{1,2}")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{1,6})?")
_NUMBER_WITH_COMMA = re.compile(r"-?(0|[1-9][0-9]{0,8})([.,]([0-9]{1,2}|[0-9]{4,6}))?")


def grid_rows(
    name: str, grid: Grid, names: Names, inputs: Collection[str], typed: Collection[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows as JSON would hold them. The `typed` fields are left as text for their own readers."""
    headed = [at for at, column in enumerate(grid.columns) if column]
    headings = [grid.columns[at] for at in headed]
    try:
        paths = names.paths(headings)
    except ValueError as error:
        raise InputError(f"{name} line {grid.header_line}: {error}") from None
    columns = []
    for at, path in zip(headed, paths, strict=True):
        is_input = ".".join(path) in inputs
        values = [_tidy(cells[at], is_input) for _, cells in grid.rows]
        if path[0] not in typed:
            values = _infer(name, grid, at, values, is_input)
            if len(path) > 1 and not is_input:
                values = _numbers(values, grid.decimal_comma)
        if is_input and not any(isinstance(value, dict | list) for value in values):
            values = ["" if value is None else value for value in values]
        elif len(path) == 1 and not is_input and path[0] not in typed:
            values = [MISSING if value is None else value for value in values]
        columns.append(values)
    for (line, _), *values in zip(grid.rows, *columns, strict=True):
        yield line, {key: value for key, value in zip(headings, values, strict=True) if value is not MISSING}


def decimal_comma_fields(grid: Grid, names: Names, fields: Collection[str]) -> set[str]:
    """Those of the fields in which 1.234 may be over a thousand."""
    return {
        field
        for at, column in enumerate(grid.columns)
        if (field := names.path(column)[0]) in fields
        and (grid.decimal_comma or any(_DECIMAL_COMMA.fullmatch(str(cells[at])) for _, cells in grid.rows))
    }


def _tidy(cell: Any, is_input: bool) -> Any:
    if not isinstance(cell, str):
        return cell
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return (cell if is_input else cell.strip()) or None


def _infer(name: str, grid: Grid, at: int, values: list[Any], is_input: bool) -> list[Any]:
    """The column decides, so that one customer who writes `[1]` or `true` has still written text."""
    texts = {row: value for row, value in enumerate(values) if isinstance(value, str)}
    if not is_input and all(text.lower() in _BOOLEANS for text in texts.values()):
        return [_BOOLEANS[value.lower()] if isinstance(value, str) else value for value in values]
    parsed: dict[int, Any] = {}
    row = 0
    try:
        for row, text in texts.items():
            if (value := spelling.structure(text)) is not None:
                parsed[row] = value
        if not parsed:
            return values
        empty = {row for row, text in texts.items() if blank(text) or text.strip() == "null"}
        if 2 * len(parsed) >= len(texts) - len(empty):
            for row, text in texts.items():
                if row not in parsed and text.lstrip().startswith(("{", '["', "['", "[{")):
                    raise ValueError(f"{show(text)} is not valid JSON, unlike the rest of its column")
            parsed |= dict.fromkeys(empty)
        if is_input and 2 * (len(parsed) - len(empty)) <= len(texts) - len(empty):
            return values
    except ValueError as error:
        raise InputError(f"{name} line {grid.rows[row][0]}: {grid.columns[at]} {error}") from None
    return [parsed.get(row, value) for row, value in enumerate(values)]


def _numbers(values: list[Any], decimal_comma: bool) -> list[Any]:
    """A dotted column stands for JSON, so `order.amount` is a number if every cell plainly is one."""
    pattern = _NUMBER_WITH_COMMA if decimal_comma else _NUMBER
    if not all(pattern.fullmatch(value) for value in values if isinstance(value, str)):
        return values
    return [spelling.number(value, decimal_comma) if isinstance(value, str) else value for value in values]
