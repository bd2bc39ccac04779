"""The train cases that demos are drawn from."""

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

_POOL = 600


class Pool:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.cases = stratified_sample(search.train, _POOL, search.label_fields[:1], search.random_seed)
        self.index = {case.id: index for index, case in enumerate(self.cases)}
        self.random = random.Random(search.random_seed)
        self._labelled: dict[Case, dict[str, Demo]] = {}

    @cached_property
    def likeness(self) -> NDArray[np.float64]:
        return likeness([self.text(case) for case in self.cases])

    @cached_property
    def is_labelled(self) -> bool:
        """Whether the cases' labels make whole answers, as in classification."""
        return any(map(self.labelled, self.cases[:3]))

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
