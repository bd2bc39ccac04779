"""When two values count as the same, and when a case meets a check's `when`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from itertools import product, starmap
from typing import Any

from metrics.check import Fields
from metrics.fields import MISSING, excerpt, fold, lookup

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?")


def same(one: Any, other: Any) -> bool:
    """Equality that ignores case, width and spaces.

    A value equals its own spelling, as a spreadsheet holds it: true is "TRUE" and 3 is "3".
    True is neither 1 nor "yes".
    """
    if one is other:
        return True
    one, other = _unwrap(one), _unwrap(other)
    if isinstance(one, str):
        if isinstance(other, str):
            return one == other or fold(one) == fold(other)
        one, other = other, one
    if isinstance(other, str):
        return _spells(fold(other), one)
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-12)
    return bool(one == other)


def meets(case: Fields, when: Fields) -> bool:
    """Whether every path matches. A list on either side stands for any of its items."""
    for path, wanted in when.items():
        if not any(starmap(same, product(_items(lookup(case, path)), _items(wanted)))):
            return False
    return True


def doubt_about(case: Fields, when: Fields, *, gate: bool) -> str | None:
    """Why a case that does not meet `when` may have been meant to, so that a check is not dropped unseen."""
    doubt = None
    for path, wanted in when.items():
        held = lookup(case, path)
        if not isinstance(wanted, bool) or isinstance(held, bool):
            unclear = False
        elif held is MISSING or held is None or held == "":
            unclear = gate and not wanted  # An absent flag is not true, but it may well mean false.
        else:
            unclear = not (same(held, True) or same(held, False))
        if unclear:
            doubt = f"{path} is {'missing' if held is MISSING else excerpt(held)}; it should be true or false"
        elif len(when) > 1 and not meets(case, {path: wanted}):
            return None
    return doubt


def _spells(text: str, value: Any) -> bool:
    if isinstance(value, bool):
        return text == ("true" if value else "false")
    if isinstance(value, int | float | Decimal):
        if not _NUMBER.fullmatch(text):
            return False
        return float(text) == value if isinstance(value, float) else Decimal(text) == value
    return hasattr(value, "isoformat") and text == fold(value.isoformat())


def _unwrap(value: Any) -> Any:
    return value.value if isinstance(value, Enum) and value is not MISSING else value


def _items(value: Any) -> list[Any]:
    if value is MISSING:
        return [None]
    return list(value) if isinstance(value, (list, tuple, set, frozenset)) else [value]
