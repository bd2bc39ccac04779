"""Dates in English: Nov 9th, the 9th of November 2026, tomorrow, next Monday, in two weeks."""

from __future__ import annotations

import re
from datetime import date

from metrics.values.dates_numeric import is_identifier
from metrics.values.days import Calendar, DateMention, Form, day_of, no_day, nth_weekday, shift, shift_by
from metrics.values.numbers import CARDINAL, NUMBER_WORDS, ORDINAL, english, whole
from metrics.values.text import any_of, ends_at, table

MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
WEEKDAY_NUMBERS = {name[:3]: number for number, name in enumerate(WEEKDAYS)}
_STEPS = {"this": 0, "current": 0, "next": 1, "following": 1, "coming": 1, "last": -1, "previous": -1}
_NAMED = table(
    {
        "today, tonight, this morning, this afternoon, this evening": 0,
        "tomorrow, tomorow, tommorow, tommorrow, tomoro, tmrw, tmr": 1,
        "day after tomorrow, day after tmrw, day after tmr, overmorrow": 2,
        "yesterday, last night": -1,
        "day before yesterday": -2,
    },
    ", ",
)
_LOOSE = table(
    {
        "this day, that day, same day, the day, current day, this date, end of day, eod": 0,
        "next day, following day, day after": 1,
        "day before, previous day, prior day, past day, last day": -1,
    },
    ", ",
)
_FEASTS = table(
    {
        "christmas eve, xmas eve": (12, 24),
        "christmas day, christmas, xmas": (12, 25),
        "new year's eve, new years eve, new year eve": (12, 31),
        "new year's day, new years day, new year day, new year's, new year": (1, 1),
    },
    ", ",
)
_UNITS = {"year": ("months", 12), "month": ("months", 1), "fortnight": ("days", 14), "week": ("days", 7)}
_UNITS |= {"day": ("days", 1), "workday": ("workdays", 1)}

_SHORT_DAYS = ("mon", "tue", "tues", "wed", "weds", "thu", "thur", "thurs", "fri", "sat", "sun")
_MONTH_WORDS = (*MONTHS, *_MONTH_NUMBERS, "sept")
_OPENINGS = [*_MONTH_WORDS, *WEEKDAYS, *_SHORT_DAYS, *NUMBER_WORDS, *_STEPS, *_NAMED, *_LOOSE, *_FEASTS]
_OPENINGS += [
    "end",
    "every",
    "past",
    "upcoming",
    "black",
    "cyber",
    "good",
    *(f"the {step}" for step in _STEPS),
]
START = (
    rf"(?<![a-z])(?:(?={any_of(_OPENINGS)}(?![a-z]))[a-z]+|in(?= (?:\d|an? |another |[otfsen][nwhoieli]))|"
    r"a(?= (?:day|week|fortnight|month|year|business|work)))"
)
"""Matches wherever a form below could begin with a letter."""

