"""Finds the dates in a text: scans for the written forms, then joins weekdays, offsets and ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import cache, lru_cache

from metrics.values import dates_en, dates_ja, dates_numeric
from metrics.values.days import Calendar, DateMention, Reader, shift
from metrics.values.numbers import KANJI, whole
from metrics.values.text import ends_at, plain

_START = re.compile(rf"[a-z]+|\d+|[{KANJI}]+|[{dates_ja.STARTS}]")
_JA_WEEKDAY = re.compile(
    r" ?\( ?([月火水木金土日])(?:曜日?)?(?:[・、,/]?祝日?)? ?\)|[の、, ]?([月火水木金土日])曜日?"
)
_EN_WEEKDAY = re.compile(rf" ?\({dates_en.WEEKDAY}\.?\)")
_JA_OFFSET = re.compile(rf"(?:から|より|の){dates_ja.PERIOD}(?P<way>後|前(?!後)|{dates_ja.BY})")
_EN_OFFSET = re.compile(rf"\b{dates_en.PERIOD} (?P<way>from|after|before) (?:the )?\Z")
_BESIDE = re.compile(r"[.,、]? ?[(-]? ?(?:the |on |の)?")
_TO = r" ?(?:[-~]|から|より)、? ?| (?:to|through|thru|until|till) "
_RANGE = re.compile(rf"(?:{_TO}| and )(?:the )?")
# Further days of the same month: 11月8日〜10日, Nov 8-10, Nov 8, 9 or 10.
_LINK = rf"(?P<link>{_TO}|,? (?:and|or) |[,、・/&] ?|か|または|もしくは|と)"
_NEXT_DAY = re.compile(
    rf"{_LINK}(?:the )?(?P<day>{dates_ja.NUMBER})(?:(?P<ja>日)|(?:st|nd|rd|th)?(?![\w/]|-\d){dates_en.NOT_A_DAY}"
    rf"(?!\.? (?:of )?(?:{'|'.join(month[:3] for month in dates_en.MONTHS)}))(?:,? 20\d\d\b)?|(?=に|頃|ごろ|まで|の間|で))"
)
_EARLIER_DAY = re.compile(
    r"(?<![\w#$.:-])(?P<day>\d\d?)(?:st|nd|rd|th)?(?P<link> ?[-~] ?| (?:to|and|or) )(?:the )?\Z"
)
_NUMBERED = re.compile(rf"[\d{KANJI}]")
_JA_DAY = re.compile(rf"{dates_ja.NUMBER}日")
_JA_DURATION = re.compile(dates_ja.DURATION)


class _Forms:
    """Forms tried in order at one position. One joint pattern finds the first that fits."""

    def __init__(self, forms: list[tuple[str, Reader]]) -> None:
        self.forms = [(re.compile(pattern), reader) for pattern, reader in forms]
        unnamed = (re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern, _ in forms)
        self.any = re.compile("|".join(f"(?:{pattern})()" for pattern in unnamed))

    def read(self, text: str, start: int, calendar: Calendar) -> DateMention | None:
        if not (first := self.any.match(text, start)):
            return None
        for pattern, reader in self.forms[(first.lastindex or 1) - 1 :]:
            try:
                mention = reader(found, calendar) if (found := pattern.match(text, start)) else None
            except (ValueError, OverflowError):  # No such number, or no such day.
                continue
            if found and mention:
                mention.start, mention.end = found.span()
                return mention
        return None


@cache  # Compiled on first use, to keep imports quick.
def _forms(script: str) -> _Forms:
    if script == "words":
        return _Forms(dates_en.FORMS)
    if script == "japanese":
        return _Forms(dates_ja.FORMS)
    return _Forms(dates_numeric.FORMS + dates_ja.FORMS + dates_en.FORMS)


def find_dates(text: str, today: date | None, near: date, *, day_first: bool = False) -> list[DateMention]:
    """The dates in a `plain` text. A missing year or month is taken around today, or else around `near`."""
    calendar = Calendar(today, today or near, day_first)
    mentions: list[DateMention] = []
    for mention in _scan(text, calendar):
        if not (mentions and _join_weekday(text, mentions[-1], mention)):
            mentions.append(mention)
    joined: list[DateMention] = []
    for mention in mentions:
        if not (joined and _join_range(text, joined[-1], mention)):
            joined.append(mention)
    return [mention for mention in joined if mention.days or not mention.loose]


def _scan(text: str, calendar: Calendar) -> Iterator[DateMention]:
    done = 0
    for token in _START.finditer(text):
        word = token[0]
        if word in dates_en.STARTS:
            script = "words"
        elif word[0] <= "9":
            script = "digits"
        elif word[0] > "z" or word in ("r", "h", "s"):
            script = "japanese"
        else:
            continue
        if token.start() >= done and (mention := _forms(script).read(text, token.start(), calendar)):
            try:
                mentions = _extend(text, mention, done)
            except (ValueError, OverflowError):
                mention.impossible, mentions = True, [mention]
            done = mentions[-1].end if mentions else mention.end
            yield from mentions


def _extend(text: str, mention: DateMention, done: int) -> list[DateMention]:
    """The mention with what leans on it: its weekday, an offset from it, other days of its month."""
    _take_weekday(text, mention)
    if not mention.days:
        return [mention]
    bare = _JA_DAY.fullmatch(text, mention.start, mention.end)
    if not bare and (found := _JA_OFFSET.match(text, mention.end)):
        sign = -1 if found["way"] == "前" else 1
        days = tuple(dates_ja.moved(day, found["period"], sign) for day in mention.days)
        return [DateMention(days, loose=mention.loose, start=mention.start, end=found.end())]
    leans = text.endswith(
        ("from ", "after ", "before ", "from the ", "after the ", "before the "), 0, mention.start
    )
    if leans and (found := ends_at(_EN_OFFSET, text, mention.start, 60)):
        if text.endswith("within ", 0, found.start()):
            return [mention]
        sign = -1 if found["way"] == "before" else 1
        days = tuple(dates_en.moved(day, found["period"], sign) for day in mention.days)
        return [DateMention(days, loose=mention.loose, start=found.start(), end=mention.end)]
    if mention.only_weekday or mention.loose or not _NUMBERED.search(text, mention.start, mention.end):
        return [mention]
    mentions = [mention]
    first = text[mention.start].isdecimal() and text[mention.end - 1].isascii()
    if first and (found := ends_at(_EARLIER_DAY, text, mention.start, 14)) and found.start() >= done:
        days = tuple(_same_month(day, int(found["day"]), -1) for day in mention.days)
        mentions.insert(0, DateMention(days, start=found.start(), end=found.start("link")))
    while found := _NEXT_DAY.match(text, mentions[-1].end):
        if found["ja"] and _JA_DURATION.match(text, found.end()):
            if bare or not text.startswith("で", found.end()):
                return [] if bare else mentions  # 3日〜5日ほど
        if not 0 < (number := whole(found["day"])) <= 31:
            break
        days = tuple(_same_month(day, number, 1) for day in mention.days[:1])
        mentions.append(DateMention(days, start=found.start("day"), end=found.end()))
        _take_weekday(text, mentions[-1])
    return mentions


def _same_month(day: date, number: int, way: int) -> date:
    """The numbered day of the same month, or of the adjoining one if it would lie the wrong way."""
    wraps = (number - day.day) * way < -14
    return shift(day.replace(day=1), months=way if wraps else 0).replace(day=number)


def _take_weekday(text: str, mention: DateMention) -> None:
    if mention.only_weekday:
        return
    if found := _JA_WEEKDAY.match(text, mention.end):
        mention.weekday, mention.end = dates_ja.WEEKDAYS.index(found[1] or found[2]), found.end()
    elif found := _EN_WEEKDAY.match(text, mention.end):
        mention.weekday, mention.end = dates_en.WEEKDAY_NUMBERS[found["weekday"][:3]], found.end()


def _join_weekday(text: str, first: DateMention, second: DateMention) -> bool:
    """Make one mention of "Monday, Nov 9" or "Nov 9, Monday"."""
    if first.only_weekday == second.only_weekday or not _BESIDE.fullmatch(text, first.end, second.start):
        return False
    named, dated = (first, second) if first.only_weekday else (second, first)
    if dated.weekday is not None or (named is second and text.startswith(".", first.end)):
        return False
    if dated.loose:  # "in 3 days on Friday"
        days = tuple(shift(day, days=(named.weekday or 0) - day.weekday()) for day in dated.days[:1])
        dated = replace(dated, days=named.days if first is named and not days else days)
    first.days, first.weekday, first.impossible = dated.days, named.weekday, dated.impossible
    first.only_weekday, first.loose, first.end = False, False, second.end
    return True


def _join_range(text: str, first: DateMention, last: DateMention) -> bool:
    if first.length or not (link := _RANGE.fullmatch(text, first.end, last.start)):
        return False
    if "and" in link[0] and not text.endswith(("between ", "between the "), 0, first.start):
        return False
    if ends_at(_CHANGED, text, first.start, 24) or _CHANGED_TO.match(text, last.end):
        return False
    if first.contradicts_itself or last.contradicts_itself:
        return False
    for start in first.days:
        if ends := [day for day in last.days if day > start and last.weekday in (None, day.weekday())]:
            length = (min(ends) - start).days
            if not first.length or length < first.length:
                first.length, best = length, start
    if first.length:
        first.days, first.end, first.loose = (best,), last.end, first.loose and last.loose
    return first.length > 0


# "Moved from Nov 8 to Nov 9" gives two dates, not a range.
_CHANGED = re.compile(r"(?:moved|changed|pushed|delayed|rescheduled|updated)(?: back)? from (?:the )?\Z")
_CHANGED_TO = re.compile(r"[にへ](?:変更|延期|変わ)")


@lru_cache(maxsize=4096)
def read_date(value: str, *, day_first: bool = False) -> date | None:
    """The day that a field holds, in any form that has a year; None if it holds anything else."""
    try:
        return datetime.fromisoformat(value).date()
    except ValueError:
        text = plain(value).strip()
    # A form without a year reads differently in different years.
    one, other = (find_dates(text, None, date(year, 1, 1), day_first=day_first) for year in (2030, 2040))
    if len(one) != 1 or one != other or len(one[0].days) != 1 or one[0].length or one[0].contradicts_itself:
        return None
    return one[0].days[0]
