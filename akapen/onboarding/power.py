"""How large a gain a test split can show. The verdict's own interval decides."""

from __future__ import annotations

import math
from bisect import bisect_left

from akapen.verdict import interval

POWER = 0.8
BROKEN = 0.05
"""The share of cases that even a better prompt is assumed to break."""
_MOST_CASES = 5000
"""A larger split is reckoned as one of this size, which understates it by less than two points."""


def detectable_gain(cases: int) -> float | None:
    """The least true gain in pass rate, in whole points, that is called `improved` four times in five."""
    from scipy.special import bdtr, bdtrc

    cases = min(cases, _MOST_CASES)
    # For each likely number of broken cases: its chance, and how many must be fixed to outweigh it.
    outcomes, fixed, below = [], 0, 0.0
    for broken in range(cases + 1):
        while fixed + broken <= cases and not _shown(cases, fixed, broken):
            fixed += 1
        if fixed + broken > cases or below > 0.9999:
            break
        chance = float(bdtr(broken, cases, BROKEN)) - below
        outcomes.append((chance, fixed, cases - broken))
        below += chance

    def enough(points: int) -> bool:
        share = min(1.0, (points / 100 + BROKEN) / (1 - BROKEN))
        return math.fsum(chance * bdtrc(least - 1, rest, share) for chance, least, rest in outcomes) >= POWER

    most = round(100 * (1 - 2 * BROKEN))
    points = bisect_left(range(most + 1), True, key=enough)
    return points / 100 if points <= most else None


def fewest_fixed(cases: int) -> int | None:
    """How many cases a prompt that breaks none must fix to be called `improved`."""
    return next((fixed for fixed in range(1, cases + 1) if _shown(cases, fixed, 0)), None)


def _shown(cases: int, fixed: int, broken: int) -> bool:
    if fixed <= broken:
        return False
    return interval([1.0] * fixed + [-1.0] * broken + [0.0] * (cases - fixed - broken))[0] > 0
