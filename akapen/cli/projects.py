"""`akapen init`, `akapen validate` and `akapen schema`."""

from __future__ import annotations

import gc
import shlex
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import akapen
from akapen.cli.common import Outcome, command, picked
from akapen.cli.data import add_dealing, names

if TYPE_CHECKING:
    from akapen.validating import Validation

_TABLE_OPTIONS = ("prompt", "inputs", "outputs", "language", "shares", "seed", "encoding")
_MODEL_OPTIONS = ("model", "api_base", "api_key_env")


def register(commands: Any) -> None:
    parser = command(commands, "init", "make a project from your table or a template", _init, folder=False)
    add = parser.add_argument
    add("folder", metavar="DIR", help="where to put it")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--template", metavar="NAME", help="which example (default: ec-en)")
    source("--from", dest="table", metavar="FILE", help="your cases: .csv, .tsv, .xlsx, .json or .jsonl")
    add("--model", metavar="NAME", help="provider/model, or the model's name at --api-base")
    add("--api-base", metavar="URL", help="the endpoint, such as http://127.0.0.1:8000/v1")
    add("--api-key-env", metavar="VARIABLE", help="the environment variable that holds the key")
    add("--prompt", metavar="FILE", help="your prompt (default: a bare starter)")
    columns: dict[str, Any] = {"type": names, "action": "extend", "default": [], "metavar": "A,B"}
    add("--inputs", **columns, help="the columns that the bot sees (default: guessed)")
    add("--outputs", **columns, help="the columns with the right answers (default: guessed)")
    add("--language", choices=("en", "ja"), help="of notes and rewrites (default: guessed)")
    add_dealing(parser)
    command(commands, "validate", "check settings, prompt, cases and checks, calling no model", _validate)
    command(commands, "schema", "update the JSON Schema that editors read for akapen.yaml", _schema)


def _init(args: Namespace) -> Outcome:
    model, options = picked(args, *_MODEL_OPTIONS), picked(args, *_TABLE_OPTIONS)
    next_step = f"Next: akapen eval {shlex.quote(args.folder)}"
    if args.table is not None:
        made = akapen.init_from(args.folder, args.table, **options, **model)
        lines = [
            f"Made {made.folder} from {args.table}, assuming:",
            *(f"  - {each}" for each in made.assumed),
            "If that is wrong, edit akapen.yaml, or make a new folder with --inputs and --outputs.\n",
            *_findings(made.validation),
            f"\n{next_step}",
        ]
        data = {"folder": str(made.folder), "assumed": made.assumed, **asdict(made.validation)}
        data |= {key: made.settings[key] for key in ("language", "inputs", "outputs", "checks")}
        return Outcome(data, "\n".join(lines))
    if stray := [name for name, value in options.items() if value]:
        raise akapen.InputError(f"--{stray[0]} goes with --from FILE; a template brings its own")
    template = args.template or "ec-en"
    folder = akapen.init(args.folder, template, **model)
    lines = [f"Made {folder} from the template {template}."]
    try:
        akapen.Project(folder).endpoint("task")
    except akapen.InputError as error:
        lines.append(str(error))
    return Outcome({"folder": str(folder)}, "\n".join([*lines, next_step]))


def _validate(args: Namespace) -> Outcome:
    # Cases hold no cycles, and searching 100,000 of them for some takes a sixth of the time.
    gc.disable()
    try:
        found = akapen.validate(args.folder)
    finally:
        gc.enable()
    return Outcome(asdict(found), "\n".join([*_findings(found), "The project is valid."]))


def _findings(found: Validation) -> list[str]:
    cases = "cases: " + (", ".join(f"{count:,} {split}" for split, count in found.cases.items()) or "none")
    return [cases, *found.facts, *(f"warning: {each}" for each in found.warnings)]


def _schema(args: Namespace) -> Outcome:
    path = akapen.write_schema(args.folder)
    return Outcome({"schema": str(path)}, f"Wrote {path}.")
