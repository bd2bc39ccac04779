"""`akapen adopt`, `akapen predict` and `akapen export`."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import asdict
from typing import Any

import akapen
from akapen.cli.common import Outcome, add_concurrency, command

_RUN = "(default: the latest finished optimize run)"


def register(commands: Any) -> None:
    add = command(
        commands, "adopt", "write a run's winner and its demos into the project", _adopt
    ).add_argument
    add("--run", metavar="RUN", help=_RUN)
    add("--force", action="store_true", help="even if it was not shown to be better, or newly fails a gate")

    parser = command(commands, "predict", "answer every row of a table that has no labels", _predict)
    add = parser.add_argument
    add("table", metavar="FILE", help="the table; it is left as it is")
    add("--output", metavar="FILE", help="the table with its answers (default: NAME.answers.EXT beside it)")
    add("--force", action="store_true", help="replace an output file that was edited, or is not ours")
    add("--max-cost", type=float, metavar="USD", help="for the whole run")
    add("--max-tokens", type=int, metavar="N", help="for the whole run")
    add("--max-minutes", type=float, metavar="N", help="for the whole run")
    add(
        "--resume",
        nargs="?",
        const=True,
        default=False,
        metavar="RUN",
        help="continue a run (default: the latest)",
    )
    add_concurrency(parser)

    add = command(commands, "export", "write a run's winner for use without akapen", _export).add_argument
    add("--run", metavar="RUN", help=_RUN)
    add("--format", choices=["text", "dspy", "messages"], default="text", help="(default: text)")
    add("--part", metavar="NAME", help="one prompt of a bot that has several")
    add("--output", metavar="FILE", help="(default: standard output)")


def _adopt(args: Namespace) -> Outcome:
    done = akapen.adopt(args.folder, run=args.run, force=args.force)
    lines = [f"The project already has the winner of run {done.run}."]
    if done.files:
        demos = f" with {done.demos} demos" if done.demos else ""
        lines = [
            f"Adopted the winner of run {done.run}{demos} ({done.verdict.replace('_', ' ')}).",
            f"Changed: {', '.join(done.files)}",
        ]
    return Outcome(asdict(done), "\n".join([*lines, *(f"warning: {each}" for each in done.warnings)]))


def _predict(args: Namespace) -> Outcome:
    from akapen.views.parts import dollars

    names = ("output", "force", "max_cost", "max_tokens", "max_minutes", "concurrency", "resume")
    done = akapen.predict(args.folder, args.table, **{name: getattr(args, name) for name in names})
    lines = [
        f"Answered {done.answered:,} of {done.rows:,} rows in {done.output}. Cost: {dollars(done.cost)}."
    ]
    if done.failed:
        lines.append(f"{done.failed:,} answers are malformed; the column prediction_error says how.")
    return Outcome(asdict(done), "\n".join([*lines, f"Run {done.run}"]))


def _export(args: Namespace) -> Outcome:
    done = akapen.export(args.folder, run=args.run, format=args.format, part=args.part, output=args.output)
    for warning in done.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    about = {"run": done.run, "format": done.format}
    if args.output:
        return Outcome(about | {"output": args.output}, f"Wrote {args.output} from run {done.run}.")
    return Outcome(
        about | {"text": done.text} if done.format == "text" else done.content, _Verbatim(done.text)
    )


class _Verbatim:
    """rich would expand tabs and wrap lines, and what is piped into a file must be what was scored."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_console__(self, console: Any, options: Any) -> list[Any]:
        from akapen.views.parts import plain

        console.file.write(plain(self._text).plain if console.is_terminal else self._text)
        return []
