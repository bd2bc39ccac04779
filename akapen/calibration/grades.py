"""People's grades as they type them, brought to scores from 0 to 1."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from akapen.cases import spelling
from akapen.cases.names import show
from akapen.errors import InputError
from metrics import Check

GOOD_ENOUGH = 0.7
"""The share of a scale that passes, where the check has no pass mark on one."""

_PASSES = ("pass", "passed", "ok", "good", "correct", "合格", "可", "良", "正", "◎", "o", "⭕", "✅")
_FAILS = ("fail", "failed", "ng", "bad", "incorrect", "wrong", "不合格", "不可", "誤", "x", "❌", "✖", "☓")
_WORDS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0)
_OUTCOMES = {"win": 1.0, "勝ち": 1.0, "tie": 0.5, "引き分け": 0.5, "△": 0.5, "loss": 0.0, "負け": 0.0}
_NUMBER = re.compile(r"([0-9]{1,3}(?:[.,][0-9]{1,17})?) *(?:点|/ *([1-9][0-9]{0,2}))?")


@dataclass(frozen=True)
class Grades:
    scores: list[float | None]
    """None where the cell is empty."""
    threshold: float
    same_scale: bool
    """Whether a score can be expected to equal the judge's."""


def read_grades(cells: Sequence[tuple[str, Any]], check: Check, scale: int | None = None) -> Grades:
    """Each cell comes with its file and line. The column decides what a number means."""
    if scale is not None and scale < 1:
        raise InputError(f"scale is the highest grade, such as 5 or 10, not {scale}")
    texts = {at: text for at, (_, cell) in enumerate(cells) if (text := _tidy(cell))}
    matches = {at: match for at, text in texts.items() if (match := _NUMBER.fullmatch(text))}
    numbers = {at: float(match[1].replace(",", ".")) for at, match in matches.items()}
    scores = {at: _word(text, *cells[at], check) for at, text in texts.items() if at not in numbers}
    scale = scale or next((int(match[2]) for match in matches.values() if match[2]), None)
    if scale is None and numbers:
        highest = max(numbers, key=numbers.__getitem__)
        if 1 < numbers[highest] <= 5:
            raise InputError(
                f"{cells[highest][0]}: the highest grade is {numbers[highest]:g}, which may be out of 5 "
                "or out of 10; say which with --scale"
            )
        scale = 10 if numbers[highest] > 1 else None
    scale = scale or 1
    if scale > 1 and scores:
        where, cell = cells[min(scores)]
        raise InputError(f"{where}: {show(cell)} stands among grades out of {scale}; give it a number")
    for at, number in numbers.items():
        if number > scale or int(matches[at][2] or scale) != scale:
            where, cell = cells[at]
            raise InputError(
                f"{where}: {show(cell)} is not a grade out of {scale}; correct it, or set --scale"
            )
        scores[at] = number / scale
    return Grades([scores.get(at) for at in range(len(cells))], *_reading(check, scale, set(scores.values())))


def _reading(check: Check, scale: int, given: set[float]) -> tuple[float, bool]:
    """The pass mark, and whether the grades are on the judge's own scale."""
    if scale > 1:
        has_mark = check.threshold < 1 and check.type != "pairwise"
        return check.threshold if has_mark else GOOD_ENOUGH, check.type == "rating" and scale == 10
    yes_or_no = given <= {0.0, 1.0}
    if check.type in ("judge", "no_promise"):
        return GOOD_ENOUGH, yes_or_no
    return check.threshold, not yes_or_no or check.type == "pairwise"


def _tidy(cell: Any) -> str:
    text = "" if cell is None else unicodedata.normalize("NFKC", str(cell))
    return text.replace("\ufe0f", "").replace("\ufe0e", "").strip().casefold()


def _word(text: str, where: str, cell: Any, check: Check) -> float:
    words = _WORDS | _OUTCOMES if check.type == "pairwise" else _WORDS
    word = text.rstrip(".。!")
    if word in words:
        return words[word]
    with suppress(ValueError):
        return float(spelling.boolean(word))
    usual = "win, tie or loss" if check.type == "pairwise" else "yes or no, pass or fail, ○ or ×, or 1 to 10"
    raise InputError(f"{where}: {show(cell)} is not a grade; write {usual}, or leave it empty")
