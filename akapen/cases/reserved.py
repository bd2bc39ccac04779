"""The fields that mean the same in every project. Each reader raises ValueError with the cause."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from akapen.cases import spelling
from akapen.cases.names import fold, show


def _identifier(value: Any) -> str:
    return spelling.as_text(value).strip()


def _tags(value: Any) -> list[str]:
    values = value if isinstance(value, list) else spelling.items(spelling.as_text(value))
    return list(dict.fromkeys(tag for each in values if each is not None and (tag := _identifier(each))))


def _history(value: Any) -> list[dict[str, str]]:
    turns = spelling.structure(value) if isinstance(value, str) else value
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise ValueError(f'{show(value)} is not a JSON list such as [{{"role": "user", "content": "Hi"}}]')
    result = []
    for number, turn in enumerate(turns, 1):
        folded = {fold(key): each for key, each in turn.items()}
        role, content = fold(str(folded.get("role"))), folded.get("content")
        if role not in ("user", "assistant"):
            raise ValueError(f"turn {number}: role {show(folded.get('role'))} is not user or assistant")
        if content is None or isinstance(content, dict | list):
            raise ValueError(f"turn {number}: content must be text")
        result.append({"role": role, "content": spelling.as_text(content)})
    return result


READERS: dict[str, Callable[[Any], Any]] = {
    "id": _identifier,
    "tags": _tags,
    "must_pass": spelling.boolean,
    "history": _history,
    "conversation": _identifier,
}
