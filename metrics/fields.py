"""Reading the fields of cases and answers, and wording notes about them."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, Final

from metrics.check import Fields, Grade, Language


class _Missing(Enum):
    MISSING = "MISSING"


MISSING: Final = _Missing.MISSING
"""What `lookup` returns for an absent field. None is a value that a field can have."""

_HYPHENS = "\u2010\u2012\u2013\u2014\u2015\u2212"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_LOOK_ALIKES = {**dict.fromkeys(_HYPHENS, "-"), **dict.fromkeys(_INVISIBLE, ""), "’": "'", "‘": "'"}
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")
# Japanese keyboards type the long-vowel mark for a hyphen, as in Ａー１０２９.
_LONG_VOWEL_AS_HYPHEN = re.compile("ー(?<=[0-9a-z]ー)")
_EXCERPT_CHARS = 60
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def lookup(fields: Fields, dotted_path: str) -> Any:
    """The value at a path such as `order.eta` or `items.0.name`, or MISSING."""
    if dotted_path in fields:  # A spreadsheet column may have a dot in its name.
        return fields[dotted_path]
    value: Any = fields
    for key in dotted_path.split("."):
        if isinstance(value, (dict, Mapping)) and key in value:
            value = value[key]
        elif isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return MISSING
    return value


def text_of(answer: Fields, field: str) -> str | None:
    """The field's text, or None if it is absent or not text."""
    value = lookup(answer, field)
    return value if isinstance(value, str) else None


def normalize(text: str) -> str:
    """Text in one width and one case, with look-alikes unified and its whitespace kept."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    text = _LOOK_ALIKE.sub(lambda found: _LOOK_ALIKES[found[0]], text)
    return _LONG_VOWEL_AS_HYPHEN.sub("-", text)


def fold(text: str) -> str:
    """The form in which texts are compared: `Ａ－ １０２９` and `a-1029` fold alike."""
    return "".join(normalize(text).split())


def say(language: Language, *, en: str, ja: str) -> str:
    return ja if language == "ja" else en


def excerpt(value: Any) -> str:
    """A value as a note shows it: on one line, short, and quoted if it is text."""
    if value is MISSING:
        return "nothing"
    if isinstance(value, str):
        return _to_json(shorten(value, _EXCERPT_CHARS))
    try:
        return shorten(_to_json(value), _EXCERPT_CHARS)
    except (TypeError, ValueError, RecursionError):
        return f"<{type(value).__name__}>"


def listing(values: Sequence[Any], most: int = 8) -> str:
    """Several values as a note shows them."""
    more = f" (+{len(values) - most})" if len(values) > most else ""
    return ", ".join(map(excerpt, values[:most])) + more


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def missing_text(field: str, language: Language) -> Grade:
    """The grade of an answer whose field is absent or not text."""
    return Grade(
        0.0,
        note=say(
            language,
            en=f"{field} is missing or is not text; it should be text.",
            ja=f"{field} がないか、文字列ではありません。文字列で答えてください。",
        ),
        kind="missing",
        rule=say(
            language, en=f"Always give the {field} as text.", ja=f"{field} は必ず文字列で出力してください。"
        ),
    )


def missing_list(field: str, language: Language) -> Grade:
    """The grade of an answer whose field is absent or not a list."""
    note = say(
        language,
        en=f"{field} is missing or is not a list of plain values; it should be one.",
        ja=f"{field} がないか、値のリストではありません。リストで答えてください。",
    )
    rule = say(
        language, en=f"Always give the {field} as a list.", ja=f"{field} は必ずリストで出力してください。"
    )
    return Grade(0.0, note, "missing", rule)
