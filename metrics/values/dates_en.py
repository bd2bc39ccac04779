"""Dates in English: Nov 9th, the 9th of November 2026, tomorrow, next Monday, in two weeks."""

from __future__ import annotations

import re
from datetime import date

from metrics.values.days import Calendar, DateMention, Form, nth_weekday, shift, shift_by
from metrics.values.numbers import CARDINAL, NUMBER_WORDS, ORDINAL, english, whole
from metrics.values.text import ends_at

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
WEEKDAY_NUMBERS = {name[:3]: number for number, name in enumerate(WEEKDAYS)}
_STEPS = {"this": 0, "current": 0, "next": 1, "following": 1, "coming": 1, "last": -1, "previous": -1}
_NAMED = {
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["tomorrow", "tomorow", "tommorow", "tommorrow", "tmrw", "tmr"], 1),
    **{"yesterday": -1, "last night": -1, "day after tomorrow": 2, "day before yesterday": -2},
}
_LOOSE = {"this day": 0, "that day": 0, "same day": 0, "the day": 0, "next day": 1, "following day": 1}
_LOOSE |= {"day after": 1, "day before": -1, "previous day": -1}
_FEASTS = {
    "christmas eve": (12, 24),
    "christmas": (12, 25),
    "new year's eve": (12, 31),
    "new year's day": (1, 1),
}
_UNITS = {"year": ("months", 12), "month": ("months", 1), "fortnight": ("days", 14), "week": ("days", 7)}
_UNITS |= {"day": ("days", 1), "workday": ("workdays", 1)}

_SHORT_DAYS = ("mon", "tue", "tues", "wed", "weds", "thu", "thur", "thurs", "fri", "sat", "sun")
_MONTH_WORDS = (*MONTHS, *_MONTH_NUMBERS, "sept")
STARTS = {
    *_MONTH_WORDS,
    *WEEKDAYS,
    *_SHORT_DAYS,
    *NUMBER_WORDS,
    *_STEPS,
    "a",
    "in",
    "every",
    "past",
    "upcoming",
}
STARTS |= {words.split()[0] for words in (*_NAMED, *_LOOSE, *_FEASTS)}
"""The words with which a date can begin."""

_MONTH = rf"(?P<month>{'|'.join(_MONTH_WORDS)})(?![a-z])"
WEEKDAY = rf"(?P<weekday>{'|'.join((*WEEKDAYS, *_SHORT_DAYS))})(?![a-z])"
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)\b|{ORDINAL})"
_DAY = rf"(?P<day>{_NTH}|\d\d?(?!\d)|{CARDINAL})"
_STEP = rf"(?:the )?(?P<step>{'|'.join(_STEPS)})"
NOT_A_DAY = (
    r"(?![:.]\d|,\d{3}(?!\d)|%| ?(?:[ap]\.?m\b|(?:business|working|day|week|month|hour|minute|item|piece|unit|"
    r"dollar|percent|order|package|parcel|more|other|of (?:the|your|our)\b)s?\b))"
)
_SPELLED_YEAR = (
    rf"two thousand(?: and)?(?: {CARDINAL})?|(?:nineteen|twenty) (?:hundred (?:and )?|oh )?{CARDINAL}"
)
_YEAR = (
    rf"(?:(?: ?[,./-] ?| | of | in )(?:(?P<year>[12]\d{{3}}(?![\d:]|-\d{{3}})|'\d\d\b|(?<=[/-])\d\d(?<!\s\d-\d\d)"
    rf"(?<!\s\d\d-\d\d)\b|(?<=of )\d\d\b|{_SPELLED_YEAR})|(?P<years>this|next|last) year))?"
)
_COUNT = rf"(?:\d{{1,3}}|an?|{CARDINAL})"
_UNIT = "(?:business |working |work ?|calendar )?(?:day|week|fortnight|month|year)"
_PART = re.compile(rf"({_COUNT}) ({_UNIT})")
PERIOD = rf"(?P<period>{_COUNT} {_UNIT}s?(?:,? (?:and )?{_COUNT} {_UNIT}s?){{0,2}})\b"
_SPAN = re.compile(r"(?:\d ?[-~] ?|\b(?:to|or|within) )\Z")
# After "the 9th" comes no noun, unlike "the 2nd item".
_NO_NOUN = (
    r"(?= ?(?:[^a-z ]|\Z)| (?:at|and|or|to|by|in|on|as|if|so|but|is|was|will|would|for|with|from|when|which|that|"
    r"through|until|between|before|after|around|instead|because|via|per|please|though|i|we|you|it|works|then)\b)"
)
_PREPOSITION = re.compile(
    r"\b(?:on|by|for|until|till|before|after|since|from|around|between|is|next|this|or) \Z"
)


