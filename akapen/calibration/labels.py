"""A table of graded answers: one of our sheets, or people's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from akapen.calibration.grades import Grades, read_grades
from akapen.calibration.sheet import ANSWER, GRADE, KEY, row_id
from akapen.calibration.subject import Example, Subject, choose
from akapen.cases import Case, load_cases
from akapen.cases.grid import Grid
from akapen.cases.names import fold, show
from akapen.cases.table import read_rows
from akapen.errors import InputError
from akapen.project import Project
from akapen.run import Run
from metrics.fields import MISSING, lookup
from metrics.judges import Items, JudgeCheck

_GRADE_COLUMNS = (GRADE, "label", "verdict", "rating", "score", "判定", "評価", "ラベル")


@dataclass(frozen=True)
class Labels:
    subject: Subject
    examples: list[Example]
    grades: Grades
    run: str | None
    """The run that a sheet was written from."""


def read_labels(
    project: Project, path: str | Path, check: str | None, column: str | None, scale: int | None
) -> Labels:
    path, settings = Path(path), project.settings
    wanted = [*settings.inputs, *settings.outputs, ANSWER, KEY, *([column] if column else _GRADE_COLUMNS)]
    table = read_rows(path, settings.encoding, settings.inputs, wanted)
    headings = table.columns if isinstance(table, Grid) else [name for _, row in table for name in row]
    headings = list(dict.fromkeys(headings))
    if not (table.rows if isinstance(table, Grid) else table):
        raise InputError(f"{path.name} line 1: it holds no answers")
    place = f"{path.name} line {table.header_line if isinstance(table, Grid) else table[0][0]}"
    if KEY in headings:
        column = _find(place, headings, [column or GRADE], "the grades")
        rows = _load(project, path, [KEY], {}, [column])
        subject, examples, run = _from_record(project, rows, check)
    else:
        subject, run = choose(project, check), None
        taken = {*settings.inputs, *settings.outputs, *subject.reads}
        usual = [name for name in _GRADE_COLUMNS if name not in taken]
        present = [name for name in usual if fold(name) in map(fold, headings)]
        if not column and len(present) > 1 and GRADE not in present:
            raise InputError(f"{place}: the grades may be in {' or '.join(present)}; say which with --column")
        column = _find(place, headings, [column] if column else usual, "the grades")
        answers = [name for name in (ANSWER, subject.check.field, "answer") if name not in subject.reads]
        answer = _find(place, headings, answers, "the answers")
        rows, examples = _from_table(subject, path, answer, column)
    cells = [(row.source, None if (cell := lookup(row.fields, column)) is MISSING else cell) for row in rows]
    grades = read_grades(cells, subject.check, scale)
    if all(score is None for score in grades.scores):
        raise InputError(f"{place}: the column {show(column)} is empty; fill in the grades first")
    return Labels(subject, *_once_each(subject, examples, grades), run)


def _find(place: str, headings: Sequence[str], names: Sequence[str], what: str) -> str:
    folded = {fold(heading) for heading in headings}
    for name in names:
        if fold(name) in folded or fold(name.partition(".")[0]) in folded:
            return name
    raise InputError(
        f"{place}: no column holds {what}; name it {' or '.join(map(show, list(dict.fromkeys(names))[:2]))}. "
        f"The table has {', '.join(map(show, headings[:20]))}"
    )


def _load(
    project: Project, path: Path, inputs: list[str], outputs: dict[str, Any], known: list[str]
) -> list[Case]:
    return load_cases(path, inputs=inputs, outputs=outputs, known=known, encoding=project.settings.encoding)


def _from_table(subject: Subject, path: Path, answer: str, column: str) -> tuple[list[Case], list[Example]]:
    check, settings = subject.check, subject.project.settings
    schemas = {name: schema for name, schema in settings.outputs.items() if name in subject.reads}
    # Only the type: an answer that breaks its schema can still be graded.
    if isinstance(check, Items):
        schemas[answer] = {"type": "array"}
    elif isinstance(check, JudgeCheck) or check.type == "no_promise":
        schemas[answer] = {"type": "string"}
    inputs = [name for name in settings.inputs if name in subject.reads]
    rows = _load(subject.project, path, [*inputs, answer], schemas, [*subject.reads, column])
    examples = []
    for row in rows:
        case = Case(row.id, {k: v for k, v in row.fields.items() if k not in (answer, column)}, row.source)
        if problem := check.problem_with(case.fields):
            raise InputError(f"{row.source}: {problem}")
        examples.append(Example(case, lookup(row.fields, answer)))
    return rows, examples


def _from_record(project: Project, rows: list[Case], check: str | None) -> tuple[Subject, list[Example], str]:
    """A sheet gives only the grades, since a spreadsheet rewrites what looks like a date or a number."""
    keys = [str(row.fields[KEY]).strip().split(" ", 2) for row in rows]
    for row, key in zip(rows, keys, strict=True):
        if len(key) != 3:
            raise InputError(f"{row.source}: {KEY} has been changed; restore it, or remove the row")
        if key[2] != keys[0][2]:
            raise InputError(
                f"{row.source}: grades {key[2]}, not {keys[0][2]}; keep one sheet for each check"
            )
    subject = choose(project, check or keys[0][2])
    recorded: dict[str, dict[str, Example]] = {}
    examples = []
    for row, (run, answer, _) in zip(rows, keys, strict=True):
        if run not in recorded:
            try:
                rollouts = Run(project.folder, run).rollouts()
            except InputError:
                rollouts = []
            found = (Example(r.case, _judged(subject, r.answer.fields)) for r in rollouts)
            recorded[run] = {row_id(example): example for example in found if example.answer is not MISSING}
        if not (example := recorded[run].get(answer)):
            raise InputError(
                f"{row.source}: the record has no such answer in run {run}; "
                f"delete the column {KEY} to use the sheet's own text"
            )
        examples.append(Example(replace(example.case, source=row.source), example.answer))
    return subject, examples, keys[0][0]


def _judged(subject: Subject, answer: dict[str, Any]) -> Any:
    return lookup(answer, subject.check.field) if subject.check.field else answer


def _once_each(subject: Subject, examples: list[Example], grades: Grades) -> tuple[list[Example], Grades]:
    """A pasted row is no new evidence, and would narrow the intervals."""
    kept: dict[str, tuple[Example, float | None]] = {}
    for example, score in zip(examples, grades.scores, strict=True):
        key = subject.key(example)
        first, known = kept.setdefault(key, (example, score))
        if known is None:
            kept[key] = example, score
        elif score not in (None, known):
            raise InputError(
                f"{example.case.source}: the same answer has another grade at {first.case.source}; "
                "settle on one"
            )
    return [example for example, _ in kept.values()], replace(grades, scores=[s for _, s in kept.values()])
