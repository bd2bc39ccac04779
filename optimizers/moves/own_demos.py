"""Chooses demos among the model's own answers, where labels make no whole answer."""

from __future__ import annotations

from dataclasses import dataclass

from akapen.candidate import Candidate, Demo
from akapen.cases import Case
from optimizers.moves import Move
from optimizers.moves.pool import Pool

_MOST = 6
"""Free-text demos are long."""
_HARVEST = 16
_NEAR_GATES = 8
"""Of the harvest, the cases that are most like those on which a gate failed."""
_CAUTIONS = 2


@dataclass(frozen=True)
class _Find:
    demos: dict[str, Demo]
    shows: frozenset[tuple[str, str]]
    """Its labels, and the checks that applied to it."""


class OwnDemos:
    """A rewritten text, with the answers to it that pass as they are or once their labels are corrected.

    A small model follows a new rule only now and then. The answers in which it did teach it to always.
    Demos that are all obliging also teach it to oblige, so some come from where a gate is at risk.
    """

    promise = 0.15

    def __init__(self, pool: Pool, rewrite: Move | None) -> None:
        self._pool, self._rewrite = pool, rewrite
        self._found: dict[Case, _Find] = {}
        self._tried: set[Case] = set()
        self._gate_failures: list[Case] = []

    def challenger(self, champion: Candidate) -> Candidate | None:
        pool = self._pool
        teacher = (self._rewrite and self._rewrite.challenger(champion)) or champion
        self._rewrite, self.promise = None, 0.06  # Later rewrites are raced alone.
        self._collect(champion)
        self._harvest(teacher, pool.covering(self._untried(), _HARVEST - _NEAR_GATES))
        risky = self._near_gates(self._untried())
        self._harvest(teacher, risky[:_NEAR_GATES] or pool.covering(self._untried(), _NEAR_GATES))
        demos = [self._found[case].demos for case in self._chosen()]
        return pool.candidate(teacher, demos, "own demos") or (None if teacher is champion else teacher)

    def _untried(self) -> list[Case]:
        return [case for case in self._pool.cases if case not in self._tried]

    def _harvest(self, teacher: Candidate, cases: list[Case]) -> None:
        search = self._pool.search
        search.evaluate(teacher, cases[: max(0, search.rollouts_left - len(search.val))])
        self._collect(teacher)

    def _collect(self, candidate: Candidate) -> None:
        search = self._pool.search
        done = search.answered(candidate)
        for case in self._pool.cases:
            if case not in done or case in self._found:
                continue
            self._tried.add(case)
            marking = done[case].marking
            if marking.failed_gates:
                self._gate_failures.append(case)
            elif demos := search.demos_from(done[case]) or search.labelled_demos(case, done[case]):
                checks = {("check", mark.check) for mark in marking.marks if mark.score is not None}
                self._found[case] = _Find(demos, frozenset(checks | self._labels(case)))

    def _labels(self, case: Case) -> set[tuple[str, str]]:
        return {(name, str(case.fields.get(name))) for name in self._pool.search.label_fields}

    def _near_gates(self, cases: list[Case]) -> list[Case]:
        """Nearest first, by labels and then by words. None until a gate has failed."""
        pool = self._pool

        def nearness(case: Case) -> float:
            return max(
                len(self._labels(case) & self._labels(failed))
                + 2 * float(pool.likeness[pool.index[case.id], pool.index[failed.id]])
                for failed in self._gate_failures
            )

        return sorted(cases, key=nearness, reverse=True) if self._gate_failures else []

    def _chosen(self) -> list[Case]:
        """After the cautions, each shows the most that the others have not shown."""
        pool = self._pool
        size = min(pool.search.max_demos, _MOST, len(self._found))
        cautions = self._near_gates(list(self._found))[: min(_CAUTIONS, (size + 1) // 2)]
        chosen = list(cautions)

        def novelty(case: Case) -> float:
            shown = [each for other in chosen for each in self._found[other].shows]
            return sum(1 / (1 + shown.count(each)) ** 2 for each in sorted(self._found[case].shows))

        while len(chosen) < size:
            chosen.append(max((case for case in self._found if case not in chosen), key=novelty))
        return pool.mixed(chosen)
