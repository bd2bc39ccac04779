"""Booleans, numbers, dates and lists as people type them. Each function raises ValueError with the cause."""

from __future__ import annotations

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from contextlib import suppress
from typing import Any

from akapen.cases.json_rows import parse_json
from akapen.cases.limits import TOO_DEEP
from akapen.cases.names import show

_TRUE = (
    "true",
    "yes",
    "y",
    "t",
    "1",
    "1.0",
    "on",
    "はい",
    "真",
    "あり",
    "有",
    "要",
    "○",
    "〇",
    "◯",
    "✓",
    "✔",
)
_FALSE = ("false", "no", "n", "f", "0", "0.0", "off", "いいえ", "偽", "なし", "無", "不要", "×", "✕", "✗")
_BOOLEANS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECORATION = re.compile(r"[$¥€£円]|(?<=\d)[ '](?=\d{3}(?!\d))")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)日?(?:[ T]0?0:00(?::00)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_LIST_SEPARATOR = re.compile(r"[,;|\n、，；]")
_PYTHON = re.compile(r"[\[{\s]+'")


def boolean(value: Any) -> bool:
    word = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    if word not in _BOOLEANS:
        raise ValueError(f"{show(value)} is not true or false")
    return _BOOLEANS[word]


def number(value: str, decimal_comma: bool = False) -> int | float:
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", value)).replace("−", "-").strip()
    if decimal_comma and _EITHER.fullmatch(text):
        raise ValueError(
            f"{show(value)} is ambiguous in a file with semicolons or decimal commas; "
            "leave out the thousands mark, or add a 0 to the decimals"
        )
    if _COMMA_GROUPS.fullmatch(text):
        text = text.replace(",", "")
    elif not _PLAIN.fullmatch(text) and _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(".", "").replace(",", ".")
    if len(text) > 100 or not _PLAIN.fullmatch(text) or math.isinf(float(text)):
        raise ValueError(f"{show(value)} is not a number")
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def iso_date(value: str) -> str:
    text = unicodedata.normalize("NFKC", value).strip()
    year = month = day = 0
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        month, day = sorted((first, second))
        if month != day and day <= 12:
            raise ValueError(f"{show(value)} could have the day or the month first; write YYYY-MM-DD")
    for form in () if year else _MONTH_NAMED:
        with suppress(ValueError):
            return datetime.datetime.strptime(re.sub(r"[-, ]+", " ", text), form).date().isoformat()
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        raise ValueError(f"{show(value)} is not a date; write YYYY-MM-DD") from None


def structure(text: str) -> Any:
    """The list or object in a cell, or None if the cell holds something else."""
    text = text.strip()
    if not text.startswith(("[", "{")):
        return None
    try:
        return parse_json(text)
    except ValueError as error:
        if str(error) == TOO_DEEP:
            raise
    if _PYTHON.match(text):  # a data frame writes ['a', 'b']
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse_json(json.dumps(ast.literal_eval(text)))
            return value if isinstance(value, dict | list) else None
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            pass
    return None


def items(text: str) -> list[Any]:
    """A JSON list, or separated text."""
    value = structure(text)
    if isinstance(value, list):
        return value
    if text.lstrip().startswith(('["', "['", "[{", "{")):
        raise ValueError(f"{show(text)} is not a valid JSON list")
    if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
        text = text[1:-1]
    return [item for part in _LIST_SEPARATOR.split(text) if (item := part.strip())]


def as_text(value: Any) -> str:
    """A cell that a spreadsheet took for a number or a boolean."""
    if isinstance(value, dict | list):
        raise ValueError(f"{show(value)} is not text")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)
