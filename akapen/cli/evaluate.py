"""`akapen eval`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import akapen
from akapen.cli.common import Outcome, add_concurrency, command, run_outcome


def register(commands: Any) -> None:
    parser = command(commands, "eval", "score a prompt", _evaluate)
    parser.add_argument("--prompt", metavar="FILE", help="in place of the project's")
    parser.add_argument("--split", choices=["train", "val", "test"], default="val", help="(default: val)")
    parser.add_argument("--fresh", action="store_true", help="reuse no earlier run's answers")
    add_concurrency(parser)


def _evaluate(args: Namespace) -> Outcome:
    options = {name: getattr(args, name) for name in ("prompt", "split", "fresh", "concurrency")}
    return run_outcome(akapen.evaluate(args.folder, **options))
