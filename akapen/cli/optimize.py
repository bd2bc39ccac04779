"""`akapen optimize` and `akapen demo`."""

from __future__ import annotations

import json
import shlex
from argparse import ArgumentTypeError, Namespace
from dataclasses import replace
from typing import Any

import akapen
from akapen.cli.common import LIMITS, Outcome, add_limits, add_resume, command, picked, run_outcome


def register(commands: Any) -> None:
    parser = command(
        commands, "optimize", "search for a better prompt, and test it on unseen cases", _optimize
    )
    add = parser.add_argument
    add("--optimizer", metavar="NAME", help="auto, gepa, mipro or an installed one (default: the project's)")
    add(
        "--proposer", metavar="NAME|FILE.py:OBJECT", help="what writes the new texts (default: the project's)"
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting of the optimizer, or proposer.KEY=VALUE",
    )
    add("--max-rollouts", type=int, metavar="N", help="cases answered during the search (default: 400)")
    add("--seed", type=int, metavar="N", help="of the search (default: 0)")
    add_resume(parser)
    add_limits(parser)

    parser = command(
        commands, "demo", "optimize the example shop's bot on the embedded model", _demo, folder=False
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the sample and the search (default: 0)"
    )


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text} should be KEY=VALUE")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def _optimize(args: Namespace) -> Outcome:
    from rich.console import Group

    from akapen.views.parts import plain

    options = picked(args, "optimizer", "proposer", "max_rollouts", "seed", "resume", *LIMITS)
    run = akapen.optimize(args.folder, settings=dict(args.set), **options)
    outcome = run_outcome(run)
    if run.verdict != "improved" or run.comparison.new_gate_failures:
        return outcome
    next_step = plain(f"Next: akapen adopt {shlex.quote(args.folder)}")
    return replace(outcome, view=Group(outcome.view, next_step))


def _demo(args: Namespace) -> Outcome:
    return run_outcome(akapen.run_demo(seed=args.seed))
