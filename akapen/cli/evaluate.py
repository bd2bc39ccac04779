"""`akapen eval`."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from dataclasses import replace
from typing import Any

import akapen
from akapen.cli.common import LIMITS, THRESHOLD_MISSED, Outcome, add_limits, command, picked, run_outcome

_THRESHOLDS = ("fail_under", "fail_on_regression", "tolerance", "junit")


def register(commands: Any) -> None:
    parser = command(commands, "eval", "score a prompt, or several side by side", _evaluate)
    add = parser.add_argument
    add("--prompt", action="append", metavar="FILE", help="in place of the project's; repeat it for several")
    add("--split", choices=["train", "val", "test"], default="val", help="(default: val)")
    add("--repeats", type=int, default=1, metavar="N", help="answer each case N times (default: 1)")
    add("--fresh", action="store_true", help="reuse no earlier run's answers")
    add_limits(parser)
    add = parser.add_argument_group("for CI (a missed threshold exits with 100)").add_argument
    add("--fail-under", type=_share, metavar="SCORE", help="the least score, as 0.8 or 80%%")
    add(
        "--fail-on-regression",
        nargs="?",
        const=True,
        default=False,
        metavar="RUN|FILE",
        help="score no lower than this (default: the last good run; with --prompt, the project's prompt)",
    )
    add("--tolerance", type=_share, default=0.0, metavar="SCORE", help="a fall that is no regression, as 2%%")
    add("--junit", metavar="FILE.xml", help="write each case's result as JUnit XML")


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith(("%", "％")) else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no score; write it as 0.8 or 80%") from None


def _evaluate(args: Namespace) -> Outcome:
    names = ("prompt", "split", "repeats", "fresh", *LIMITS, *_THRESHOLDS)
    run = akapen.evaluate(args.folder, **picked(args, *names))
    return replace(run_outcome(run), status=THRESHOLD_MISSED if run.missed else 0)
