"""Counts the runs that have used a test split. Each use makes the next result on it worth less."""

from __future__ import annotations

import json

from akapen.candidate import digest
from akapen.cases.case import Case
from akapen.cases.content import content
from akapen.record.store import Store

# It outlives its runs, so it holds a 32-bit hash of each case and none of their text.
_TABLE = "CREATE TABLE IF NOT EXISTS decisions (run TEXT PRIMARY KEY, cases TEXT NOT NULL)"
_DECIDING = ("optimize", "eval")


def count_decision(store: Store, run: str) -> int | None:
    """How many earlier runs answered at least half of this run's test cases. None if it has none.

    Cases are known by their inputs, so reordering, renumbering or relabelling them resets nothing.
    """
    known = store.rows("SELECT kind, settings FROM runs WHERE id = ?", run)
    if not known or known[0]["kind"] not in _DECIDING:
        return None
    inputs = json.loads(known[0]["settings"]).get("inputs", ())
    rows = store.rows("SELECT fields FROM cases WHERE run = ? AND split = 'test'", run)
    own = {digest(content(Case("", json.loads(row["fields"])), inputs))[:8] for row in rows}
    if not own:
        return None
    with store.transaction() as db:
        db.execute(_TABLE)
        db.execute("INSERT OR REPLACE INTO decisions VALUES (?, ?)", (run, " ".join(sorted(own))))
    others = store.rows("SELECT cases FROM decisions WHERE run != ?", run)
    return sum(2 * len(own.intersection(row["cases"].split())) >= len(own) for row in others)
