"""Writing an Excel workbook."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from akapen.errors import InputError

MAX_CELL_CHARS = 32_767

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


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