def moved(day: date, period: str, sign: int) -> date:
    parts = [
        (whole(count), _UNITS["workday" if unit.startswith(("business", "work")) else unit.split()[-1]])
        for count, unit in _PART.findall(period)
    ]
    return shift_by(day, parts, sign)


def _year(found: re.Match[str], calendar: Calendar) -> int | None:
    if found["years"] and calendar.today:
        return calendar.today.year + _STEPS[found["years"]]
    if not (year := found["year"]):
        return None
    century, _, rest = year.partition(" ")
    if century in ("nineteen", "twenty"):
        return english(century) * 100 + english(rest.removeprefix("hundred"))
    return whole(year.lstrip("'"))


def _month_day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    day, year = whole(found["day"]), _year(found, calendar)
    # "The second may arrive later", "step 2 may take a while".
    verb = found["month"] == "may" and not year and found.end("month") == found.end()
    if not 0 < day <= 31 or (
        verb and "of" not in found[0] and not re.compile(_NO_NOUN).match(found.string, found.end())
    ):
        return None
    return calendar.on(year, _MONTH_NUMBERS[found["month"][:3]], day)


def _year_inside(found: re.Match[str], calendar: Calendar) -> DateMention:
    return calendar.on(int(found["year"]), _MONTH_NUMBERS[found["month"][:3]], whole(found["day"]))


