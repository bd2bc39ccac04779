"""Reading and writing a table in any of the formats, whatever its columns."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from akapen.cases.delimited import read_delimited, write_delimited
from akapen.cases.grid import Grid
from akapen.cases.json_rows import json_rows
from akapen.cases.names import fold
from akapen.errors import InputError
from akapen.files import read_bytes, read_text, write_atomic

_FORMATS = ".jsonl, .json, .csv, .tsv or .xlsx"


def read_rows(
    path: Path, encoding: str | None, inputs: Sequence[str] = (), wanted: Sequence[str] = ()
) -> Grid | list[tuple[int, dict[str, Any]]]:
    """The cells of a table or the objects of a JSON file. The names help to find the header."""
    match path.suffix.lower():
        case ".jsonl" | ".ndjson" | ".json":
            return json_rows(path.name, read_text(path, encoding), inputs)
        case ".csv" | ".tsv" | ".txt":
            return read_delimited(path.name, read_text(path, encoding), wanted)
        case ".xlsx" | ".xlsm":
            from akapen.cases.xlsx_read import read_workbook

            return read_workbook(path.name, read_bytes(path), wanted)
    raise InputError(f"{path}: cases are read from {_FORMATS}; save it as one of those")


def read_table(path: str | Path, encoding: str | None = None) -> list[dict[str, Any]]:
    return as_written(read_rows(Path(path), encoding))


def as_written(source: Grid | list[tuple[int, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Each row under the file's own column names, in order, with its cells as they were written.

    An empty cell is "". A column without a heading is called `column N`.
    """
    if not isinstance(source, Grid):
        return [row for _, row in source]
    columns = list(source.columns)
    for at, column in enumerate(columns):
        if not column:
            column = f"column {at + 1}"
            while fold(column) in map(fold, columns):
                column += "_"
            columns[at] = column
    return [dict(zip(columns, cells, strict=True)) for _, cells in source.rows]


def write_table(path: str | Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write the rows, whole or not at all, in the format that the file's name asks for."""
    path, rows = Path(path), [dict(row) for row in rows]
    match suffix := path.suffix.lower():
        case ".jsonl" | ".ndjson":
            data = "".join(_json(row) + "\n" for row in rows).encode()
        case ".json":
            data = ("[\n" + ",\n".join(map(_json, rows)) + "\n]\n").encode()
        case ".csv" | ".tsv" | ".txt":
            data = write_delimited(_cells(rows), "," if suffix == ".csv" else "\t")
        case ".xlsx":
            from akapen.cases.xlsx_write import write_workbook

            data = write_workbook(path.name, _cells(rows))
        case _:
            raise InputError(f"{path}: the name must end in {_FORMATS}")
    write_atomic(path, data)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _cells(rows: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    values = ([row.get(name) for name in columns] for row in rows)
    return [
        columns,
        *([_json(v) if isinstance(v, dict | list | tuple) else v for v in row] for row in values),
    ]
