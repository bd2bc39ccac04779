"""Between a case's earlier turns and `dspy.History`, whose entries are keyed by a signature's fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import dspy
from pydantic_core import to_jsonable_python

from akapen.models.reply import Messages
from akapen.request import as_text


def history_field(signature: Any) -> str | None:
    for name, field in signature.input_fields.items():
        if dspy.History in (field.annotation, *get_args(field.annotation)):
            return str(name)
    return None


def as_history(turns: Sequence[Mapping[str, str]], signature: Any) -> dspy.History:
    """The user speaks in the signature's first input, and the assistant in its last output."""
    asked = next((name for name in signature.input_fields if name != history_field(signature)), "user")
    answered = list(signature.output_fields)[-1]
    entries: list[dict[str, str]] = []
    for turn in turns:
        if turn["role"] == "user" or not entries or answered in entries[-1]:
            entries.append({})
        entries[-1][asked if turn["role"] == "user" else answered] = turn["content"]
    return dspy.History(messages=entries)


def as_turns(history: Any, signature: Any) -> Messages:
    turns: Messages = []
    entries = history.messages if isinstance(history, dspy.History) else history or ()
    for entry in to_jsonable_python(entries, fallback=str):
        if entry.keys() == {"role", "content"}:
            turns.append(entry)
            continue
        answered = {name: value for name, value in entry.items() if name in signature.output_fields}
        asked = {name: value for name, value in entry.items() if name not in answered}
        for role, fields in (("user", asked), ("assistant", answered)):
            if fields:
                content = as_text(*fields.values()) if len(fields) == 1 else as_text(fields)
                turns.append({"role": role, "content": content})
    return turns
