"""What the subcommands share. Nothing heavy is imported until one runs."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from akapen.run import Run

THRESHOLD_MISSED = 100
LIMITS = ("max_cost", "max_tokens", "max_minutes", "concurrency")


@dataclass(frozen=True)
class Outcome:
    data: dict[str, Any]
    """What `--json` prints."""
    view: Any
    """What people see: text, or something that rich can print."""
    status: int = 0


def command(
    commands: Any,
    name: str,
    summary: str,
    action: Callable[[argparse.Namespace], Outcome],
    *,
    folder: bool = True,
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(command=action)
    if folder:
        parser.add_argument(
            "folder", nargs="?", default=".", metavar="DIR", help="the project (default: here)"
        )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--traceback", action="store_true", help="show where an error came from")
    return parser


def add_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("limits (caps bound the whole run, in all roles)").add_argument
    add("--max-cost", type=float, metavar="USD", help="stop before spending more")
    add("--max-tokens", type=int, metavar="N", help="likewise, read and written")
    add("--max-minutes", type=float, metavar="N", help="likewise, on the clock")
    add("--concurrency", type=int, metavar="N", help="calls at once (default: 8; embedded: 16)")


def add_resume(parser: argparse.ArgumentParser) -> None:
    summary = "continue a run (default: this command's latest)"
    parser.add_argument("--resume", nargs="?", const=True, default=False, metavar="RUN", help=summary)


def picked(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that a public function takes under the same names."""
    return {name: getattr(args, name) for name in names}


def run_outcome(run: Run) -> Outcome:
    from akapen.views.run import view

    return Outcome(run.summary(), view(run))


def show(outcome: Outcome, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(outcome.data, default=str))
        return
    from rich.console import Console

    from akapen.views.parts import plain

    is_text = isinstance(outcome.view, str)
    console = Console()
    if not console.is_terminal:
        console.width = 120
    console.print(plain(outcome.view) if is_text else outcome.view, soft_wrap=is_text)
