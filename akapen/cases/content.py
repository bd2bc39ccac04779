"""What the bot sees of a case, in a form that can be compared."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

from akapen.cases.case import Case
from akapen.cases.names import MISSING, lookup

Turns = tuple[tuple[str, str], ...]


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def comparable(value: Any) -> Hashable:
    """Equal for values that differ only in letter case, width, spacing, or the format of their file."""
    if isinstance(value, str):
        return normalize(value)
    if isinstance(value, dict):
        return tuple(
            [(key, comparable(item)) for key, item in sorted(value.items()) if item not in (None, "")]
        )
    if isinstance(value, list):
        return tuple(map(comparable, value))
    if value is None or value is MISSING:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()


def turns(case: Case) -> Turns:
    history = case.fields.get("history")
    return tuple((turn["role"], normalize(turn["content"])) for turn in history) if history else ()


def values(case: Case, inputs: Sequence[str]) -> list[Any]:
    return [lookup(case.fields, name) for name in inputs or sorted(set(case.fields) - {"id"})]


def content(case: Case, inputs: Sequence[str]) -> tuple[tuple[Hashable, ...], Turns]:
    """The inputs and the history. Two cases with the same content are duplicates."""
    return tuple(map(comparable, values(case, inputs))), turns(case)


def conversation(case: Case) -> Hashable:
    """The id of the case's conversation, or "" if it has none."""
    value = case.fields.get("conversation")
    return "" if value is None else value if isinstance(value, str) else comparable(value)


def texts(value: Any) -> list[str]:
    """The normalized texts within a value, in a fixed order."""
    if isinstance(value, str):
        return [text] if (text := normalize(value)) else []
    items = [item for _, item in sorted(value.items())] if isinstance(value, dict) else value
    return [text for item in items for text in texts(item)] if isinstance(items, list) else []
