"""Dates in Japanese: 令和8年11月9日, 十一月九日, 9日, 明後日, 来週の月曜, 3日後."""

from __future__ import annotations

import re
from datetime import date

from metrics.values.days import Calendar, DateMention, Form, day_of, nth_weekday, shift, shift_by
from metrics.values.numbers import KANJI, whole
from metrics.values.text import ends_at

WEEKDAYS = "月火水木金土日"
_ERAS = {
    "令和": 2018,
    "平成": 1988,
    "昭和": 1925,
    "大正": 1911,
    "明治": 1867,
    "r": 2018,
    "h": 1988,
    "s": 1925,
}
_YEARS = {"今年": 0, "本年": 0, "来年": 1, "翌年": 1, "再来年": 2, "去年": -1, "昨年": -1, "一昨年": -2}
_STEPS = {
    "今": 0,
    "本": 0,
    "当": 0,
    "来": 1,
    "翌": 1,
    "次": 1,
    "再来": 2,
    "翌々": 2,
    "先": -1,
    "前": -1,
    "先々": -2,
}
_NAMED = {
    **dict.fromkeys(["今日", "本日", "きょう", "今朝", "今夜", "今晩", "今夕"], 0),
    **dict.fromkeys(["明日", "あした", "あす", "明朝", "明晩"], 1),
    **dict.fromkeys(["明後日", "あさって"], 2),
    **dict.fromkeys(["明々後日", "明明後日", "しあさって"], 3),
    **dict.fromkeys(["昨日", "きのう", "昨夜", "昨晩"], -1),
    **dict.fromkeys(["一昨日", "おととい", "おとつい"], -2),
    **dict.fromkeys(["一昨々日", "一昨昨日", "さきおととい"], -3),
}
_LOOSE = {
    "この日": 0,
    "その日": 0,
    "当日": 0,
    "同日": 0,
    "翌日": 1,
    "次の日": 1,
    "翌々日": 2,
    "前日": -1,
    "前の日": -1,
    "前々日": -2,
}
_FEASTS = {
    "元日": (1, 1),
    "元旦": (1, 1),
    "大晦日": (12, 31),
    "大みそか": (12, 31),
    "クリスマスイブ": (12, 24),
    "クリスマス": (12, 25),
}
_UNITS = {
    "年": ("months", 12),
    "月": ("months", 1),
    "週": ("days", 7),
    "営業日": ("workdays", 1),
    "日": ("days", 1),
}

STARTS = "".join({word[0] for word in (*_ERAS, *_YEARS, *_STEPS, *_NAMED, *_LOOSE, *_FEASTS)} - set("rhs"))
STARTS += KANJI + WEEKDAYS + "第最西"

NUMBER = rf"(?:\d{{1,2}}|[{KANJI}]{{1,3}})"
_ERA = rf"(?P<era>{'|'.join(_ERAS)}) ?(?P<reign>{NUMBER}|元)"
_YEAR = rf"(?:(?:{_ERA}|(?:西暦)?(?P<year>\d{{4}}|\d\d|[{KANJI}]{{2,7}})) ?年|(?P<years>{'|'.join(_YEARS)}))[の、]? ?"
_STEP = rf"(?P<step>{'|'.join(_STEPS)})"
_WEEKDAY = rf"(?P<weekday>[{WEEKDAYS}])曜日?"
_PART = re.compile(rf"(\d{{1,3}}|[{KANJI}]{{1,4}}) ?(?:[かヶヵカケ箇](月)|(年|週|営業日|日))間?")
PERIOD = rf"(?P<period>(?:{_PART.pattern.replace('(', '(?:').replace('(?:?:', '(?:')}[と、,]?){{1,3}})"
BY = r"で(?![すしはあご]|お?間違|よろ|お願|承|指定|ご指定)"
DURATION = (
    rf" ?(?:間(?!違)|以[内上下]|未満|程|ほど|[くぐ]らい|分|か[かけ]|掛|ごと|毎|おき|[あ当]たり|経|遅|延|後|前(?!後)|{BY}|"
    rf"を?(?:要|超)|も早|でも早|限定|保証|いただ|頂|お待|待|\d{{1,2}}[回個度錠便]|[一二三]回)"
)
"""What follows 3日 when it is a length of time."""
_DURATION = re.compile(DURATION)
_COUNTED = re.compile(
    rf"(?:約|およそ|最[短長大低]で?|通常|あと|残り|平均|丸|まで|[^日)](?:から|より)|後|[\d{KANJI}](?:[~、,・泊-]|から)) ?\Z"
)
_TERM = re.compile(r"(?:期間|期限|日数|目安|納期)[はが:]\Z")
_FROM_EVENT = re.compile(r"(?:から|より|の|後|約|通常|最短|最短で)、?\Z")
_SPAN = re.compile(rf"[\d{KANJI}日] ?(?:[~、,・-]|から) ?\Z")


def moved(day: date, period: str, sign: int) -> date:
    parts = [(whole(count), _UNITS[month or unit]) for count, month, unit in _PART.findall(period)]
    return shift_by(day, parts, sign)


def _era_year(found: re.Match[str]) -> int:
    return _ERAS[found["era"]] + (1 if found["reign"] == "元" else whole(found["reign"]))