ANY_MONTH = rf"{any_of(_MONTH_WORDS)}(?![a-z])"
_MONTH = rf"(?P<month>{ANY_MONTH})"
WEEKDAY = rf"(?P<weekday>{any_of([*WEEKDAYS, *_SHORT_DAYS])})(?![a-z])"
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)\b|{ORDINAL})"
_DAY = rf"(?P<day>{_NTH}|\d\d?(?!\d)|{CARDINAL})"
_STEP = rf"(?:the )?(?P<step>{'|'.join(_STEPS)})"
NOT_A_DAY = (
    r"(?![:.]\d\d?\b|,\d{3}(?!\d)|%| ?(?:[ap]\.?m\b|(?:business|working|day|week|month|hour|minute|item|"
    r"piece|unit|dollar|percent|of (?:the|your|our)\b)s?\b))"
)
# After "the 9th" comes no noun, unlike "the 2nd item".
NO_NOUN = (
    r"(?= ?(?:[^a-z ]|\Z)| (?:at|and|or|to|by|in|on|as|if|so|but|is|was|will|would|for|with|from|when|which|"
    r"that|through|until|between|before|after|around|instead|because|via|per|please|though|i|we|you|it|"
    r"works|then|depending)\b)"
)
_SPELLED_YEAR = (
    rf"two thousand(?: and)?(?: {CARDINAL})?|"
    rf"(?:(?:seven|eigh|nine)teen|twenty) (?:hundred (?:and )?|oh )?{CARDINAL}"
)
# A two-digit year needs a mark, or must be no day: the 10 of "Nov 8-10" is one.
_SHORT_YEAR = (
    r"'\d\d\b|(?<=[/-])\d\d(?<!\s\d-\d\d)(?<!\s\d\d-\d\d)(?<![tsnr][htd]-\d\d)\b|(?<=of )\d\d\b|"
    rf"(?:(?<= )(?:3[2-9]|[4-9]\d)|(?<=[a-z]{{4}} )\d\d)(?![\d/-]| (?:to|or|and) \d){NOT_A_DAY}{NO_NOUN}"
)
_YEAR = (
    rf"(?:(?: ?[,./-] ?| | of | in |(?<=[a-z]))(?:(?P<year>[12]\d{{3}}(?![\d:]|-\d{{3}})|{_SHORT_YEAR}|"
    rf"{_SPELLED_YEAR})|(?P<years>this|next|last) year))?"
)
_COUNT = rf"(?:\d{{1,3}}|an?|{CARDINAL})"
_UNIT = "(?:business |working |work ?|calendar |more )?(?:day|week|fortnight|month|year)"
_PART = re.compile(rf"({_COUNT}) ({_UNIT})")
PERIOD = rf"(?P<period>{_COUNT} {_UNIT}s?(?:,? (?:and )?{_COUNT} {_UNIT}s?){{0,2}})\b"
_SPAN = re.compile(r"(?:\d ?[-~] ?|\b(?:to|or|within) )\Z")
_NO_NOUN = re.compile(NO_NOUN)
_PREPOSITION = re.compile(r"\b(?:on|by|for|until|till|before|after|since|from|around|between|is|or) \Z")


def moved(day: date, period: str, sign: int) -> date:
    parts = [
        (whole(count), _UNITS["workday" if unit.startswith(("business", "work")) else unit.split()[-1]])
        for count, unit in _PART.findall(period)
    ]
    return shift_by(day, parts, sign)


def _year(found: re.Match[str], calendar: Calendar) -> int | None:
    if found["years"] and calendar.today:
        return calendar.today.year + _STEPS[found["years"]]
    if not (year := found.groupdict().get("year")):
        return None
    century, _, rest = year.partition(" ")
    if century.endswith(("teen", "twenty")):
        return english(century) * 100 + english(rest.removeprefix("hundred"))
    return whole(year.lstrip("'"))


def _month_day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    day, year = whole(found["day"]), _year(found, calendar)
    # "The second may arrive later", "you may first check".
    verb = found["month"] == "may" and not year and not re.search(r" of |may \d", found[0])
    if verb and not _NO_NOUN.match(found.string, found.end()):
        return None
    if not 0 < day <= 31:
        return None
    return calendar.on(year, _MONTH_NUMBERS[found["month"][:3]], day)


