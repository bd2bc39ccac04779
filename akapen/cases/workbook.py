"""Excel workbooks."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from akapen.cases import limits
from akapen.cases.grid import Grid, Row, blank, filled, named, to_grid
from akapen.errors import InputError

MAX_CELL_CHARS = 32_767

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_PADDED = re.compile(r"0[0\-]*0")


def read_workbook(name: str, data: bytes, wanted: Sequence[str]) -> Grid:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
                raise InputError(f"{name}: unpacks to more than {limits.MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheet = _sheet(name, book, wanted)
            _refuse_uncalculated(name, data, sheet)
            return to_grid(name, _rows(name, sheet), wanted)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(
            f"{name}: is not a readable .xlsx workbook ({error}); save it as .xlsx without a password"
        ) from None


def write_workbook(name: str, rows: Sequence[Sequence[Any]]) -> bytes:
    for line, cells in enumerate(rows, 1):
        if any(isinstance(cell, str) and len(_escape(cell)) > MAX_CELL_CHARS for cell in cells):
            raise InputError(
                f"{name} line {line}: a cell of Excel holds {MAX_CELL_CHARS:,} characters; write JSONL or CSV"
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    for cells in rows:
        sheet.append([_cell(sheet, value) for value in cells])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits
        value = str(value)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, _escape(value))
    cell.data_type = "s"  # never a formula
    return cell


def _sheet(name: str, book: Any, wanted: Sequence[str]) -> Any:
    """The visible sheet that holds the cases. Covers and notes are passed over."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(sheets) == 1:
        return sheets[0]
    fits = []
    for sheet in sheets:
        top = [cells for _, cells in islice(_rows(name, sheet), limits.HEADER_ROWS)]
        names = max((named(cells, wanted) for cells in top[:-1]), default=0)
        fits.append((names, sum(filled(cells) > 1 for cells in top) > 1, len(top) > 1, bool(top)))
    best = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if len(best) > 1 and any(max(fits)):
        titles = ", ".join(sheet.title for sheet in best)
        raise InputError(f"{name}: several sheets could hold the cases ({titles}); hide all but one")
    return best[0]


def _refuse_uncalculated(name: str, data: bytes, sheet: Any) -> None:
    """openpyxl reads a formula that was saved without its result as an empty cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if found := _UNCALCULATED.search(archive.read(sheet._worksheet_path)):
            raise InputError(
                f"{name} line {found[2].decode()}: column {found[1].decode()} holds a formula without "
                "its result; open the file in a spreadsheet and save it, or make the cell text"
            )


def _rows(name: str, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    read = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        read += len(row) or 1
        if read > limits.MAX_CELLS:
            raise InputError(f"{name}: has more than the limit of {limits.MAX_CELLS:,} cells")
        cells = [_value(cell) for cell in row]
        while cells and blank(cells[-1]):
            cells.pop()
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > limits.MAX_CASE_CHARS:
            raise InputError(f"{name} line {line}: {limits.TOO_LONG}")
        if cells:
            yield line, cells


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if value is None or isinstance(value, bool):
        return "" if value is None else value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if value != int(value):
        return float(f"{value:.15g}")  # as Excel shows it: 0.3, not 0.30000000000000004
    pattern = cell.number_format.replace("\\", "")
    return _padded(int(value), pattern) if value >= 0 and _PADDED.fullmatch(pattern) else int(value)


def _padded(number: int, pattern: str) -> str:
    """123 under the format 00000 is the code 00123."""
    digits = list(str(number).zfill(pattern.count("0")))
    shown = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
    return "".join([*digits, *reversed(shown)])
