"""Where each judge of a project stands, by the calibrations in the record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from akapen.calibration.subject import Subject, same_model, subjects
from akapen.errors import InputError
from akapen.project import Project
from akapen.record.reader import RunReader
from akapen.record.store import Store, record_path

State = Literal["measured", "unmeasured", "chance"]

_CHANGES = {"identity": "criterion or settings", "model": "model", "language": "language"}


@dataclass(frozen=True)
class Standing:
    check: str
    state: State
    kappa: float | None = None
    run: str | None = None
    is_task_model: bool = False
    interval: tuple[float, float] | None = None
    against: str | None = None
    """`people`, or the name of a second judge model."""
    needs_more_labels: bool = False
    lapsed: str = ""
    """What has changed since an unmeasured judge was last measured."""

    def doubts(self) -> Iterator[str]:
        """What whoever reads this judge's marks should know."""
        who = f"the judge of {self.check}"
        if self.state == "chance":
            kappa = kappa_text(self.kappa, self.interval)
            yield f"{who} was measured as no better than chance ({kappa}; run {self.run})"
        if self.state == "unmeasured":
            since = f" since its {self.lapsed} changed" if self.lapsed else ""
            yield f"{who} has not been measured{since}; see `akapen calibrate`"
        if self.is_task_model:
            yield f"{who} is the task model, so it grades its own answers"


def standing(project: Project) -> list[Standing]:
    """One for each check that needs a judge. The latest result counts, and people outrank a second judge."""
    judges = subjects(project)
    runs = _calibrations(project) if judges else []
    return [_standing(subject, runs) for subject in judges]


def require_trustworthy(project: Project) -> None:
    """Refuses a judge that moves the score and was measured as no better than chance."""
    climbed = {each.check.label for each in subjects(project) if each.check.gate or each.check.weight}
    for judge in standing(project):
        if judge.state == "chance" and judge.check in climbed:
            raise InputError(
                f"{next(judge.doubts())}, so a search would climb its mistakes. "
                f"{remedy(judge.needs_more_labels)}"
            )


def warnings(project: Project) -> list[str]:
    return [line for judge in standing(project) for line in judge.doubts()]


def kappa_text(kappa: float | None, interval: tuple[float, float] | None) -> str:
    if kappa is None or interval is None:
        return "kappa undefined"
    return f"kappa {kappa:.2f}, {interval[0]:.2f} to {interval[1]:.2f}"


def remedy(needs_more_labels: bool) -> str:
    if needs_more_labels:
        return (
            "The labels are too few or too one-sided to tell: label more answers, "
            "both passes and failures, and calibrate again."
        )
    return "Reword its criterion or name a stronger judge model, and calibrate again."


def _calibrations(project: Project) -> list[RunReader]:
    """The latest first."""
    if not record_path(project.folder).exists():
        return []
    store = Store(project.folder)
    rows = store.rows("SELECT id FROM runs WHERE kind = 'calibrate' AND status = 'done' ORDER BY rowid DESC")
    return [RunReader(store, row["id"]) for row in rows]


def _standing(subject: Subject, runs: list[RunReader]) -> Standing:
    label, models = subject.check.label, subject.project.settings.models
    own = same_model(models.judge, models.task)
    now = subject.belongs_to() if runs else {}
    if holding := [run for run in runs if run.result["belongs_to"] == now]:
        run = max(holding, key=lambda run: run.result["against"] == "people")
        result, kappa = run.result, run.result["kappa"]
        return Standing(
            label,
            result["state"],
            kappa["value"],
            run.id,
            own,
            interval=(kappa["low"], kappa["high"]),
            against=result["against"],
            needs_more_labels=result["needs_more_labels"],
        )
    then = next((run.result["belongs_to"] for run in runs if run.result["check"] == label), now)
    lapsed = " and ".join(_CHANGES[name] for name in now if then[name] != now[name])
    return Standing(label, "unmeasured", is_task_model=own, lapsed=lapsed)
