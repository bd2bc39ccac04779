"""Sums rollouts up by check, by tag and by kind of failure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from akapen.rollout import Rollout, mean_score
from metrics import Mark


def pass_rate(rollouts: Sequence[Rollout]) -> float | None:
    scored = [each.passed for each in rollouts if each.score is not None]
    return fmean(scored) if scored else None


def by_check(rollouts: Sequence[Rollout]) -> dict[str, dict[str, Any]]:
    """Over the answers to which each check applied."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    for rollout in rollouts:
        for mark in rollout.marking.marks:
            marks[mark.check].append(mark)
    tallies = {}
    for check, each in marks.items():
        scores = [mark.score for mark in each if mark.score is not None]
        tallies[check] = {
            "score": fmean(scores) if scores else None,
            "passed": sum(mark.status == "passed" for mark in each),
            "scored": len(scores),
            "gate": any(mark.gate for mark in each),
        }
    return tallies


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
    return sorted(kinds.values(), key=lambda kind: -len(kind["cases"]))
