"""`akapen calibrate`."""

from __future__ import annotations

import shlex
from argparse import Namespace
from typing import Any

import akapen
from akapen.cli.common import LIMITS, Outcome, add_limits, command
from akapen.errors import InputError
from akapen.words import counted, sentence

_READING = ("check", "column", "scale")
_ASKING = ("repeats", "repeat_cases", *LIMITS)
_OPTIONS = {
    "sheet": ("check", "run", "cases"),
    "labels": (*_READING, *_ASKING),
    "second_judge": ("check", "run", "cases", *_ASKING),
    "score_with": (*_READING, "run"),
}


def register(commands: Any) -> None:
    parser = command(commands, "calibrate", "measure a judge against people or a second judge", _calibrate)
    what = parser.add_argument_group("what to do (default: show where each judge stands)")
    mode = what.add_mutually_exclusive_group()
    mode.add_argument("--sheet", metavar="FILE", help="write a run's answers for people to grade")
    mode.add_argument("--labels", metavar="FILE", help="compare the judge with the grades in this table")
    mode.add_argument(
        "--second-judge",
        metavar="MODEL",
        help="compare it with another model: `reflection`, a name, or '{name: …, api_base: …}'",
    )
    mode.add_argument("--score-with", metavar="FILE", help="score a run with the grades in this table")
    parser.add_argument("--check", metavar="NAME", help="which judge, if there are several")
    parser.add_argument("--run", help="whose answers (default: the sheet's run, or the latest with scores)")
    parser.add_argument("--cases", type=int, metavar="N", help="of the run, at most (default: 100)")
    parser.add_argument("--column", metavar="NAME", help="of the grades (default: grade or label)")
    parser.add_argument("--scale", type=int, metavar="N", help="the highest grade, if grades are numbers")
    parser.add_argument("--repeats", type=int, metavar="N", help="times to ask again (default: 2)")
    parser.add_argument("--repeat-cases", type=int, metavar="N", help="answers to ask again (default: 20)")
    add_limits(parser)


def _calibrate(args: Namespace) -> Outcome:
    from akapen.calibration.view import scored_view, view

    mode = next((name for name in _OPTIONS if getattr(args, name) is not None), "")
    names = dict.fromkeys(name for each in _OPTIONS.values() for name in each)
    options = {name: value for name in names if (value := getattr(args, name)) is not None}
    for name in options:
        if name not in _OPTIONS.get(mode, ()):
            modes = " or ".join(f"--{each}" for each in _OPTIONS if name in _OPTIONS[each])
            raise InputError(f"--{name} goes with {modes}".replace("_", "-"))
    if not mode:
        return _standing(args.folder)
    if mode == "sheet":
        sheet = akapen.write_sheet(args.folder, args.sheet, **options)
        return Outcome(
            sheet,
            f"Wrote {counted(sheet['answers'], 'answer')} of run {sheet['run']} to {args.sheet}.\n"
            "Once its grade column is filled in: "
            + shlex.join(["akapen", "calibrate", args.folder, "--labels", args.sheet]),
        )
    if mode == "score_with":
        scored = akapen.score_with_labels(args.folder, args.score_with, **options)
        return Outcome(scored, scored_view(scored))
    second = _model(args.second_judge)
    result = akapen.calibrate(args.folder, labels=args.labels, second_judge=second, **options).summary()
    return Outcome(result, view(result))


def _model(text: str | None) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="safe").load(text) if text and text.lstrip().startswith("{") else text
    except YAMLError:
        raise InputError('--second-judge is not YAML such as {name: openai/NAME, api_base: "URL"}') from None


def _standing(folder: str) -> Outcome:
    from dataclasses import asdict

    from akapen.calibration import standing
    from akapen.calibration.trust import kappa_text, remedy

    judges = standing(akapen.Project(folder))
    lines = [
        f"{judge.check}: {'better' if judge.state == 'measured' else 'no better'} than chance against "
        f"{judge.against} ({kappa_text(judge.kappa, judge.interval)}; run {judge.run})."
        + (f" {remedy(judge.needs_more_labels)}" if judge.state == "chance" else "")
        for judge in judges
        if judge.run
    ]
    for judge in judges:
        doubts = list(judge.doubts())[judge.state == "chance" :]
        lines += [sentence(each.removesuffix("; see `akapen calibrate`")) for each in doubts]
    if any(judge.state == "unmeasured" for judge in judges):
        lines.append("Write a sheet for people to grade with --sheet FILE.xlsx; read it back with --labels.")
    data = {"judges": [asdict(judge) for judge in judges]}
    return Outcome(data, "\n".join(lines) or "No check uses a judge.")
