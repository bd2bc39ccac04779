"""Sums rollouts up by check, by tag and by kind of failure."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from akapen.rollout import Rollout, mean_score
from metrics import Mark


def pass_rate(rollouts: Sequence[Rollout]) -> float | None:
    scored = [each.passed for each in rollouts if each.score is not None]
    return fmean(scored) if scored else None


def by_check(rollouts: Sequence[Rollout]) -> dict[str, dict[str, Any]]:
    """Over the answers to which each check applied. Those that it `skipped` are not among the `scored`."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    malformed: Counter[str] = Counter()
    for rollout in rollouts:
        for mark in rollout.marking.marks:
            marks[mark.check].append(mark)
            if rollout.answer.malformed and mark.status != "not_applicable":
                malformed[mark.check] += 1
    tallies = {}
    for check, each in marks.items():
        scores = [mark.score for mark in each if mark.score is not None]
        statuses = Counter(mark.status for mark in each)
        tallies[check] = {
            "score": fmean(scores) if scores else None,
            "passed": statuses["passed"],
            "scored": len(scores),
            "gate": any(mark.gate for mark in each),
            "skipped": statuses["skipped"],
            "unscored": statuses["unscored"],
            "malformed": malformed[check],
        }
    return tallies


def count_malformed(rollouts: Sequence[Rollout]) -> int:
    return sum(bool(each.answer.malformed) for each in rollouts)


def by_tag(rollouts: Sequence[Rollout]) -> dict[str, dict[str, Any]]:
    tagged: dict[str, list[Rollout]] = defaultdict(list)
    for rollout in rollouts:
        for tag in rollout.case.tags:
            tagged[tag].append(rollout)
    return {
        tag: {
            "score": mean_score(each),
            "pass_rate": pass_rate(each),
            "cases": len({rollout.case.id for rollout in each}),
            "gate_failures": sum(bool(rollout.marking.failed_gates) for rollout in each),
            "malformed": count_malformed(each),
            "unscored": len({rollout.case.id for rollout in each if rollout.score is None}),
        }
        for tag, each in sorted(tagged.items())
    }


def by_kind(rollouts: Sequence[Rollout]) -> list[dict[str, Any]]:
    """Commonest first, each with its cases and one of its notes."""
    kinds: dict[tuple[str, str], dict[str, Any]] = {}
    for rollout in rollouts:
        for mark in rollout.marking.failures:
            if mark.note:
                blank = {"check": mark.check, "kind": mark.kind, "note": mark.note, "cases": []}
                kinds.setdefault((mark.check, mark.kind), blank)["cases"].append(rollout.case.id)
    for kind in kinds.values():
        kind["cases"] = list(dict.fromkeys(kind["cases"]))
    return sorted(kinds.values(), key=lambda kind: -len(kind["cases"]))


def by_case(rollouts: Sequence[Rollout]) -> dict[str, list[Rollout]]:
    """The repeats of each case of one split."""
    cases: dict[str, list[Rollout]] = defaultdict(list)
    for rollout in rollouts:
        cases[rollout.case.id].append(rollout)
    return dict(cases)


def agreement(rollouts: Sequence[Rollout]) -> dict[str, Any] | None:
    """How often reruns agree, over the cases that were scored more than once."""
    scored = [each for each in rollouts if each.score is not None]
    cases = {id: repeats for id, repeats in by_case(scored).items() if len(repeats) > 1}
    if not cases:
        return None
    unstable = [id for id, repeats in cases.items() if len({each.passed for each in repeats}) > 1]
    same = [all(each.answer == repeats[0].answer for each in repeats) for repeats in cases.values()]
    numbers = sorted({each.repeat for each in scored})
    return {
        "cases": len(cases),
        "same_answer": fmean(same),
        "same_result": 1 - len(unstable) / len(cases),
        "unstable": unstable,
        "scores": [mean_score(each for each in scored if each.repeat == number) for number in numbers],
    }


def overall(rollouts: Sequence[Rollout], cases: int | None = None, repeats: int = 1) -> dict[str, Any]:
    """`cases` is how many there should be. One that lacks the score of any repeat is unscored."""
    answered = by_case(rollouts)
    cases = len(answered) if cases is None else cases
    whole = sum(sum(each.score is not None for each in given) >= repeats for given in answered.values())
    return {
        "score": mean_score(rollouts),
        "pass_rate": pass_rate(rollouts),
        "cases": cases,
        "unscored": cases - whole,
        "malformed": count_malformed(rollouts),
        "tags": by_tag(rollouts),
        "failures": by_kind(rollouts),
        "agreement": agreement(rollouts) if repeats > 1 else None,
    }
