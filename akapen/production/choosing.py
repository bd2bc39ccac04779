"""Which run goes into production."""

from __future__ import annotations

from pathlib import Path

from akapen.errors import InputError
from akapen.record.store import Store
from akapen.run import Run


def chosen_run(folder: Path, run: Run | str | None) -> Run:
    """By default the latest finished `optimize` run, whatever else has run since."""
    if run is None:
        rows = Store(folder).rows(
            "SELECT id FROM runs WHERE kind = 'optimize' AND status = 'done' ORDER BY rowid DESC LIMIT 1"
        )
        if not rows:
            raise InputError(
                f"{folder} has no finished optimize run. Run `akapen optimize` (or continue one with "
                "--resume), or name a run with --run; `akapen runs` lists them"
            )
        run = rows[0]["id"]
    found = run if isinstance(run, Run) else Run(folder, run)
    if found.status != "done":
        advice = f"; continue it with `akapen optimize --resume {found.id}`" * (found.kind == "optimize")
        raise InputError(f"run {found.id} is not finished ({found.status}){advice}")
    return found