def _year(found: re.Match[str], calendar: Calendar) -> int | None:
    if found["era"]:
        return _era_year(found)
    if found["years"] and calendar.today:
        return calendar.today.year + _YEARS[found["years"]]
    return whole(found["year"]) if found["year"] else None


def _month_day(found: re.Match[str], calendar: Calendar) -> DateMention:
    year, month = _year(found, calendar), whole(found["month"])
    if day := found["day"] or found["first"]:
        return calendar.on(year, month, whole(day))
    return DateMention(
        tuple(day_of(each, -1) for each in calendar.on(year, month, 28).days), loose=not found["last"]
    )


def _era_digits(found: re.Match[str], calendar: Calendar) -> DateMention:
    return calendar.on(_era_year(found), int(found["month"]), int(found["day"]))


def _day_of_month(found: re.Match[str], calendar: Calendar) -> DateMention:
    day = whole(found["day"]) if found["day"] else -1
    return DateMention(calendar.in_month(_STEPS[found["step"]], day), loose=day == -1)


def _nth_weekday(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    if found.string.endswith(("毎月", "毎月の"), 0, found.start()):
        return None
    nth = whole(found["nth"]) if found["nth"] else 1 if "最初" in found[0] else -1
    weekday = WEEKDAYS.index(found["weekday"])
    if found["month"]:
        months = calendar.on(None, whole(found["month"]), 28).days
    else:
        months = calendar.relative(lambda today: shift(today, months=_STEPS[found["step"] or "今"]))
    return DateMention(tuple(nth_weekday(month, nth, weekday) for month in months))


def _weekday(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    weekday = WEEKDAYS.index(found["weekday"])
    if found["step"]:
        days = calendar.in_week(_STEPS[found["step"]], weekday)
    elif found["weeks"]:
        days = calendar.in_week(whole(found["weeks"]) * (-1 if found["way"] == "前" else 1), weekday)
    elif found["which"] in ("次", "今度"):
        days = calendar.coming(weekday) + calendar.in_week(1, weekday)
    elif found["which"] in ("前", "この前"):
        days = calendar.past(weekday)
    else:
        days = calendar.around(weekday)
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
    text, start = found.string, found.start()
    if ends_at(_SPAN, text, start, 6):
        return None
    from_event = not found["now"] and ends_at(_FROM_EVENT, text, start, 5) is not None
    loose = from_event or found["way"] == "で" or text.startswith("まで", found.end())
    sign = -1 if found["way"] == "前" else 1
    return DateMention(calendar.relative(lambda today: moved(today, found["period"], sign)), loose=loose)


def _day(found: re.Match[str], calendar: Calendar) -> DateMention | None:
    text, day = found.string, whole(found["day"])
    if not 0 < day <= 31:
        return None
    if not found["sure"] and (
        _DURATION.match(text, found.end()) or ends_at(_COUNTED, text, found.start(), 6)
    ):
        return None
    loose = (
        found[0].endswith("目")
        or text.startswith("前後", found.end())
        or ends_at(_TERM, text, found.start(), 3)
    )
    return DateMention(calendar.on_day(day), loose=bool(loose))


def _habit(found: re.Match[str], calendar: Calendar) -> DateMention:
    return DateMention((), loose=True)


_WORDS = "|".join(sorted([*_NAMED, *_LOOSE, *_FEASTS], key=len, reverse=True))
STARTS += "毎"
FORMS: list[Form] = [
    (
        rf"(?:{_YEAR})?(?P<month>{NUMBER}) ?月の? ?(?:(?P<day>{NUMBER}) ?日|"
        rf"(?P<first>{NUMBER})(?=[~、,・-]{NUMBER}[日、,・])|末(?P<last>日)?)",
        _month_day,
    ),
    (rf"{_ERA}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?![-\d])", _era_digits),
    (
        rf"(?:(?:{_STEP}|(?P<month>{NUMBER}))月の?)?(?:第(?P<nth>[1-5一二三四五])週?|最初|最後|最終)の?{_WEEKDAY}",
        _nth_weekday,
    ),
    (rf"{_STEP}月の? ?(?:(?P<day>{NUMBER})日|末日?)", _day_of_month),
    (rf"(?:今から)?(?P<count>{NUMBER})[個つ](?:先|後)の{_WEEKDAY}", _weekdays_ahead),
    # Opening hours and monthly terms name no one day.
    (
        rf"毎(?:週の?[{WEEKDAYS}]曜|月の?{NUMBER}日)|(?:月曜?日?(?:[~-]|から)[金土]|土曜?日?[・、と]?日)曜",
        _habit,
    ),
    (
        rf"(?:{_STEP}週[の、]? ?|(?P<weeks>{NUMBER})週間?(?P<way>[後前先])の|(?P<which>次|今度|この前|前|この)の?)?{_WEEKDAY}",
        _weekday,
    ),
    (
        rf"(?!あす[かなり]|あすぐ|きょう[だみりと]|この日[程時数]|その日[程時数]|本日[本程])(?<![以事午])(?:{_WORDS})",
        _named,
    ),
    (rf"(?P<now>今から)?(?<![.年月]){PERIOD}(?P<way>後|先|前(?!後)|{BY})", _offset),
    (rf"(?<![a-z#.])(?P<day>{NUMBER}) ?日目?(?=(?P<sure> ?\([{WEEKDAYS}][)曜・]|の?[{WEEKDAYS}]曜)?)", _day),
]
