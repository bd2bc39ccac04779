"""A check's own figures for a whole run, such as the share of valid items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from akapen.rollout import Rollout
from metrics import build_check
from metrics.check import Check, Context, Fields, Mark


def figures(rollouts: Sequence[Rollout], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """By check, for those with a `summarize` method. They are rebuilt from the run's recorded `settings`."""
    found = {}
    detailed = {
        n for each in rollouts for n, mark in enumerate(each.marking.marks) if mark.details is not None
    }
    for position, given in enumerate(settings.get("checks", ())):
        # A check that read answers and gave no details has nothing to sum up.
        if position not in detailed and not all(_unread(*pair) for pair in _applied(rollouts, position)):
            continue
        marks = list(_applied(rollouts, position))
        if not marks:
            continue
        outputs = list(settings.get("outputs") or ())
        try:
            check = build_check({"field": outputs[0], **given} if len(outputs) == 1 else given)
        except (ValueError, ImportError):
            continue  # Its package is no longer installed.
        if summarize := getattr(check, "summarize", None):
            found[marks[0][1].check] = summarize([_details(check, *pair) for pair in marks])
    return found


def _applied(rollouts: Sequence[Rollout], position: int) -> Iterator[tuple[Rollout, Mark]]:
    """An answer's marks are in the order of the checks."""
    for rollout in rollouts:
        for mark in rollout.marking.marks[position : position + 1]:
            if mark.status not in ("not_applicable", "unscored"):
                yield rollout, mark


def _unread(rollout: Rollout, mark: Mark) -> bool:
    return bool(rollout.answer.malformed) or mark.status == "skipped"


def _details(check: Check, rollout: Rollout, mark: Mark) -> Fields:
    """An answer that the check never read counts as one that gave nothing, so what it missed is counted."""
    if _unread(rollout, mark):
        with suppress(Exception):
            grade = check.grade(rollout.case.fields, {}, Context())
            return (grade and grade.details) or {}
    return mark.details or {}
