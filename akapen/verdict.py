"""Whether one candidate is really better than another, judged case by case."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from akapen.rollout import Rollout

Verdict = Literal["improved", "no_demonstrated_gain", "worse"]

ENOUGH_SCORED = 0.9
"""The share of cases that must be scored on both sides. The rest may be just where a candidate fails."""


@dataclass(frozen=True)
class Comparison:
    """Over the cases that were scored on both sides. The lists hold case ids."""

    cases: int
    unscored: int
    before: float | None
    after: float | None
    interval: tuple[float, float]
    fixed: list[str]
    broken: list[str]
    new_gate_failures: list[str]
    gate_failures: tuple[int, int]
    broken_must_pass: list[str]

    @property
    def gain(self) -> float:
        return 0.0 if self.before is None or self.after is None else self.after - self.before

    @property
    def is_whole(self) -> bool:
        return self.cases >= ENOUGH_SCORED * (self.cases + self.unscored) > 0

    @property
    def gates_rose(self) -> bool:
        return self.gate_failures[1] > self.gate_failures[0]

    @property
    def verdict(self) -> Verdict:
        if self.interval[1] < 0:
            return "worse"
        if self.interval[0] > 0 and self.is_whole and not self.gates_rose:
            return "improved"
        return "no_demonstrated_gain"


def compare(before: Iterable[Rollout], after: Iterable[Rollout], expected: int | None = None) -> Comparison:
    """`expected` is how many cases there should be, if some may have no answer at all."""
    old, new = _by_case(before), _by_case(after)
    pairs = [(old[key], new[key]) for key in old if old[key] and new.get(key)]
    scores = [[fmean(each.score or 0.0 for each in side) for side in pair] for pair in pairs]
    broken = [a[0].case for a, b in pairs if _passed(a) and not _passed(b)]
    return Comparison(
        cases=len(pairs),
        unscored=(len(old.keys() | new.keys()) if expected is None else expected) - len(pairs),
        before=fmean(a for a, _ in scores) if pairs else None,
        after=fmean(b for _, b in scores) if pairs else None,
        interval=interval([b - a for a, b in scores]),
        fixed=[a[0].case.id for a, b in pairs if _passed(b) and not _passed(a)],
        broken=[case.id for case in broken],
        new_gate_failures=[a[0].case.id for a, b in pairs if _gates(b) - _gates(a)],
        gate_failures=(sum(len(_gates(a)) for a, _ in pairs), sum(len(_gates(b)) for _, b in pairs)),
        broken_must_pass=[case.id for case in broken if case.must_pass],
    )


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% t interval of a mean difference, after adding half a case at +1 and half a case at -1.

    The added case stands for the rare large change that a small sample misses. Without it, ten small
    equal gains would look certain.
    """
    from scipy.special import stdtrit

    if not differences:
        return -1.0, 1.0
    count = len(differences) + 1
    mean = math.fsum(differences) / count
    variance = (math.fsum(each * each for each in differences) + 1 - count * mean * mean) / (count - 1)
    margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return max(-1.0, mean - margin), min(1.0, mean + margin)


def _by_case(rollouts: Iterable[Rollout]) -> dict[tuple[str, str], list[Rollout]]:
    """Repeats of a case are one piece of evidence, not several."""
    cases: dict[tuple[str, str], list[Rollout]] = defaultdict(list)
    for rollout in rollouts:
        cases[rollout.split, rollout.case.id] += [rollout] if rollout.score is not None else []
    return dict(cases)


def _passed(repeats: Sequence[Rollout]) -> bool:
    return all(each.passed for each in repeats)


def _gates(repeats: Sequence[Rollout]) -> set[str]:
    return {gate for each in repeats for gate in each.marking.failed_gates}