def _short_year(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    """The 26 of "2 Nov 26" is a year if that is about now; it may also be two things on Nov 26."""
    year, month = int(found["year"]), _MONTH_NUMBERS[found["month"][:3]]
    if abs(calendar.full_year(year) - calendar.near.year) > 1 and found["day"].isdecimal():
        return None
    mention = calendar.on(year, month, whole(found["day"]))
    if found["day"].isdecimal():
        mention.days += calendar.on(None, month, year).days
    return mention if mention.days else None


def _year_inside(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if is_identifier(found):  # "Order A-2028, Nov 9"
        return None
    return calendar.on(int(found["year"]), _MONTH_NUMBERS[found["month"][:3]], whole(found["day"]))


def _day_of_month(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention(calendar.in_month(_STEPS[found["step"] or "this"], whole(found["day"])), numbered=True)


def _edge_of_month(found: re.Match[str], calendar: Calendar) -> DateMention:
    if not found["month"]:
        return DateMention(calendar.in_month(_STEPS[found["step"] or "this"], -1), loose=True)
    months = calendar.on(_year(found, calendar), _MONTH_NUMBERS[found["month"][:3]], 28).days
    return DateMention(tuple(day_of(each, -1) for each in months), loose=True)


def _same_day(found: re.Match[str], calendar: Calendar) -> DateMention:
    """This time next week, this day last year."""
    parts = [(_STEPS[found["step"]], _UNITS[found["unit"]])]
    return DateMention(calendar.relative(lambda today: shift_by(today, parts, 1)))


def _workday(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention(calendar.relative(lambda day: shift(day, workdays=_STEPS[found["step"]])), loose=True)


def _nth_weekday(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if found["nth"] == "last" and not (found["month"] or found["step"]):
        return None
    nth = -1 if found["nth"] == "last" else whole(found["nth"])
    if found["month"]:
        months = calendar.on(_year(found, calendar), _MONTH_NUMBERS[found["month"][:3]], 28).days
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
    count = whole(found["count"]) * (-1 if found[0].endswith("ago") else 1)
    return DateMention(calendar.counted(count, WEEKDAYS.index(found["weekday"])))


def _next_but_one(found: re.Match[str], calendar: Calendar) -> DateMention:
    weekday, count = WEEKDAY_NUMBERS[found["weekday"][:3]], -2 if found[0].endswith("last") else 2
    in_week = calendar.in_week(count, weekday)
    days = in_week if "week" in found[0] else calendar.counted(count, weekday) + in_week
    return DateMention(days, weekday, only_weekday=True)


def _named(found: re.Match[str], calendar: Calendar) -> DateMention:
    if found[0] in _FEASTS:
        return DateMention(calendar.on(None, *_FEASTS[found[0]]).days, loose=True)
    if found[0] in _LOOSE:
        return DateMention(calendar.offset(_LOOSE[found[0]]), loose=True)
    return DateMention(calendar.offset(_NAMED[found[0]]))


def _offset(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if ends_at(_SPAN, found.string, found.start(), 8):
        return None
    sign = -1 if found[0].endswith(("ago", "earlier", "back")) else 1
    days = calendar.relative(lambda today: moved(today, found["period"], sign))
    return DateMention(days, loose=not found[0].endswith(("ago", "now")), rough="day" not in found["period"])


def _day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    """Unlike "the 2nd", the words "the second" and "on 15" may be other things than days."""
    return calendar.on_day(whole(found["day"]), loose=not re.search(r"\d[a-z]|th$|y.", found["day"]))


def _weekday_and_day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if mention := calendar.on_day(whole(found["day"])):
        mention.weekday = WEEKDAY_NUMBERS[found["weekday"][:3]]
    return mention


_WORDS = any_of([*_NAMED, *_LOOSE, *_FEASTS])
_GAP = r"(?:\.? ?|[/-]|, ?)"
_TO = r"(?: ?[-~] ?| to | through | thru )"
_LONG_YEAR = r"(?P<year>(?:19|20)\d\d)"
FORMS: list[Form] = [
    (rf"(?<!#)(?<![a-z]-){_LONG_YEAR}[ ,/.-]{{0,2}}{_MONTH}{_GAP}{_DAY}", _year_inside),
    (rf"(?<![a-z]-){_LONG_YEAR}[/-]{_DAY}[/-]{_MONTH}", _year_inside),
    (rf"{_MONTH}[/-]{_LONG_YEAR}[/-]{_DAY}", _year_inside),
    (rf"{_DAY}[/-]{_LONG_YEAR}[/-]{_MONTH}", _year_inside),
    (rf"(?P<years>this|next|last) year(?:'s|,)? (?:on )?{_MONTH}{_GAP}{_DAY}{NOT_A_DAY}", _month_day),
    (rf"(?<![$£€¥#\d.,:-]){_DAY} {_MONTH},? (?P<year>\d\d)(?![\d/-]){NOT_A_DAY}{NO_NOUN}", _short_year),
    (rf"{_MONTH}{_GAP}(?:the )?{_DAY}(?:(?<=[a-z])|{NOT_A_DAY}){_YEAR}", _month_day),
    (
        rf"(?<![$£€¥#])(?<![a-z]-)(?<!\d[.,:]){_DAY}(?:(?: day)? of |{_GAP}){_MONTH}"
        rf"(?!\.? [0-3]?\d(?:st|nd|rd|th|\b{NOT_A_DAY})){_YEAR}",
        _month_day,
    ),
    (rf"(?P<day>{_NTH}|(?<=on )\d\d?)(?: day)?(?: of)? (?:{_STEP}|the) month", _day_of_month),
    (rf"{_STEP} month,? (?:on )?(?:the )?(?P<day>{_NTH}){NO_NOUN}", _day_of_month),
    (
        rf"(?P<nth>first|second|third|fourth|fifth|last|[1-5](?:st|nd|rd|th)) {WEEKDAY}"
        rf"(?: (?:of|in) (?:{_STEP} month|{_MONTH}{_YEAR}))?",
        _nth_weekday,
    ),
    (rf"(?P<count>{_COUNT}) (?P<weekday>{'|'.join(WEEKDAYS)})s? (?:from now|later|ago)", _weekdays_ahead),
    (
        rf"{WEEKDAY},? (?:(?:of |in )?the week )?(?:after next|before last)\b(?! [a-z]{{0,6}}(?:day|week))",
        _next_but_one,
    ),
    (rf"(?:this (?:day|time)|same day|today) {_STEP} (?P<unit>week|month|year)\b", _same_day),
    (rf"{_STEP} (?:business|working) day\b", _workday),
    (rf"(?:end|last day) of (?:(?:{_STEP}|the) month\b|{_MONTH}{_YEAR})", _edge_of_month),
    # Opening hours and the names of sales.
    (rf"(?:every|black|cyber|good) {WEEKDAY}|saturday (?:and|or) sunday", no_day),
    (rf"(?:(?<=closed )|(?<=closed on )|(?<=open )|(?<=happy )){WEEKDAY}(?:{_TO}[a-z]{{3,6}}day)?", no_day),
    (rf"mon(?:day)?{_TO}(?:fri|sat)(?:day|urday)?\b(?!,? (?:{_NTH}|the|{ANY_MONTH})\b)", no_day),
    (rf"{_STEP} week(?:'s|,)? (?:on )?{WEEKDAY}", _in_week),
    (rf"{WEEKDAY},? (?:of |in )?{_STEP} week", _in_week),
    (
        rf"{WEEKDAY}\.?,? (?:the )?(?P<day>{_NTH}|\d\d?\b(?!:| (?:to|and|or) \d))"
        rf"{NO_NOUN}(?! ?[-/.]\w|,? ?{ANY_MONTH})",
        _weekday_and_day,
    ),
    (
        rf"(?:(?:this )?(?P<which>next|following|(?:up)?coming|last|previous|past|this) )?{WEEKDAY}"
        rf"(?!(?<=day) (?:after|before) (?:{ANY_MONTH} \d|\d\d?/\d|the \d|christmas))",
        _weekday,
    ),
    (rf"(?!the day (?:after|before|of)){_WORDS}\b(?!(?<=after) \w)(?!(?<=before) \w)", _named),
    (rf"(?:in )?{PERIOD} (?:ago|earlier|back|later|from now|hence|away)\b", _offset),
    (rf"in (?:another )?{PERIOD}(?! (?:from|after|before|of)\b)", _offset),
    (rf"(?:(?<=the )|(?<=on )|(?<=by ))(?P<day>{_NTH}){NO_NOUN}", _day),
    (rf"(?:(?<=for the )|(?<=on the )|(?<=\bon ))(?P<day>\d\d?|{CARDINAL})(?= ?[.!?]?\Z)", _day),
    (r"(?<![\w#.-])(?P<day>\d\d?)(?:st|nd|rd|th)(?=[.!?]?\Z)", _day),
]
