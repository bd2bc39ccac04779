"""Chooses demos: first those that cover the labels, then those that the champion gets wrong."""

from __future__ import annotations

import itertools
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from akapen.candidate import Candidate, Demo
from akapen.cases import Case, stratified_sample
from akapen.search.search import Search
from optimizers.likeness import likeness
from optimizers.moves.diagnosis import Diagnosis

_POOL = 600
_OWN_ANSWERS = 6
"""Free-text demos are long, and a small model copies their wording."""


class Pool:
    """The train cases that demos are drawn from."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.cases = stratified_sample(search.train, _POOL, search.label_fields[:1], search.random_seed)
        self.index = {case.id: index for index, case in enumerate(self.cases)}
        self.random = random.Random(search.random_seed)
        self._labelled: dict[Case, dict[str, Demo]] = {}

    @cached_property
    def likeness(self) -> NDArray[np.float64]:
        return likeness([self.text(case) for case in self.cases])

    def text(self, case: Case) -> str:
        return " ".join(value for value in self.search.inputs_of(case).values() if isinstance(value, str))

    def label(self, case: Case) -> str:
        return json.dumps([case.fields.get(name) for name in self.search.label_fields[:1]])

    def labelled(self, case: Case) -> dict[str, Demo]:
        if case not in self._labelled:
            self._labelled[case] = self.search.labelled_demos(case)
        return self._labelled[case]

    def covering(self, cases: Sequence[Case], size: int, fixed: Sequence[Case] = ()) -> list[Case]:
        """Labels take turns. Each adds the case that best stands for those of its own not yet stood for."""
        groups: dict[str, list[int]] = defaultdict(list)
        for case in dict.fromkeys([*cases, *fixed]):
            groups[self.label(case)].append(self.index[case.id])
        chosen = [self.index[case.id] for case in fixed]
        while len(chosen) < size:
            taken = Counter(self.label(self.cases[index]) for index in chosen)
            open_labels = [label for label in groups if taken[label] < len(groups[label])]
            if not open_labels:
                break
            group = groups[min(open_labels, key=lambda label: (taken[label], -len(groups[label])))]
            alike = self.likeness[np.ix_(group, group)] * (1 - np.eye(len(group)) / 2)
            covered = alike[np.isin(group, chosen)].max(axis=0, initial=0)
            gains = np.where(np.isin(group, chosen), -1, np.maximum(alike - covered, 0).sum(axis=1))
            chosen.append(group[int(gains.argmax())])
        return [self.cases[index] for index in chosen]

    def mixed(self, cases: Sequence[Case]) -> list[Case]:
        """Rounds of one case a label, each shuffled, so that neither a run nor a cycle can be copied."""
        groups: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            groups[self.label(case)].append(case)
        rounds = [[case for case in each if case] for each in itertools.zip_longest(*groups.values())]
        return [case for each in reversed(rounds) for case in self.random.sample(each, len(each))]

    def candidate(
        self, champion: Candidate, demos: Sequence[dict[str, Demo]], origin: str
    ) -> Candidate | None:
        child = champion
        for part in self.search.parts:
            child = child.with_demos(part, [each[part] for each in demos if part in each])
        if not any(demos) or self.search.answered(child):
            return None
        return self.search.register(child, champion, origin)


class CoveringDemos:
    """From labelled cases where labels make a whole answer; otherwise from the champion's own answers."""

    def __init__(self, pool: Pool, diagnosis: Diagnosis) -> None:
        self._pool, self._diagnosis = pool, diagnosis
        self._offered: set[Case] = set()
        self._labelled = bool(pool.search.max_demos) and any(map(pool.labelled, pool.cases[:3]))
        # Its own answers are worth showing only once the text has been improved.
        self.promise = 0.2 if self._labelled else 0.07

    def challenger(self, champion: Candidate) -> Candidate | None:
        pool, size = self._pool, self._pool.search.max_demos
        if not size:
            return None
        # A second try is a different set.
        fresh = [case for case in pool.cases if case not in self._offered]
        if self._labelled:
            demos = {case: pool.labelled(case) for case in pool.covering(fresh, size)}
        else:
            own = self._own_answers(champion, fresh)
            demos = {case: own[case] for case in pool.covering(list(own), min(size, _OWN_ANSWERS))}
        self._offered.update(demos)
        self.promise = 0.02
        return pool.candidate(champion, [demos[case] for case in pool.mixed(list(demos))], "covering demos")

    def _own_answers(self, champion: Candidate, cases: Sequence[Case]) -> dict[Case, dict[str, Demo]]:
        """Those that pass, as they are or once their labels are corrected."""
        search = self._pool.search
        self._diagnosis.failures(champion)
        done = search.answered(champion)
        found = {
            case: search.demos_from(done[case]) or search.labelled_demos(case, done[case])
            for case in cases
            if case in done
        }
        return {case: demos for case, demos in found.items() if demos}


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
        if not current or not all(map(pool.labelled, current)):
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
