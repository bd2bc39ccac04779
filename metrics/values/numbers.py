"""Numbers written in digits, kanji or English words."""

from __future__ import annotations

import re
from decimal import Decimal

from kanjize import kanji2number

from metrics.values.text import any_of

KANJI = "〇一二三四五六七八九十百千"

_CARDINALS = [
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_ORDINALS = [
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"),
    *("eleventh", "twelfth", *(f"{teen}th" for teen in _CARDINALS[12:])),
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {
    **{word: value for value, word in enumerate(_CARDINALS, 1)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
    **{word: value * 10 for value, word in enumerate(_TENS, 2)},
    **{"twentieth": 20, "thirtieth": 30, "a": 1, "an": 1, "and": 0, "zero": 0, "oh": 0},
}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_MYRIADS = {"万": 10**4, "萬": 10**4, "億": 10**8, "兆": 10**12}
_POINT = re.compile("([^点]+)点([〇一二三四五六七八九]+)")
_MYRIAD_GROUP = re.compile("([^万萬億兆]+)([万萬億兆]*)")

CARDINAL = rf"(?:{any_of(_TENS)}(?:[ -]{any_of(_CARDINALS[:9])}\b)?|{any_of(_CARDINALS)})\b"
"""One to ninety-nine."""
ORDINAL = rf"(?:t(?:wen|hir)t(?:ieth|y[ -]?{any_of(_ORDINALS[:9])})|{any_of(_ORDINALS)})\b"
"""First to thirty-ninth."""
NUMBER_WORDS = (*_CARDINALS, *_ORDINALS, *_TENS, "twentieth", "thirtieth")


def whole(text: str) -> int:
    """The value of "9", "9th", "二十九" or "twenty-ninth". Raises ValueError for anything else."""
    if text.isdecimal():
        return int(text)
    if not text.isascii():
        return int(japanese(text))
    return int(text[:-2]) if text[0].isdecimal() else english(text)


def english(text: str) -> int:
    total = group = 0
    for word in re.findall("twenty|thirty|[a-z]+", text):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _WORDS:
            group += _WORDS[word]
        else:
            raise ValueError(f"{word} is not a number")
    return total + group


def japanese(text: str) -> Decimal:
    """The value of "12,800", "1万2,800", "1.28万" or "一万二千八百". Raises ValueError otherwise."""
    total = Decimal(0)
    if "〇" in text:  # 百〇五
        text = re.sub("(?<=[百千])〇", "", text)
    if point := _POINT.fullmatch(text):
        return japanese(point[1]) + japanese(point[2]).scaleb(-len(point[2]))
    # kanjize reads each group; it has no exact decimals, commas or stacked units (万億).
    for digits, units in _MYRIAD_GROUP.findall(text.replace(",", "").replace(" ", "")):
        value = Decimal(digits if digits.replace(".", "", 1).isdecimal() else kanji2number(digits))
        for unit in units:
            value *= _MYRIADS[unit]
        total += value
    return total
