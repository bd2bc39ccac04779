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


def add_concurrency(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--concurrency", type=int, metavar="N", help="calls at once (default: 8; embedded: 16)"
    )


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
