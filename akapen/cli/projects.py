"""`akapen init` and `akapen validate`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import akapen
from akapen.cli.common import Outcome, command


def register(commands: Any) -> None:
    parser = command(commands, "init", "make a project from a template", _init, folder=False)
    parser.add_argument("folder", metavar="DIR", help="where to put it")
    parser.add_argument("--template", default="ec-en", metavar="NAME", help="which example (default: ec-en)")
    command(commands, "validate", "check settings, prompt, cases and checks, calling no model", _validate)


def _init(args: Namespace) -> Outcome:
    folder = akapen.init(args.folder, args.template)
    lines = [f"Made {folder} from the template {args.template}."]
    try:
        akapen.Project(folder).endpoint("task")
    except akapen.InputError as error:
        lines.append(str(error))
    return Outcome({"folder": str(folder)}, "\n".join([*lines, f"Next: akapen eval {folder}"]))


def _validate(args: Namespace) -> Outcome:
    found = akapen.validate(args.folder)
    cases = "cases: " + ", ".join(f"{count} {split}" for split, count in found.cases.items())
    lines = [cases, *found.facts, *(f"warning: {each}" for each in found.warnings), "The project is valid."]
    return Outcome(asdict(found), "\n".join(lines))
