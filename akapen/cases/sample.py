"""A stratified sample."""

from __future__ import annotations

import hashlib
import heapq
import json
from collections import defaultdict
from collections.abc import Sequence

from akapen.cases.case import Case
from akapen.cases.names import MISSING, lookup
from akapen.errors import InputError


def stratum(case: Case, by: Sequence[str]) -> str:
    values = (lookup(case.fields, name) for name in by)
    return json.dumps([None if value is MISSING else value for value in values], sort_keys=True)


def lot(seed: int, name: str) -> bytes:
    """A random place in line that depends on neither the other cases nor the version of Python."""
    return hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest()


def stratified_sample(cases: Sequence[Case], n: int, by: Sequence[str] = (), seed: int = 0) -> list[Case]:
    """`n` cases, in their given order, with each value of the fields `by` in its proportion.

    Every value appears if `n` allows, and a larger sample with the same seed holds the smaller one.
    """
    if n < 0:
        raise InputError(f"the size of a sample cannot be {n}")
    strata: defaultdict[str, list[int]] = defaultdict(list)
    for at in sorted(range(len(cases)), key=lambda at: lot(seed, cases[at].id)):
        strata[stratum(cases[at], by)].append(at)
    # Sainte-Laguë apportionment, after one seat for each stratum.
    queue = (
        (rank > 0, (rank + 0.5) / len(members), lot(seed, key), at)
        for key, members in strata.items()
        for rank, at in enumerate(members)
    )
    return [cases[at] for at in sorted(entry[-1] for entry in heapq.nsmallest(n, queue))]
