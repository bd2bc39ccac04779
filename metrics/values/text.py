"""The one spelling of a text that the patterns of this package are written for."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

# Markdown emphasis, invisible characters and accents, none of which change a value.
_NOISE = re.compile(r"[*`\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")
_VARIANTS = dict(zip("‐‒–—―−〜‘’“”\t\r", "------~''\"\" \n", strict=True))
_VARIANTS |= {"零": "〇", "佰": "百", "阡": "千", "廿": "二十", "卅": "三十"}
_VARIANT = re.compile(f"[{''.join(_VARIANTS)}]")
_SPACES = re.compile("  +")


@lru_cache(maxsize=4)  # Several checks read one answer in turn.
def plain(text: str) -> str:
    """NFKC in lower case, with single spaces and one kind of dash, wave, quote and kanji numeral."""
    text = unicodedata.normalize("NFKC", _NOISE.sub("", text)).lower()
    text = _VARIANT.sub(lambda found: _VARIANTS[found[0]], text)
    return _SPACES.sub(" ", text) if "  " in text else text


def table(groups: dict[str, T], separator: str = " ") -> dict[str, T]:
    """A lookup table from groups of words that mean the same."""
    return {word: value for words, value in groups.items() for word in words.split(separator)}


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words, grouped by first letter so that most places fail at once."""
    groups: dict[str, list[str]] = {}
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        groups.setdefault(word[0], []).append(re.escape(word[1:]))
    return (
        f"(?:{'|'.join(re.escape(first) + '(?:' + '|'.join(rest) + ')' for first, rest in groups.items())})"
    )


def ends_at(pattern: re.Pattern[str], text: str, position: int, reach: int = 24) -> re.Match[str] | None:
    """Match a pattern that ends in `\\Z` just before a position. The short reach keeps time linear."""
    return pattern.search(text, max(0, position - reach), position)
