"""Dates written in digits alone: 2026-11-09, 11/9/26, 11/9, 20261109."""

from __future__ import annotations

import re

from metrics.values.days import Calendar, DateMention, Form
from metrics.values.text import ends_at

# What makes digits part of an identifier, a phone number, a price or a longer number.
_FREE = r"(?<![a-z#$¥£€\\_])(?<![a-z0-9][-/])(?<!\d[.,:])"
_DONE = r"(?![\d%]|[-/.:]\d|(?!t\d)[a-z])"
_LABEL = re.compile(
    r"(?:番号|品番|型番|コード|電話|サイズ|〒|丁目|[区町市]|\b(?:no|number|id|order|tracking|code|sku|ref|"
    r"tel|phone|call|version|size|rated|rating|step|page|model|invoice|item))(?: is|[はが])?[ .:#「]{0,3}\Z"
)
_UNIT = re.compile(
    r" ?(?:営業|日|週|[かヶヵカケ]月|時(?!点)|分|個|点|枚|本|名|件|円|番|号|程|ほど|サイズ|カップ|インチ|"
    r"の(?:量|サイズ|価格|金額)|(?:business|working|work|calendar|more|day|week|month|year|hour|hr|minute|"
    r"min|item|piece|unit|star|inch|cup|dollar|of|off|price|size|cm|mm|kg|lb|oz|am|pm|time|people)s?\b|"
    r"inches)"
)
_DATE_CUE = re.compile(r"(?:\b(?:on|by|until|back|back in|eta:?|date:?|[a-z]{3,6}day,?) |日[はが:] ?)\Z")
_DATE_PARTICLE = re.compile(r"に|まで|頃|ごろ| ?\([月火水木金土日]")


def is_identifier(found: re.Match[str]) -> bool:
    return ends_at(_LABEL, found.string, found.start()) is not None


def _is_announced(found: re.Match[str]) -> bool:
    text = found.string
    return bool(ends_at(_DATE_CUE, text, found.start()) or _DATE_PARTICLE.match(text, found.end()))


def _full(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if is_identifier(found):
        return None
    return _year_first(found, calendar)


def _year_first(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    month, day = int(found["month"]), int(found["day"])
    return calendar.on(int(found["year"]), month, day) if 0 < month <= 12 and 0 < day <= 31 else None


def _month_and_day(found: re.Match[str], calendar: Calendar, year: int | None) -> DateMention | None:
    month, day = int(found["a"]), int(found["b"])
    if month > 12 or (calendar.day_first and day <= 12):
        month, day = day, month
    if not (0 < month <= 12 and 0 < day <= 31) or is_identifier(found):
        return None
    return calendar.on(year, month, day)


def _year_last(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    mention = _month_and_day(found, calendar, int(found["year"]))
    if len(found["year"]) == len(found["a"]) == 2 and not found.string.isascii():
        # Japanese puts a short year first: 26/11/09.
        other = calendar.on(int(found["a"]), int(found["b"]), int(found["year"]))
        if other.days and abs(other.days[0].year - calendar.near.year) <= 1:
            return other
    if mention and "-" in found[0] and "一" <= found.string[found.start() - 1 : found.start()] <= "鿿":
        mention.loose = True  # A street address: 神宮前3-10-12.
    return mention


def _slashed(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if found[0] == "24/7" or _UNIT.match(found.string, found.end()):
        return None
    if mention := _month_and_day(found, calendar, None):
        mention.loose = found[0] in ("1/2", "1/3", "2/3", "1/4", "3/4") and not _is_announced(found)
    return mention


def _dashed(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    """4-22 and 7.6 are usually a span or a decimal, so they need a word that announces a date."""
    padded = len(found[0]) == 5 and "0" in (found[0][0], found[0][3]) and "-" in found[0]
    if not (_is_announced(found) or padded) or not (mention := _slashed(found, calendar)):
        return None
    return mention if mention.days else None


def _dotted(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    """1.2.26 may be a version."""
    return _year_last(found, calendar) if _is_announced(found) else _spaced(found, calendar)


def _spaced(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if mention := _year_last(found, calendar):
        mention.loose = True
    return mention


def _compact(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    mention = _full(found, calendar)
    if not mention or not mention.days or _UNIT.match(found.string, found.end()):
        return None
    mention.loose = True
    return mention


_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
FORMS: list[Form] = [
    (
        rf"(?<![a-z#])(?<![a-z][-/]){_YEAR}(?: ?[-/.・] ?|,(?=\d\d?,))(?P<month>\d\d?) ?[-/.・,] ?"
        r"(?P<day>\d\d?)"
        r"(?!\d|-\d{3}(?!\d-))(?:t\d\d:[\d:.]{2,12}(?:z|[+-]\d\d:?\d\d)?)?",
        _year_first,
    ),
    (
        rf"{_FREE}(?P<a>\d\d?) ?[-/.] ?(?P<b>\d\d?) ?[-/.,] ?(?P<year>(?:19|20)\d\d){_DONE}",
        _year_last,
    ),
    (
        rf"{_FREE}(?P<a>\d\d?)(?:/|-(?=\d\d?-)|\.(?=\d\d\.))(?P<b>\d\d?)(?:(?<!/\d)(?<!/\d\d)[-.]|/|"
        r"(?<=0\d/\d\d),)"
        rf"(?P<year>\d\d){_DONE}",
        _year_last,
    ),
    (rf"(?:{_FREE}|(?<=/\d-)|(?<=/\d\d-))(?P<a>\d\d?)/(?P<b>\d\d?)(?![\da-z%]|[/.]\d)", _slashed),
    (rf"{_FREE}(?P<a>\d\d?)(?:[-.・]| / )(?P<b>\d\d?){_DONE}", _dashed),
    (rf"{_FREE}(?P<a>\d\d?)\.(?P<b>\d)\.(?P<year>\d\d){_DONE}", _dotted),
    (rf"{_FREE}{_YEAR}[ \\](?P<month>\d\d?)[ \\](?P<day>\d\d?){_DONE}", _compact),
    (rf"{_FREE}(?P<a>\d\d?)[ \\](?P<b>\d\d?)[ \\](?P<year>(?:19|20)\d\d){_DONE}", _spaced),
    (rf"{_FREE}{_YEAR} ?(?P<month>\d\d) ?(?P<day>\d\d){_DONE}", _compact),
]