def _day_of_month(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention(calendar.in_month(_STEPS[found["step"] or "this"], whole(found["day"])))


def _nth_weekday(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if found["nth"] == "last" and not (found["month"] or found["step"]):
        return None
    nth = -1 if found["nth"] == "last" else whole(found["nth"])
    if found["month"]:
        months = calendar.on(None, _MONTH_NUMBERS[found["month"][:3]], 28).days
    else:
        months = calendar.relative(lambda today: shift(today, months=_STEPS[found["step"] or "this"]))
    return DateMention(
        tuple(nth_weekday(each, nth, WEEKDAY_NUMBERS[found["weekday"][:3]]) for each in months)
    )


def _in_week(found: re.Match[str], calendar: Calendar) -> DateMention:
    weekday = WEEKDAY_NUMBERS[found["weekday"][:3]]
    return DateMention(calendar.in_week(_STEPS[found["step"]], weekday), weekday, only_weekday=True)


def _weekday(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    weekday, which = WEEKDAY_NUMBERS[found["weekday"][:3]], found["which"]
    if which in ("next", "following"):  # People disagree on which Friday is the next.
        days = calendar.in_week(1, weekday) + calendar.coming(weekday)
    elif which in ("coming", "upcoming"):
        days = calendar.coming(weekday)
    elif which in ("last", "previous"):
        days = calendar.in_week(-1, weekday) + calendar.past(weekday)
    elif which == "past":
        days = calendar.past(weekday)
    elif which == "this":
        days = calendar.in_week(0, weekday) + (
            calendar.coming(weekday) if weekday < calendar.near.weekday() else ()
        )
    else:
        days = calendar.around(weekday)
    word = not which and found["weekday"] in ("sat", "sun", "wed")
    if word and not ends_at(_PREPOSITION, found.string, found.start(), 9):
        return DateMention((), weekday, only_weekday=True, loose=True)  # Counts only beside a date.
    return DateMention(days, weekday, only_weekday=True)


def _weekdays_ahead(found: re.Match[str], calendar: Calendar) -> DateMention:
    weeks = whole(found["count"]) - 1
    days = calendar.coming(WEEKDAYS.index(found["weekday"]))
    return DateMention(tuple(shift(day, days=7 * weeks) for day in days))


def _named(found: re.Match[str], calendar: Calendar) -> DateMention:
    if found[0] in _FEASTS:
        return DateMention(calendar.on(None, *_FEASTS[found[0]]).days, loose=True)
    if found[0] in _LOOSE:
        return DateMention(calendar.offset(_LOOSE[found[0]]), loose=True)
    return DateMention(calendar.offset(_NAMED[found[0]]))


def _offset(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if ends_at(_SPAN, found.string, found.start(), 8):
        return None
    sign = -1 if found[0].endswith(("ago", "earlier")) else 1
    days = calendar.relative(lambda today: moved(today, found["period"], sign))
    return DateMention(days, loose=not found[0].endswith(("ago", "now")))


def _day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    day = whole(found["day"])
    if not 0 < day <= 31:
        return None
    return DateMention(calendar.on_day(day), loose=found["day"] in ("first", "second", "third"))


def _weekday_and_day(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention(calendar.on_day(whole(found["day"])), WEEKDAY_NUMBERS[found["weekday"][:3]])


def _habit(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention((), loose=True)


_WORDS = "|".join(sorted([*_NAMED, *_LOOSE, *_FEASTS], key=len, reverse=True))
_GAP = r"(?:\.? ?|[/-]|, )"
_TO = r"(?: ?[-~] ?| to | through | thru )"
FORMS: list[Form] = [
    (rf"(?P<year>[12]\d{{3}})[ ,/.-]{{1,2}}{_MONTH}{_GAP}{_DAY}", _year_inside),
    (rf"(?P<year>[12]\d{{3}})[/-]{_DAY}[/-]{_MONTH}", _year_inside),
    (rf"{_MONTH}[/-](?P<year>[12]\d{{3}})[/-]{_DAY}", _year_inside),
    (rf"{_DAY}[/-](?P<year>[12]\d{{3}})[/-]{_MONTH}", _year_inside),
    (rf"{_MONTH}{_GAP}(?:the )?{_DAY}(?:(?<=[a-z])|{NOT_A_DAY}){_YEAR}", _month_day),
    (
        rf"(?<![$£€¥#:])(?<![a-z]-)(?<!\d[.,]){_DAY}(?:(?: day)? of |{_GAP}){_MONTH}(?!\.? \d\d?(?:st|nd|rd|th|\b(?![:.]\d| ?[ap]m))){_YEAR}",
        _month_day,
    ),
    (rf"(?P<day>{_NTH})(?: day)?(?: of)? (?:{_STEP}|the) month", _day_of_month),
    (rf"{_STEP} month,? (?:on )?the (?P<day>{_NTH})", _day_of_month),
    (
        rf"(?P<nth>first|second|third|fourth|fifth|last|[1-5](?:st|nd|rd|th)) {WEEKDAY}(?: (?:of|in) (?:{_STEP} month|{_MONTH}))?",
        _nth_weekday,
    ),
    (rf"(?P<count>{_COUNT}) (?P<weekday>{'|'.join(WEEKDAYS)})s? (?:from now|later)", _weekdays_ahead),
    # Opening hours name no one day.
    (
        rf"every {WEEKDAY}|mon(?:day)?{_TO}(?:fri|sat)(?:day|urday)?\b(?!,? (?:\d\d?(?:st|nd|rd|th)|the|{'|'.join(_MONTH_WORDS)})\b)|saturday (?:and|or) sunday",
        _habit,
    ),
    (rf"{_STEP} week,? (?:on )?{WEEKDAY}", _in_week),
    (rf"{WEEKDAY},? (?:of )?{_STEP} week", _in_week),
    (rf"{WEEKDAY}\.?,? (?:the )?(?P<day>{_NTH}|(?<=the )\d\d?\b){_NO_NOUN}(?! ?[-/.]\w)", _weekday_and_day),
    (
        rf"(?:(?:this )?(?P<which>next|following|coming|upcoming|last|previous|past|this) )?{WEEKDAY}",
        _weekday,
    ),
    (rf"(?!the day (?:after|before|of))(?:{_WORDS})\b(?!(?<=after) [a-z])(?!(?<=before) [a-z])", _named),
    (rf"(?:in )?{PERIOD} (?:ago|earlier|later|from now)\b", _offset),
    (rf"in {PERIOD}(?! (?:from|after|before|of)\b)", _offset),
    (rf"(?:(?<=the )|(?<=on )|(?<=by ))(?P<day>{_NTH}){_NO_NOUN}", _day),
]
