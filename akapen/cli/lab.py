"""`akapen compare`, `akapen rescore` and `akapen runs`."""

from __future__ import annotations

import gc
from argparse import Namespace
from pathlib import Path
from typing import Any

import akapen
from akapen.cli.common import LIMITS, Outcome, add_limits, command, picked, run_outcome
from akapen.errors import InputError

_ACTIONS = ("list", "show", "delete")


def register(commands: Any) -> None:
    parser = command(commands, "compare", "compare two runs or prompt files, case by case", _compare)
    parser.add_argument("before", metavar="BEFORE", help="a run, RUN:PROMPT, or a prompt file")
    parser.add_argument("after", metavar="AFTER", help="likewise")
    parser.add_argument("--split", choices=["train", "val", "test"], help="(default: the runs', or val)")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="for prompt files (default: 1)")
    parser.add_argument("--fresh", action="store_true", help="for prompt files, reuse no earlier answers")
    add_limits(parser)

    parser = command(commands, "rescore", "mark recorded answers with today's checks and labels", _rescore)
    parser.add_argument("--run", metavar="RUN", help="(default: the latest that has scores)")
    add_limits(parser)

    parser = command(commands, "runs", "list, show or delete runs", _runs, folder=False)
    parser.usage = "%(prog)s [list|show|delete] [DIR] [RUN ...] [--all] [--json]"
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="the action (default: list), project and runs"
    )
    parser.add_argument("--run", action="append", default=[], metavar="RUN", help="another way to name a run")
    parser.add_argument("--all", action="store_true", help="delete every run")


def _compare(args: Namespace) -> Outcome:
    from akapen.views.lab import difference_view

    options = picked(args, "split", "repeats", "fresh", *LIMITS)
    difference = akapen.compare(args.folder, args.before, args.after, **options)
    return Outcome(difference.summary(), difference_view(difference))


def _rescore(args: Namespace) -> Outcome:
    # Nearly all that is read stays in use, and the collector's usual pace spends an eighth of the time on it.
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        return run_outcome(akapen.rescore(args.folder, args.run, **picked(args, *LIMITS)))
    finally:
        gc.set_threshold(*usual)


def _runs(args: Namespace) -> Outcome:
    words = list(args.words)
    action = next((word for word in words[:2] if word in _ACTIONS), "list")
    if action in words:
        words.remove(action)
    is_folder = words and words[0] and (action == "list" or Path(words[0]).is_dir())
    folder = words.pop(0) if is_folder else "."
    ids = [*words, *args.run]
    if action == "delete":
        return _delete(folder, ids, everything=args.all)
    if args.all or len(ids) > (action == "show"):
        raise InputError("use `akapen runs [DIR]`, `runs show [DIR] [RUN]` or `runs delete [DIR] RUN…`")
    return _show(folder, next(iter(ids), None)) if action == "show" else _list(folder)


def _show(folder: str, id: str | None) -> Outcome:
    run = akapen.Run(folder, id)
    if run.kind != "calibrate" or "kappa" not in run.result:
        return run_outcome(run)
    from akapen.calibration.view import view

    figures = akapen.Calibration(folder, run.id).summary()
    return Outcome(run.summary() | figures, view(figures))


def _list(folder: str) -> Outcome:
    from akapen.lab.history import headline
    from akapen.views.lab import runs_view

    rows = [
        {"run": run.id, "headline": headline(run)}
        | {name: getattr(run, name) for name in ("kind", "status", "started", "cost", "notes")}
        for run in akapen.list_runs(folder)
    ]
    return Outcome({"runs": rows}, runs_view(rows))


def _delete(folder: str, ids: list[str], *, everything: bool) -> Outcome:
    if bool(ids) == everything:
        raise InputError("name the runs to delete, or give --all alone")
    deleted = akapen.delete_runs(folder, ids or [run.id for run in akapen.list_runs(folder)])
    lines = [f"Deleted {', '.join(deleted) or 'nothing'}."]
    if left := len(akapen.list_runs(folder)):
        lines.append(f"Runs left: {left}. Each keeps its own copy of the cases that it answered.")
    return Outcome({"deleted": deleted, "left": left}, "\n".join(lines))
