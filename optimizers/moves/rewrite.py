"""Asks the proposer for a new text, for the part with the most failures."""

from __future__ import annotations

from collections import Counter

from akapen.candidate import Candidate
from akapen.search.search import Search
from optimizers.moves.diagnosis import Diagnosis


class Rewrite:
    promise = 0.08

    def __init__(self, search: Search, diagnosis: Diagnosis) -> None:
        self._search, self._diagnosis = search, diagnosis
        self._turns: Counter[str] = Counter()

    def challenger(self, champion: Candidate) -> Candidate | None:
        failed = self._diagnosis.failures(champion)
        done = self._search.answered(champion)
        by_part = {
            part: [case for case in failed if done[case].failures(part)] for part in self._search.parts
        }
        part = max(by_part, key=lambda part: len(by_part[part]) / (1 + self._turns[part]))
        if not by_part[part]:
            return None
        self._turns[part] += 1
        return self._search.propose(champion, part, by_part[part])
