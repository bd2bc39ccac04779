"""Runs inside the sandbox: the reference query and the answer's, and the difference of their rows."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_MOST_EXTRA_ROWS = 10_000
_ERRORS = (sqlite3.Error, sqlite3.Warning, ValueError, MemoryError)

Row = tuple[Any, ...]


def main(job: dict[str, Any], report: Callable[..., None]) -> None:
    try:
        database = _open(job["script"])
        wanted_columns, wanted = _query(database, job["reference"], None)
    except _ERRORS as error:
        report(reference_error=_describe(error))
        return
    report(wanted=len(wanted))
    try:
        columns, got = _query(database, job["answer"], len(wanted) + _MOST_EXTRA_ROWS)
    except _ERRORS as error:
        report(error=_describe(error))
        return
    report(
        columns=[columns, wanted_columns],
        missed=_difference(wanted, got),
        extra=_difference(got, wanted),
        same_order=got == wanted,
    )


def _open(script: bool) -> sqlite3.Connection:
    if script:
        database = sqlite3.connect(":memory:")
        database.executescript(Path("/fixture").read_text(encoding="utf-8-sig"))
    else:
        database = sqlite3.connect("file:/fixture?mode=ro&immutable=1", uri=True)
    database.execute("PRAGMA temp_store = MEMORY")
    database.set_authorizer(_authorize)
    return database


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    # SQLite asks to update its catalogue when a query first uses a function such as json_each.
    allowed = action in _READING or (action == sqlite3.SQLITE_UPDATE and table == "sqlite_master")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _query(database: sqlite3.Connection, sql: str, most: int | None) -> tuple[int, list[Row]]:
    cursor = database.execute(sql)
    if cursor.description is None:
        raise ValueError("it is not a query")
    return len(cursor.description), [tuple(map(_rounded, row)) for row in islice(cursor, most)]


def _rounded(value: Any) -> Any:
    """Sums of floats differ in their last digits with the order of the rows."""
    return float(f"{value:.12g}") if isinstance(value, float) and not value.is_integer() else value


def _difference(rows: list[Row], others: list[Row]) -> dict[str, Any]:
    left = Counter(rows) - Counter(others)
    return {"count": left.total(), "example": repr(list(next(iter(left), ())))[:100]}


def _describe(error: BaseException) -> str:
    message = str(error)[:200] or type(error).__name__
    return "only reading is allowed" if message in ("not authorized", "authorization denied") else message
