"""A table of inputs, and the same table with the answers added."""

from __future__ import annotations

import re
from collections import UserString
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from akapen.cases import Case, load_cases, write_table
from akapen.cases.names import RESERVED, fold
from akapen.cases.table import as_written, read_rows
from akapen.errors import InputError
from akapen.request import FREE_TEXT
from akapen.rollout import Answer
from akapen.settings import Settings

_DELIMITED = (".csv", ".tsv", ".txt")
FORMATS = (".jsonl", ".ndjson", ".json", *_DELIMITED, ".xlsx")
_SIGNED_NUMBER = re.compile(r"[+-][0-9][0-9.,]*%?")


class AnswerTable:
    def __init__(self, path: Path, settings: Settings, encoding: str | None) -> None:
        # Without the outputs: a column of labels may be missing, half filled or out of date.
        self.cases: list[Case] = load_cases(path, inputs=settings.inputs, encoding=encoding)
        if not self.cases:
            raise InputError(f"{path.name} line 1: it holds no cases")
        # Found by the same names as the cases, so that the two line up.
        self._rows = as_written(read_rows(path, encoding, settings.inputs, [*settings.inputs, *RESERVED]))
        self._outputs = list(settings.outputs) or [FREE_TEXT]

    def write(self, path: Path, answers: Mapping[str, Answer]) -> None:
        rows = self._answered(answers)
        if path.suffix.lower() in _DELIMITED:
            rows = [{name: _unguarded(cell) for name, cell in row.items()} for row in rows]
        write_table(path, rows)

    def _answered(self, answers: Mapping[str, Answer]) -> list[dict[str, Any]]:
        """Every row and column as it was read, then a column for each output, and one for what went wrong."""
        taken = {fold(name) for row in self._rows for name in row}
        names = dict.fromkeys([*self._outputs, *(name for each in answers.values() for name in each.fields)])
        columns = {name: _unused(f"predicted_{name}", taken) for name in names}
        problem = _unused("prediction_error", taken)
        rows = []
        for case, row in zip(self.cases, self._rows, strict=True):
            answer = answers.get(case.id) or Answer(error="not answered yet")
            added = {column: answer.fields.get(name) for name, column in columns.items()}
            rows.append({**row, **added, problem: answer.error or answer.malformed or None})
        return rows


def _unguarded(cell: Any) -> Any:
    """-5 is no formula. As a str it would be guarded like one, and come out as '-5."""
    return UserString(cell) if isinstance(cell, str) and _SIGNED_NUMBER.fullmatch(cell) else cell


def _unused(name: str, taken: set[str]) -> str:
    found, number = name, 1
    while fold(found) in taken:
        number += 1
        found = f"{name}_{number}"
    taken.add(fold(found))
    return found
