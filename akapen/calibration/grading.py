"""Scores a recorded run with people's grades in place of a judge's."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from akapen.calibration.labels import Labels, read_labels
from akapen.calibration.reweigh import with_marks
from akapen.calibration.sheet import answered_run, sides
from akapen.errors import InputError
from akapen.project import Project, as_project
from akapen.rollout import Rollout, mean_score
from akapen.run import Run
from akapen.verdict import compare


def score_with_labels(
    project: Project | str | Path,
    labels: str | Path,
    *,
    run: str | None = None,
    check: str | None = None,
    column: str | None = None,
    scale: int | None = None,
) -> dict[str, Any]:
    """The run's result by people and by the judge, on the cases in the table. No model is called."""
    project = as_project(project)
    table = read_labels(project, labels, check, column, scale)
    recorded = answered_run(project, run or table.run)
    subject, answers = table.subject, sides(recorded)
    rollouts = [each for side in answers for each in side]
    if not any(mark.check == subject.check.label for each in rollouts for mark in each.marking.marks):
        raise InputError(f"run {recorded.id} was not scored by {subject.check.label}")
    grades = dict(zip(map(subject.key, table.examples), table.grades.scores, strict=True))
    keys = [(each.case.id, subject.key(example)) for each in rollouts if (example := subject.example(each))]
    if all(grades.get(key) is None for _, key in keys):
        raise InputError(f"{Path(labels).name} grades none of the answers of run {recorded.id}")
    everything = {each.case.id for each in rollouts}
    # Cases with nothing to grade belong to the whole, but would outweigh the others in a sample.
    chosen = {case for case, key in keys if key in grades}
    chosen = everything if chosen == {case for case, _ in keys} else chosen
    by_judge = [[each for each in side if each.case.id in chosen] for side in answers]
    by_people = [[_regraded(each, table, grades, recorded) for each in side] for side in by_judge]
    return {
        "run": recorded.id,
        "check": subject.check.label,
        "cases": len(chosen),
        "cases_in_run": len(everything),
        "people": _result(by_people, recorded),
        "judge": _result(by_judge, recorded),
    }


def _regraded(rollout: Rollout, table: Labels, grades: dict[str, float | None], run: Run) -> Rollout:
    example = table.subject.example(rollout)
    if example is None:
        return rollout
    score, marks = grades.get(table.subject.key(example)), list(rollout.marking.marks)
    for at, mark in enumerate(marks):
        if mark.check == table.subject.check.label:
            blank = replace(mark, score=score, note="", kind="", rule="", details=None)
            if score is None:
                marks[at] = replace(blank, status="unscored")
            else:
                passed = score >= table.grades.threshold - 1e-9
                marks[at] = replace(blank, status="passed" if passed else "failed")
    # The run's own weights, whatever the project says today. Marks are in the order of the checks.
    given = zip(marks, run.settings["checks"], strict=True)
    return with_marks(rollout, marks, {mark.check: float(check.get("weight", 1)) for mark, check in given})


def _result(answers: list[list[Rollout]], run: Run) -> dict[str, Any]:
    if len(answers) == 1:
        unscored = {each.case.id for each in answers[0] if each.score is None}
        return {"score": mean_score(answers[0]), "unscored": len(unscored)}
    test = compare(answers[0], answers[1])
    return {
        "verdict": test.verdict if run.result.get("tested") else "no_demonstrated_gain",
        "baseline": test.before,
        "best": test.after,
        "interval": [0.0, 0.0] if run.winner.id == run.seed.id else list(test.interval),
        "unscored": test.unscored,
    }
