"""Other libraries behind one signature, for `benchmarks.values --libraries`. Install them first."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import cache, partial
from typing import Any

Reader = Callable[[str, date], list[set[Any]]]
"""A text and its today go in; out come the values found, each as the set of its readings."""


def readers(name: str) -> dict[str, Reader]:
    by_set: dict[str, dict[str, Reader]] = {
        "dates_ja": {"dateparser": partial(_dateparser, "ja"), "ja-timex": _ja_timex},
        "dates_en": {"dateparser": partial(_dateparser, "en")},
        "money_ja": {"price-parser": _price_parser},
    }
    return by_set[name]


def _dateparser(language: str, text: str, today: date) -> list[set[Any]]:
    from dateparser.search import search_dates

    settings = {"RELATIVE_BASE": datetime(today.year, today.month, today.day)}
    return [{moment.date()} for _, moment in search_dates(text, [language], settings) or []]


@cache
def _timex_parser() -> Any:
    from ja_timex import TimexParser

    return TimexParser()


def _ja_timex(text: str, today: date) -> list[set[Any]]:
    import pendulum

    parser = _timex_parser()
    parser.reference = pendulum.datetime(today.year, today.month, today.day, tz="Asia/Tokyo")
    found = []
    for timex in parser.parse(text):
        with suppress(ValueError):  # It raises on days that the reference month lacks.
            if moment := timex.to_datetime():
                found.append({date(moment.year, moment.month, moment.day)})
    return found


def _price_parser(text: str, _: date) -> list[set[Any]]:
    from price_parser import Price

    return [{Price.fromstring(text).amount}]
