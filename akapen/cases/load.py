"""From a file to validated cases."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from akapen.cases.case import Case
from akapen.cases.columns import decimal_comma_fields, grid_rows
from akapen.cases.expected import Expected, JSONSchema
from akapen.cases.grid import Grid, blank
from akapen.cases.names import MISSING, RESERVED, Names, lookup, parts, show
from akapen.cases.reserved import READERS
from akapen.cases.table import read_rows
from akapen.errors import InputError

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def load_cases(
    path: str | Path,
    *,
    inputs: Sequence[str] = (),
    outputs: Mapping[str, JSONSchema] = MappingProxyType({}),
    known: Sequence[str] = (),
    encoding: str | None = None,
) -> list[Case]:
    """One case for each row of the file, in order, each with an id of its own.

    Every row must have the `inputs`. A field named like one of the `outputs` is brought to its schema.
    `known` are other dotted names whose spelling in the file may differ in case, width or spaces.
    """
    path = Path(path)
    name, wanted = path.name, [*inputs, *outputs, *known]
    source = read_rows(path, encoding, inputs, [*wanted, *RESERVED] if inputs else ())
    names = Names([*wanted, *RESERVED])
    rows: Iterable[tuple[int, dict[str, Any]]]
    if isinstance(source, Grid):
        _require_columns(name, source, names, inputs)
        reader = _RowReader(inputs, outputs, known, decimal_comma_fields(source, names, outputs))
        rows = grid_rows(name, source, names, inputs, typed=[*outputs, *reader.reserved])
    else:
        reader, rows = _RowReader(inputs, outputs, known, ()), source
    found = []
    for line, row in rows:
        try:
            found.append((f"{name} line {line}", reader.read(names.respell(row))))
        except ValueError as error:
            raise InputError(f"{name} line {line}: {error}") from None
    ids = distinct_ids([_id(fields) for _, fields in found])
    return [Case(id, fields, where) for id, (where, fields) in zip(ids, found, strict=True)]


class _RowReader:
    def __init__(
        self,
        inputs: Sequence[str],
        outputs: Mapping[str, JSONSchema],
        known: Sequence[str],
        decimal_comma: Collection[str],
    ) -> None:
        self._inputs = inputs
        self._references = [name for name in [*outputs, *known] if parts(name)[0] not in inputs]
        self._outputs = {}
        for name, schema in outputs.items():
            try:
                self._outputs[name] = Expected(schema, name in decimal_comma)
            except ValueError as error:
                raise InputError(f"output {name}: {error}") from None
        # A bot's input called `conversation` is a transcript, not an id.
        own = {*outputs, *({"conversation"} & set(inputs))}
        self.reserved = {name: read for name, read in READERS.items() if name not in own}

    def read(self, fields: dict[str, Any]) -> dict[str, Any]:
        for name in self._inputs:
            if lookup(fields, name) is MISSING:
                raise ValueError(f"the input {show(name)} is missing; the case has {_listed(fields)}")
        unanswered = None
        try:
            for name, read in self.reserved.items():
                if name not in fields:
                    continue
                if fields[name] is not None and not blank(fields[name]):
                    fields[name] = read(fields[name])
                elif name not in self._inputs:
                    del fields[name]
            for name, expected in self._outputs.items():
                if name not in fields:
                    continue
                value = fields[name]
                if value is not None and not (blank(value) and not expected.is_text):
                    fields[name] = expected(value)
                elif expected.nullable and not expected.is_text:
                    fields[name] = None
                elif expected.is_list:
                    fields[name] = expected([])
                elif name not in self._inputs:
                    del fields[name]
                    unanswered = unanswered if expected.is_text else name
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
        if unanswered and all(lookup(fields, name) in (MISSING, None) for name in self._references):
            raise ValueError(f"{unanswered} is empty; fill it in or remove the row")
        return fields


def _require_columns(name: str, grid: Grid, names: Names, inputs: Sequence[str]) -> None:
    try:
        present = {names.path(column)[0] for column in grid.columns}
    except ValueError as error:
        raise InputError(f"{name} line {grid.header_line}: {error}") from None
    for wanted in inputs:
        if grid.columns and parts(wanted)[0] not in present:
            raise InputError(
                f"{name} line {grid.header_line}: no column is named {show(wanted)}; "
                f"the header has {_listed(grid.columns)}"
            )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(show(name) for name in list(names)[:20])


def _id(fields: dict[str, Any]) -> str:
    if fields.get("id") is not None:
        return str(fields["id"])
    # Empty fields are left out, because a table cannot tell them from absent ones.
    filled = {name: value for name, value in fields.items() if value not in (None, "", [])}
    return hashlib.blake2b(_CANONICAL.encode(filled).encode(), digest_size=6).hexdigest()


def distinct_ids(ids: Sequence[str]) -> list[str]:
    """A repeat becomes `ID#2`."""
    ids = list(ids)
    taken = set(ids)
    if len(taken) < len(ids):
        seen: Counter[str] = Counter()
        for at, id in enumerate(ids):
            seen[id] += 1
            if seen[id] > 1:
                while f"{id}#{seen[id]}" in taken:
                    seen[id] += 1
                ids[at] = f"{id}#{seen[id]}"
    return ids
