"""Reading an Excel workbook."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from akapen.cases import limits
from akapen.cases.grid import Grid, Row, blank, filled, named, to_grid
from akapen.errors import InputError

_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^<>]*+(?<!/)>')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*+><f>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_PADDED = re.compile(r"0[0\\-]*0")
_PADDED_STYLE = re.compile(f'formatCode="{_PADDED.pattern}"'.encode())


def read_workbook(name: str, data: bytes, wanted: Sequence[str]) -> Grid:
    try:
        padded, uncalculated = _survey(name, data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheet = _sheet(name, book, wanted)
        rows = list(_rows(name, sheet))
        if padded or uncalculated:
            _look_again(name, data, sheet.name, dict(rows), uncalculated)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
        raise InputError(
            f"{name}: is not a readable .xlsx workbook ({error}); save it as .xlsx without a password"
        ) from None
    _fill_merged(dict(rows), sheet.merged_cell_ranges or ())
    return to_grid(name, rows, wanted)


def _survey(name: str, data: bytes) -> tuple[bool, set[str]]:
    """Refuse what would fill the memory. Returns whether numbers are padded, and resultless formulas."""
    padded, uncalculated = False, set[str]()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks to more than {limits.MAX_UNPACKED_BYTES // 10**6} MB")
        for part in archive.namelist():
            if part.endswith("styles.xml"):
                padded = bool(_PADDED_STYLE.search(archive.read(part)))
            elif "worksheets/" in part:
                xml = archive.read(part)
                _refuse_sprawl(name, xml)
                if b"</f>" in xml:
                    uncalculated.update(cell.decode() for cell in _UNCALCULATED.findall(xml))
    return padded, uncalculated


def _refuse_sprawl(name: str, xml: bytes) -> None:
    """calamine holds a sheet as a full rectangle, however little of it is filled."""
    columns, height = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")[:4]
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
    if width * height > limits.MAX_CELLS:
        raise InputError(
            f"{name}: a sheet reaches {last.decode()}{height}, more than the limit of "
            f"{limits.MAX_CELLS:,} cells; delete stray cells"
        )


def _sheet(name: str, book: CalamineWorkbook, wanted: Sequence[str]) -> Any:
    """The visible sheet that holds the cases. Covers and notes are passed over."""
    best: tuple[int, bool, bool, bool] | None = None
    chosen, titles = None, []
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        top = [cells for _, cells in islice(_rows(name, sheet), limits.HEADER_ROWS)]
        names = max((named(cells, wanted) for cells in top[:-1]), default=0)
        fit = (names, sum(filled(cells) > 1 for cells in top) > 1, len(top) > 1, bool(top))
        if best is None or fit > best:
            best, chosen, titles = fit, sheet, [about.name]
        elif fit == best and top:
            titles.append(about.name)
    if chosen is None:
        raise InputError(f"{name}: has no visible sheet")
    if len(titles) > 1:
        raise InputError(
            f"{name}: several sheets could hold the cases ({', '.join(titles)}); hide all but one"
        )
    return chosen


def _rows(name: str, sheet: Any) -> Iterator[Row]:
    if not sheet.start:
        return
    margin = [""] * sheet.start[1]  # calamine leaves out empty columns on the left, but not rows above
    for line, row in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        cells = [cell if type(cell) is str else _value(cell) for cell in row]
        if sum([len(cell) for cell in cells if type(cell) is str]) > limits.MAX_CASE_CHARS:
            raise InputError(f"{name} line {line}: {limits.TOO_LONG}")
        if not all(map(blank, cells)):
            yield line, margin + cells


def _value(value: Any) -> Any:
    if isinstance(value, float):
        # As Excel shows it: 0.3, not 0.30000000000000004.
        return int(value) if value.is_integer() else float(f"{value:.15g}")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.value if isinstance(value, CellError) else value


def _fill_merged(rows: dict[int, list[Any]], merged: Sequence[Any]) -> None:
    """A cell merged downwards belongs to each of its rows."""
    for (top, left), (bottom, _) in merged:
        if left < len(first := rows.get(top + 1, [])):
            for line in range(top + 2, min(bottom + 1, next(reversed(rows))) + 1):
                if line in rows:
                    rows[line][left] = first[left]


def _look_again(
    name: str, data: bytes, title: str, rows: dict[int, list[Any]], uncalculated: set[str]
) -> None:
    """calamine is ten times as fast as openpyxl, but shows neither formats nor formulas."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)[title]
        sheet.reset_dimensions()  # some programs state a wrong size
        for line, row in enumerate(sheet.iter_rows(), 1):
            for at, cell in enumerate(row):
                value = rows[line][at] if at < len(rows.get(line, ())) else ""
                if cell.data_type == "f" and value == "" and cell.coordinate in uncalculated:
                    raise InputError(
                        f"{name} line {line}: column {cell.column_letter} holds a formula without its "
                        "result; open the file in a spreadsheet and save it, or make the cell text"
                    )
                if type(value) is int and value >= 0 and _PADDED.fullmatch(cell.number_format or ""):
                    rows[line][at] = _padded(value, cell.number_format.replace("\\", ""))


def _padded(number: int, pattern: str) -> str:
    """123 under the format 00000 is the code 00123."""
    digits = list(str(number).zfill(pattern.count("0")))
    shown = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
    return "".join([*digits, *reversed(shown)])
