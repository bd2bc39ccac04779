"""Races a challenger against the champion on paired validation cases, and drops a clear loser early."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean, pvariance

from akapen.candidate import Candidate
from akapen.cases import Case
from akapen.search.search import Search

_STAGES = 3
_SMALLEST_STAGE = 8


def race(
    search: Search,
    champion: Candidate,
    challenger: Candidate,
    rivals: Sequence[Candidate],
    *,
    early: bool = True,
) -> float | None:
    """The challenger's mean gain, or None if it was dropped. One that finishes has been validated.

    `rivals` are the candidates raced so far, which show on which cases prompts differ.
    """
    old = _scores(search, champion)
    waiting = _most_telling_first(search, old, rivals)
    size = max(_SMALLEST_STAGE, math.ceil(len(waiting) / _STAGES)) if early else len(waiting)
    changes: dict[Case, float] = {}
    while waiting:
        stage, waiting = waiting[:size], waiting[size:]
        for rollout in search.evaluate(challenger, stage):
            if rollout.score is not None and rollout.case in old:
                changes[rollout.case] = rollout.score - old[rollout.case]
        if waiting and _is_hopeless(changes, old, waiting):
            return None
    return fmean(changes.values()) if changes else None


def _scores(search: Search, candidate: Candidate) -> dict[Case, float]:
    return {case: each.score for case, each in search.answered(candidate).items() if each.score is not None}


def _most_telling_first(search: Search, old: dict[Case, float], rivals: Sequence[Candidate]) -> list[Case]:
    """A win needs cases with room to gain, so those come first; then those on which prompts have differed."""
    known = [_scores(search, rival) for rival in rivals]

    def telling(case: Case) -> float:
        seen = [scores[case] for scores in known if case in scores]
        return 1 - old.get(case, 1) + (2 * pvariance(seen) if seen else 0)

    return sorted(search.val, key=telling, reverse=True)


def _is_hopeless(changes: dict[Case, float], old: dict[Case, float], waiting: Sequence[Case]) -> bool:
    """Even if it loses nothing more, and gains on the rest at a better rate than it has so far."""
    room = sum(1 - old[case] for case in changes)
    gained = sum(change for change in changes.values() if change > 0)
    hopeful_rate = min(1.0, (gained + 0.5) / (room + 1))
    room_left = sum(1 - old.get(case, 1) for case in waiting)
    return sum(changes.values()) + hopeful_rate * room_left < -1e-9 or (gained == 0 and room > 0)
