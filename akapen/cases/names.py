"""Matching the names in a file to the project's, and nesting dotted ones."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from akapen.cases.limits import MAX_DEPTH, TOO_DEEP

RESERVED = ("id", "tags", "must_pass", "history", "conversation")
MISSING: Any = object()

_FILLER = re.compile(r"[\s_\-\u200b\ufeff]+")
_INDEX = re.compile(r"\[(\d+)\]")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Must Pass`, `must_pass` and `ＭＵＳＴ－ＰＡＳＳ` are one name."""
    return _FILLER.sub("", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, ...]:
    """The steps of a dotted name. `No.` and `Tel. number` are plain names."""
    steps = _INDEX.sub(r".\1", name.strip()).replace("．", ".").split(".")
    if len(steps) > MAX_DEPTH:
        raise ValueError(f"{show(name)} {TOO_DEEP}")
    return tuple(steps) if all(step and step == step.strip() for step in steps) else (name.strip(),)


def lookup(fields: dict[str, Any], name: str) -> Any:
    """The value at a dotted name: None below a null, MISSING if it is not there."""
    if name in fields:
        return fields[name]
    value: Any = fields
    for step in parts(name):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif value is not None:
            return MISSING
    return value


def show(value: Any) -> str:
    """A value in a message: short, quoted and on one line."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."


class Names:
    """The names that a project uses, as a tree."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._below: dict[str, Names] = {}
        self._folded: dict[str, str] = {}
        self._plans: dict[tuple[str, ...], list[tuple[str, ...]] | None] = {}
        for name in names:
            node = self
            for step in parts(name):
                node._folded.setdefault(fold(step), step)
                node = node._below.setdefault(step, Names())

    def path(self, name: str) -> tuple[str, ...]:
        """The steps of `name`, spelled as the project spells them."""
        node: Names | None = self
        steps = []
        for step in parts(name):
            if node is not None:
                step = step if step in node._below else node._folded.get(fold(step), step)
                node = node._below.get(step)
            steps.append(step)
        return tuple(steps)

    def paths(self, names: Iterable[str]) -> list[tuple[str, ...]]:
        """One path for each name. Where two look alike, the one spelled exactly has the project's name."""
        names = list(names)
        exact = {parts(name) for name in names}
        taken: dict[tuple[str, ...], str] = {}
        for name in names:
            path = self.path(name)
            path = parts(name) if path in exact else path
            if path in taken:
                raise ValueError(f"{show(taken[path])} and {show(name)} name the same field; rename one")
            taken[path] = name
        return list(taken)

    def respell(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row under the project's names, with its dotted names nested."""
        keys = tuple(row)
        if keys not in self._plans:
            paths = self.paths(keys)
            self._plans[keys] = None if paths == [(key,) for key in keys] else paths
        if plan := self._plans[keys]:
            row = _nest(zip(plan, row.values(), strict=True))
        for name, below in self._below.items():
            if below._below and isinstance(row.get(name), dict):
                row[name] = below.respell(row[name])
        return row


class _Group(dict[str, Any]):
    """An object made of dotted columns."""


def _nest(values: Iterable[tuple[tuple[str, ...], Any]]) -> dict[str, Any]:
    root = _Group()
    for path, value in values:
        node = root
        for step in path[:-1]:
            if node.get(step) in (None, ""):
                node[step] = _Group()
            if not isinstance(node[step], _Group):
                break
            node = node[step]
        else:
            if node.get(path[-1]) is None or _settle(node[path[-1]]) is None:
                node[path[-1]] = value
                continue
            step = path[-1]
        if value not in (None, ""):
            raise ValueError(f"{show(step)} is given both whole and as dotted columns; keep one")
    return {name: _settle(value) for name, value in root.items()}


def _settle(value: Any) -> Any:
    """Empty cells are left out. A group with nothing in it is null, and one numbered from 0 is a list."""
    if not isinstance(value, _Group):
        return value
    group = {name: _settle(item) for name, item in value.items()}
    if all(item is None for item in group.values()):
        return None
    if set(group) == {str(index) for index in range(len(group))}:
        return [item for index in range(len(group)) if (item := group[str(index)]) is not None]
    return {name: item for name, item in group.items() if item is not None}
