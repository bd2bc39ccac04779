"""Chooses demos: labelled cases that cover the labels, those that the champion fails, or its own answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from akapen.candidate import Candidate, Demo
from akapen.cases import Case
from optimizers.moves import Move
from optimizers.moves.diagnosis import Diagnosis
from optimizers.moves.pool import Pool

_OWN_ANSWERS = 6
"""Free-text demos are long."""
_HARVEST = 16


class CoveringDemos:
    """Labelled cases that are typical of each label. A second try is a different set."""

    promise = 0.2

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._offered: set[Case] = set()

    def challenger(self, champion: Candidate) -> Candidate | None:
        pool = self._pool
        chosen = pool.covering(
            [case for case in pool.cases if case not in self._offered], pool.search.max_demos
        )
        self._offered.update(chosen)
        self.promise = 0.02
        return pool.candidate(
            champion, [pool.labelled(case) for case in pool.mixed(chosen)], "covering demos"
        )


class OwnDemos:
    """A rewritten text, with the answers to it that pass as they are or once their labels are corrected.

    A small model follows a new rule only now and then. The answers in which it did teach it to always.
    """

    promise = 0.15

    def __init__(self, pool: Pool, rewrite: Move | None) -> None:
        self._pool, self._rewrite = pool, rewrite
        self._found: dict[Case, tuple[int, dict[str, Demo]]] = {}
        self._tried: set[Case] = set()

    def challenger(self, champion: Candidate) -> Candidate | None:
        pool, search = self._pool, self._pool.search
        teacher = (self._rewrite and self._rewrite.challenger(champion)) or champion
        self._rewrite, self.promise = None, 0.06  # Later rewrites are raced alone.
        self._collect(champion)
        size = max(0, min(_HARVEST, search.rollouts_left - len(search.val)))
        search.evaluate(
            teacher, pool.covering([case for case in pool.cases if case not in self._tried], size)
        )
        self._collect(teacher)
        chosen: list[Case] = []
        while len(chosen) < min(search.max_demos, _OWN_ANSWERS, len(self._found)):
            taken = Counter(map(pool.label, chosen))
            # An answer to which more checks applied shows more of what is wanted.
            rest = (case for case in self._found if case not in chosen)
            chosen.append(max(rest, key=lambda case: self._found[case][0] - taken[pool.label(case)] * 1.5))
        demos = [self._found[case][1] for case in pool.mixed(chosen)]
        return pool.candidate(teacher, demos, "own demos") or (None if teacher is champion else teacher)

    def _collect(self, candidate: Candidate) -> None:
        search = self._pool.search
        done = search.answered(candidate)
        for case in self._pool.cases:
            if case in done and case not in self._found:
                self._tried.add(case)
                if demos := search.demos_from(done[case]) or search.labelled_demos(case, done[case]):
                    self._found[case] = (
                        sum(mark.score is not None for mark in done[case].marking.marks),
                        demos,
                    )


class HardDemos:
    """Puts cases that the champion fails in place of the demos that stand for the fewest others."""

    promise = 0.05

    def __init__(self, pool: Pool, diagnosis: Diagnosis) -> None:
        self._pool, self._diagnosis = pool, diagnosis
        self._offered: set[Case] = set()

    def challenger(self, champion: Candidate) -> Candidate | None:
        pool, size = self._pool, self._pool.search.max_demos
        ids = dict.fromkeys(demo.case for demos in champion.demos.values() for demo in demos)
        current = [pool.cases[pool.index[id]] for id in ids if id in pool.index]
        if not current:
            return None
        failed = self._diagnosis.failures(champion, self._least_clear(current))
        failed = [case for case in failed if case.id in pool.index and case not in self._offered]
        # The labels that are missed most often, each by its most typical failure.
        new = [case for case in pool.covering(failed, max(1, size // 4)) if pool.labelled(case)]
        if not new:
            return None
        self._offered.update(new)
        kept = [*new, *(case for case in current if case in self._offered)][: max(len(new), size // 2)]
        chosen = pool.covering(current, size, kept)
        return pool.candidate(champion, [pool.labelled(case) for case in pool.mixed(chosen)], "hard demos")

    def _least_clear(self, demos: Sequence[Case]) -> list[Case]:
        """First the cases that look more like another label's demos than like their own."""
        pool = self._pool
        alike = pool.likeness[:, [pool.index[case.id] for case in demos]]
        own = np.equal.outer([*map(pool.label, pool.cases)], [*map(pool.label, demos)])
        margins = (alike * own).max(axis=1) - (alike * ~own).max(axis=1)
        return [pool.cases[index] for index in np.argsort(margins.round(9), kind="stable")]
