"""A recorded run's answers, as a sheet for people to grade."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from akapen.calibration.subject import Example, Subject, choose
from akapen.candidate import digest
from akapen.cases import write_table
from akapen.errors import InputError
from akapen.lab.history import finished_runs
from akapen.project import Project, as_project
from akapen.rollout import Rollout
from akapen.run import Run
from metrics.fields import MISSING, lookup

ANSWER, GRADE, KEY = "bot_answer", "grade", "akapen_key"
CASES = 100


def write_sheet(
    project: Project | str | Path,
    output: str | Path,
    *,
    run: str | None = None,
    check: str | None = None,
    cases: int = CASES,
) -> dict[str, Any]:
    """The sheet is blind: it shows neither the judge's grade nor which prompt gave an answer."""
    project = as_project(project)
    subject = choose(project, check)
    if Path(output).exists():
        raise InputError(f"{output} exists, and may hold people's grades; give another name")
    recorded = answered_run(project, run)
    rows = []
    for example in sampled(subject, recorded, cases):
        paths = dict.fromkeys([*project.settings.inputs, *subject.reads])
        shown = {path: v for path in paths if (v := lookup(example.case.fields, path)) is not MISSING}
        ours = {
            ANSWER: example.answer,
            "question_to_grade": subject.question,
            GRADE: "",
            "grader_comment": "",
        }
        ours[KEY] = f"{recorded.id} {row_id(example)} {subject.check.label}"
        rows.append({f"case {name}" if name in ours else name: v for name, v in shown.items()} | ours)
    write_table(output, rows)
    return {"sheet": str(output), "run": recorded.id, "check": subject.check.label, "answers": len(rows)}


def answered_run(project: Project, run: str | None) -> Run:
    """By default, the latest finished run that has scores."""
    if run is None:
        found = next((each for each in finished_runs(project.folder) if each.outcome), None)
        if found is None:
            raise InputError(f"{project.folder} has no finished run with answers; start with `akapen eval`")
        return found
    found = Run(project.folder, run)
    if found.kind in ("calibrate", "generate"):
        raise InputError(f"run {found.id} is a {found.kind} run, and has no answers of its own")
    return found


def sides(run: Run) -> list[list[Rollout]]:
    """The answers that a run's result rests on: the seed's and the winner's, or the first prompt's."""
    return [run.before, run.after] if run.has_search else [run.after]


def sampled(subject: Subject, run: Run, cases: int) -> list[Example]:
    """The distinct answers to so many cases. Choice and order owe nothing to grades or candidates."""
    if cases < 1:
        raise InputError(f"cases must be at least 1, not {cases}")
    examples = [example for side in sides(run) for each in side if (example := subject.example(each))]
    if not examples:
        raise InputError(f"run {run.id} has no answer that {subject.check.label} would judge")
    chosen = set(sorted({example.case.id for example in examples}, key=digest)[:cases])
    distinct = {subject.key(example): example for example in examples if example.case.id in chosen}
    return [distinct[key] for key in sorted(distinct)]


def row_id(example: Example) -> str:
    return digest([example.case.id, example.case.source, example.answer])[:12]
