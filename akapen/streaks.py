"""Tells a fault that spoils every case from a few cases that cannot be scored."""

from __future__ import annotations

import itertools
import threading

from akapen.cases import Case
from akapen.rollout import Rollout

UNSCORED_IN_A_ROW = 5
_WHOLE_CASE = ""


class Streaks:
    """Goes by the order in which rollouts began. Those that fail are retried, so they all end last."""

    def __init__(self) -> None:
        self._turns = itertools.count()
        self._scored: dict[int, dict[str, bool]] = {}
        self._known: set[Case] = set()
        self._lock = threading.Lock()

    def begin(self) -> int:
        return next(self._turns)

    def end(self, turn: int, rollout: Rollout, *, settled: bool) -> str | None:
        """The cause, if cases keep going unscored, or one check does wherever it applies."""
        marks = rollout.marking.marks
        scored = {mark.check: True for mark in marks if mark.score is not None}
        causes = {mark.check: mark.note for mark in marks if mark.status == "unscored"}
        if settled:
            scored[_WHOLE_CASE] = True
        else:
            causes[_WHOLE_CASE] = rollout.note
        with self._lock:
            # A case that goes unscored once more says nothing new.
            if rollout.case in self._known:
                causes = {}
            elif causes:
                self._known.add(rollout.case)
            self._scored[turn] = scored | dict.fromkeys(causes, False)
            for check, cause in causes.items():
                if self._length(check, turn, -1) + self._length(check, turn + 1, 1) >= UNSCORED_IN_A_ROW:
                    return cause
        return None

    def _length(self, check: str, turn: int, step: int) -> int:
        length = 0
        while turn in self._scored and not self._scored[turn].get(check):
            length += check in self._scored[turn]
            turn += step
        return length
