"""The schema and the check that suit a column of right answers."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from akapen.cases import spelling
from akapen.cases.content import normalize
from akapen.cases.names import fold, show
from akapen.errors import InputError
from akapen.onboarding.columns import MOST_LABELS, Column

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,8})")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?")
_SHORT_ANSWER = 24
_RARE = 3


@dataclass(frozen=True)
class Output:
    schema: dict[str, Any]
    check: str
    described: str


def propose_output(column: Column) -> Output:
    if column.kind == "object":
        return Output(shape_of(column.values), "equals", "a JSON object, right if all of it is equal")
    if column.kind == "list" or _holds_several(column):
        items = [
            item for v in column.values for item in (v if isinstance(v, list) else spelling.items(str(v)))
        ]
        if any(isinstance(item, dict | list) for item in items):
            return Output(shape_of(column.values), "equals", "a JSON list, right if all of it is equal")
        labels = _labels(spelling.as_text(item).strip() for item in items if item is not None)
        each = {"enum": sorted(labels)} if 0 < len(labels) <= MOST_LABELS else {"type": "string"}
        return Output({"type": "array", "items": each}, "labels", f"any of {_counted(labels)}")
    if column.kind == "label":
        return _one_label(column)
    if all(map(_NUMBER.fullmatch, column.texts)):
        return Output({"type": "number"}, "equals", "a number, right if equal")
    if column.kind == "code" or column.width <= _SHORT_ANSWER:
        return Output({"type": "string"}, "equals", "short text, right if equal")
    return Output({"type": "string"}, "reference", "free text, which a judge compares with the column")


def shape_of(values: Sequence[Any]) -> dict[str, Any]:
    """A JSON Schema of the values' types, which tells nothing of their content."""
    filled = [value for value in values if value is not None]
    shape: dict[str, Any] = {"type": "string"}
    if objects := [value for value in filled if isinstance(value, dict)]:
        names = list(dict.fromkeys(name for each in objects for name in each))
        shape = {
            "type": "object",
            "properties": {
                name: shape_of([each[name] for each in objects if name in each]) for name in names
            },
            "required": [name for name in names if all(name in each for each in objects)],
        }
    elif lists := [value for value in filled if isinstance(value, list)]:
        shape = {"type": "array", "items": shape_of([item for each in lists for item in each])}
    elif filled and all(isinstance(value, bool) for value in filled):
        shape = {"type": "boolean"}
    elif filled and all(isinstance(value, int | float) for value in filled):
        shape = {"type": "number"}
    return {"anyOf": [shape, {"type": "null"}]} if len(filled) < len(values) else shape


def _one_label(column: Column) -> Output:
    labels = _labels(column.texts)
    if len(labels) < 2:
        raise InputError(
            f"every filled cell of {show(column.name)} is {show(column.texts[0])}, so there is nothing to "
            "tell apart; fill in the other labels, or choose another column with --outputs"
        )
    words = set(map(normalize, labels))
    if words <= {"true", "false", "yes", "no", "はい", "いいえ"} and (
        len(words) > 2 or words & {"true", "false"}
    ):
        return Output({"type": "boolean"}, "equals", "true or false")
    values: list[Any] = list(map(int, labels)) if all(map(_INTEGER.fullmatch, labels)) else list(labels)
    described = f"one of {_counted(labels)}"
    if rare := [label for label, count in labels.items() if count < _RARE]:
        described += f". Rare, so perhaps misspelt: {', '.join(map(show, rare[:10]))}"
    return Output({"enum": sorted(values)}, "equals", described)


def _labels(texts: Iterable[str]) -> dict[str, int]:
    """Each label in its commonest spelling, with its count. `A-` and `A` stay two labels."""
    spellings: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for text, count in Counter(texts).items():
        plain = normalize(text.replace("\u200b", ""))
        # `1-2` and `12` differ, though `Order status` and `order_status` do not.
        key = fold(text), plain[:1], plain[-1:], *re.findall(r"\d+", plain)
        spellings[key][text] = count
    counts = {each.most_common(1)[0][0]: each.total() for each in spellings.values()}
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _holds_several(column: Column) -> bool:
    """Whether cells such as `refund, delivery` list labels that other cells give alone."""
    if column.kind != "label" and not column.named_label:
        return False
    with suppress(ValueError):
        cells = [list(map(fold, spelling.items(text))) for text in set(column.texts)]
        alone = {cell[0] for cell in cells if len(cell) == 1}
        several = [cell for cell in cells if len(cell) > 1]
        return 2 * sum(alone.issuperset(cell) for cell in several) >= len(several) > 0
    return False


def _counted(labels: dict[str, int]) -> str:
    shown = ", ".join(f"{label} ({count:,})" for label, count in list(labels.items())[:12])
    return f"{len(labels)} labels: {shown}" + ", ..." * (len(labels) > 12)
