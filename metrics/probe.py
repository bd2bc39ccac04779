"""Testing the checks themselves: what scores well that should not, and what can never fail."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from metrics.check import Check, Fields, Mark, Marking
from metrics.checks.code import Code
from metrics.checks.regex import Regex
from metrics.checks.sql import Sql
from metrics.degenerate import DegenerateAnswers
from metrics.metric import Metric, applies

_SCORES_WELL = 0.8
_SAMPLE = 200
_SANDBOXED_SAMPLE = 6  # Each of these answers starts a process.


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Literal["scores_well", "never_fails", "never_applies", "unknown_field", "unscored"]
    message: str
    check: str = ""

    def __str__(self) -> str:
        return self.message


def probe(
    metric: Metric,
    cases: Sequence[Fields],
    inputs: Sequence[str],
    outputs: Mapping[str, Fields],
    read: Callable[[Fields], Fields] | None = None,
) -> list[Finding]:
    """Feed the checks degenerate and broken answers. No judge is called.

    `outputs` is the JSON Schema of each field; `read` turns a bot's answer into what the checks see.
    """
    if not cases:
        return []
    mechanical = [check for check in metric.checks if not check.needs_judge]
    findings = [] if read else list(_unknown_fields(metric.checks, list(outputs or ["answer"])))
    if not mechanical:
        return findings
    marker = Metric(mechanical, metric.context.language, folder=metric.context.folder)
    answers = DegenerateAnswers(mechanical, cases, inputs, outputs)

    def mark(case: Fields, answer: Fields) -> Marking:
        return marker.mark(case, read(answer) if read else answer)

    sandboxed = any(isinstance(check, Code | Sql) for check in mechanical)
    size = min(len(cases), _SANDBOXED_SAMPLE if sandboxed else _SAMPLE)
    sample = random.Random(0).sample(list(cases), size)
    markings: dict[str, list[tuple[Fields, Marking]]] = defaultdict(list)
    for case in sample:
        for name, answer in answers.plausible(case).items():
            markings[name].append((case, mark(case, answer)))
    for name, marked in markings.items():
        findings += _scores_well(name, marked, metric, answers.texts)
    for position, check in enumerate(mechanical):
        seen = {name: [m.marks[position] for _, m in marked] for name, marked in markings.items()}
        findings += _unscored(check, seen)
        if not any(_shows_failure(check, m) for marks in seen.values() for m in marks):
            # A check for rare cases may have met none in the sample.
            alone = Metric([check], metric.context.language, folder=metric.context.folder)
            findings += _never_fails(alone, cases, answers, read or dict, size)
    return findings


def _unknown_fields(checks: Sequence[Check], outputs: list[str]) -> Iterator[Finding]:
    for check in checks:
        if check.field and check.field not in outputs and check.field.partition(".")[0] not in outputs:
            message = f"{check.label} reads {check.field}, which is not an output ({', '.join(outputs)})."
            yield Finding("unknown_field", message, check.label)


def _scores_well(
    name: str, marked: list[tuple[Fields, Marking]], metric: Metric, texts: list[str]
) -> Iterator[Finding]:
    scores = [_least_score(metric, case, m) for case, m in marked if m.score is not None]
    if scores and fmean(scores) >= _SCORES_WELL:
        message = f"{name} scores {fmean(scores):.2f} on {len(scores)} cases; add a check that it would fail."
        yield Finding("scores_well", message)
        return
    # Hard labels can hide that nothing tests the text beside them.
    for field in texts:
        if any(check.uses_judge and check.field in (field, "") for check in metric.checks):
            continue
        passed = sum(
            all(m.status not in ("failed", "unscored") for m in marking.marks if m.concerns([field]))
            for _, marking in marked
        )
        if passed >= _SCORES_WELL * len(marked):
            message = (
                f"{name} passes every check on {field} in {passed} of {len(marked)} cases; "
                "add a check that it would fail, such as a judge."
            )
            yield Finding("scores_well", message)


def _least_score(metric: Metric, case: Fields, marking: Marking) -> float:
    """The score if every judge failed the answer."""
    judges = [check for check in metric.checks if check.uses_judge and applies(check, case)]
    if not judges:
        return marking.score or 0.0
    scored = {mark.check for mark in marking.marks if mark.score is not None and not mark.gate}
    weight = sum(check.weight for check in metric.checks if check.label in scored)
    if not weight or any(judge.gate for judge in judges):
        return 0.0
    return (marking.score or 0.0) * weight / (weight + sum(judge.weight for judge in judges))


def _unscored(check: Check, seen: Mapping[str, list[Mark]]) -> list[Finding]:
    for name, marks in seen.items():
        for mark in marks:
            if mark.status == "unscored":
                return [Finding("unscored", f"given {name}, {mark.note}", check.label)]
    return []


def _shows_failure(check: Check, mark: Mark) -> bool:
    # We cannot guess what a prohibition forbids, so refusing a missing field is enough for one.
    # A pattern that must match has to refuse some text.
    demands_text = isinstance(check, Regex) and check.must_match
    return mark.status == "failed" and not (demands_text and mark.kind == "missing")


def _never_fails(
    alone: Metric,
    cases: Sequence[Fields],
    answers: DegenerateAnswers,
    read: Callable[[Fields], Fields],
    most: int,
) -> list[Finding]:
    (check,) = alone.checks
    tried = 0
    for case in (case for case in cases if applies(check, case)):
        given = [*answers.broken(case), *answers.plausible(case).values()]
        marks = [alone.mark(case, read(answer)).marks[0] for answer in given]
        if any(_shows_failure(check, mark) for mark in marks):
            return []
        if all(mark.status == "unscored" for mark in marks):
            return []
        tried += any(mark.status == "passed" for mark in marks)
        if tried == min(most, 20):
            break
    if not tried:
        message = f"{check.label} applies to none of the {len(cases)} cases; look at its when and expected."
        return [Finding("never_applies", message, check.label)]
    message = (
        f"{check.label} failed none of the empty, wrong-typed or huge answers; make sure that it can fail."
    )
    return [Finding("never_fails", message, check.label)]
