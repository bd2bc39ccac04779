"""Recorded rollouts scored again from their marks, with no model call."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from akapen.rollout import Rollout
from metrics import Check, Mark, Marking, Metric
from metrics.checks.promise import NoPromise
from metrics.metric import combined


def mechanical_only(
    rollouts: Iterable[Rollout],
    weights: Mapping[str, float],
    judged: Collection[str],
    checks: Iterable[Check] = (),
) -> list[Rollout]:
    """The rollouts without the marks of the `judged` checks; unscored, if no other check counts.

    A mark does not tell a stacked judge from its patterns. Given the metric's `checks`, the patterns are
    run again and keep their say.
    """
    patterns = {
        check.label: Metric([replace(check, judge=False, criterion="")])
        for check in checks
        if isinstance(check, NoPromise) and check.label in judged and (check.refunds or check.patterns)
    }
    result = []
    for rollout in rollouts:
        marks: list[Mark] = []
        for mark in rollout.marking.marks:
            if mark.check not in judged or (mark.check in patterns and rollout.answer.malformed):
                marks.append(mark)
            elif mark.check in patterns:
                marks += patterns[mark.check].mark(rollout.case.fields, rollout.answer.fields).marks
        if any(mark.gate or weights.get(mark.check) for mark in marks):
            result.append(with_marks(rollout, marks, weights))
        else:
            result.append(replace(rollout, marking=Marking(None, tuple(marks))))
    return result


def with_marks(rollout: Rollout, marks: Sequence[Mark], weights: Mapping[str, float]) -> Rollout:
    """The rollout scored by these marks, as a metric would score it."""
    score: float | None
    if rollout.answer.malformed:
        score = 0.0
        if not any(mark.status == "failed" for mark in marks):
            marks = [*marks, Mark("malformed", "failed", 0.0, rollout.answer.malformed, "malformed")]
    elif rollout.answer.error:
        score = None
    else:
        score = combined(marks, weights)
    return replace(rollout, marking=Marking(score, tuple(marks)))
