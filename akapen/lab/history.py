"""Lists and deletes a project's runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from akapen.errors import InputError
from akapen.record.store import Store, record_path
from akapen.run import Run
from akapen.words import counted

_SHORTEST_ID = 4


def list_runs(folder: str | Path = ".") -> list[Run]:
    """Latest first."""
    folder = Path(folder)
    if record_path(folder).exists():
        store = Store(folder)
        return [Run(store, row["id"]) for row in store.rows("SELECT id FROM runs ORDER BY rowid DESC")]
    if not (folder / "akapen.yaml").exists():
        raise InputError(f"{folder} is no project: it has no akapen.yaml")
    return []


def finished_runs(folder: str | Path) -> list[Run]:
    return [run for run in list_runs(folder) if run.status == "done"]


def delete_runs(folder: str | Path, runs: str | Sequence[str]) -> list[str]:
    """Erases the runs with their cases, answers and cached replies, or none if one is not found."""
    runs = [runs] if isinstance(runs, str) else runs
    for run in runs:
        if len(run) < _SHORTEST_ID:
            raise InputError(f'"{run}" is too short to name a run; give at least {_SHORTEST_ID} characters')
    ids = list(dict.fromkeys(Run(folder, run).id for run in runs))
    if ids:
        Store(Path(folder)).erase(ids)
    return ids


def headline(run: Run) -> str:
    """The result in one line."""
    if "headline" in run.result:
        return str(run.result["headline"])
    scores = run.mean_scores("test" if run.has_search else None)
    if run.outcome == "verdict" and scores:
        shown = (f"{scores[each.id]:.1%}" if each.id in scores else "-" for each in (run.seed, run.winner))
        return f"{run.verdict.replace('_', ' ')}: {' → '.join(shown)} on test"
    if run.outcome == "scores" and scores:
        scored = (each for each in run.versions if each.candidate in scores)
        line = ", ".join(f"{each.name} {scores[each.candidate]:.1%}" for each in scored)
        cut = run.result.get("stopped_by") not in (None, "finished")
        return f"{line} on {run.options.get('split')}" + "; cut short" * cut + "; missed" * bool(run.missed)
    return counted(run.count_answers(), "answer")
