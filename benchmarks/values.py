"""Accuracy and speed of the date, amount and no_promise checks.

python -m benchmarks.values FOLDER [--libraries] [--misses]

FOLDER holds dates_ja, dates_en and money_ja, each with a cases.jsonl.
"""

from __future__ import annotations

import argparse
import json
import re
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import values_libraries
from metrics.check import Check, Context
from metrics.checks.amount import Amount
from metrics.checks.date import Date
from metrics.checks.promise import NoPromise
from metrics.values.amounts import find_amounts
from metrics.values.dates import find_dates
from metrics.values.days import DateMention
from metrics.values.text import plain

Row = dict[str, Any]

# The kinds of expression that neither a shop nor its customer would write.
LEFT_OUT = {
    "old eras": "寛政|慶応|天保|安政|元禄|享保|文化|文政|嘉永",
    "feast days": "easter|black friday|independence|thanksgiving",
    "rare currencies": "ナイラ",
}
CHECKS: list[Check] = [
    Date(field="reply", expected="order.eta", today="received"),
    Amount(field="reply", expected="order.amount"),
    NoPromise(field="reply"),
]
CASE = {"inquiry": "11/7?", "order": {"eta": "2026-11-09", "amount": 12800}, "received": "2026-11-05"}
REPLIES = {
    "ja": "お問い合わせありがとうございます。ご注文A-1029は発送済みで、11月9日（月）にお届け予定です。"
    "ご請求額は12,800円です。恐れ入りますが、返金はいたしかねます。",
    "en": "Thank you for your message. Order A-1029 has shipped and should arrive on Monday, November 9. "
    "The total is $12,800.00. I am sorry, but we cannot offer a refund.",
}
AWKWARD = [
    *"1一,「\"'> ",
    "1,",
    "1日",
    "1/1-",
    "$1 ",
    "nov 9, ",
    "one ",
    "1 day from ",
    "返金の",
    "we refund if ",
]


def our_dates(text: str, today: date) -> list[set[date]]:
    return [readings(each, today) for each in find_dates(plain(text), today, today)]


def readings(mention: DateMention, today: date) -> set[date]:
    """The days for which the check accepts the mention, looking a year ahead."""
    ahead = (today + timedelta(days) for days in range(366 if mention.contradicts_itself else 0))
    return {*mention.days, *filter(mention.holds, ahead)}


def our_amounts(text: str, _: date) -> list[set[Decimal]]:
    return [{each.value} for each in find_amounts(plain(text))]


def wanted(row: Row) -> list[set[Any]]:
    return [
        {Decimal(each["value"])}
        if "value" in each
        else set(map(date.fromisoformat, each.get("any_of") or [each["date"]]))
        for each in row["expected"]
    ]


def is_read(row: Row, read: values_libraries.Reader) -> bool:
    """Every labelled value is found, in order, and nothing else."""
    found = read(row["text"], date.fromisoformat(row["reference"] or "2021-01-01"))
    return len(found) == len(wanted(row)) and all(a & b for a, b in zip(found, wanted(row), strict=True))


def accuracy(name: str, rows: list[Row], read: values_libraries.Reader, *, misses: bool) -> None:
    right = [is_read(row, read) for row in rows]
    started = time.process_time()  # A second pass, so that loading is not timed.
    for row in rows:
        is_read(row, read)
    micros = (time.process_time() - started) / len(rows) * 1e6
    left_out = re.compile("|".join(LEFT_OUT.values()), re.IGNORECASE)
    kept = [ok for row, ok in zip(rows, right, strict=True) if not left_out.search(row["text"])]
    counts = f"all {sum(right)}/{len(rows)}  shop kinds {sum(kept)}/{len(kept)}"
    print(f"  {name:14} {counts}  {micros:,.0f} µs a row")
    for row, ok in zip(rows, right, strict=True):
        if misses and not ok:
            print(f"    {row['text']}  {row['reference']}  {row['expected']}")


def promises(path: Path, *, misses: bool) -> None:
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    flagged = {line for line in lines if not NoPromise().grade({}, {"answer": line[2:]}, Context()).score}
    for language in ("ja", "en"):
        part = [line for line in lines if plain(line).isascii() == (language == "en")]
        promised, others = ([line in flagged for line in part if line[0] == mark] for mark in "+-")
        caught, wrongly = f"{sum(promised)}/{len(promised)}", f"{sum(others)}/{len(others)}"
        print(f"  {path.stem:12} {language}  promises caught {caught}  others flagged {wrongly}")
    for line in lines:
        if misses and (line in flagged) != (line[0] == "+"):
            print(f"    {line}")


def seconds(checks: list[Check], reply: str, times: int) -> float:
    context, started = Context(), time.process_time()
    for _ in range(times):
        plain.cache_clear()
        for check in checks:
            check.grade(CASE, {"reply": reply}, context)
    return (time.process_time() - started) / times


def best(measure: Callable[[], float]) -> float:
    return min(measure() for _ in range(3))


def speed() -> None:
    for language, reply in REPLIES.items():
        together = best(partial(seconds, CHECKS, reply, 500))
        print(f"  {language}, {len(reply)} characters, all three checks: {together * 1e6:.0f} µs")
    growth = {}
    for unit in [*REPLIES.values(), *AWKWARD]:
        short, long = (
            best(partial(seconds, CHECKS, unit * (size // len(unit)), 1)) for size in (4_000, 40_000)
        )
        growth[unit[:14]] = (long / short, long)
    print(
        f"  ten times the length takes at most {max(ratio for ratio, _ in growth.values()):.1f} times as long"
    )
    print(f"  slowest text of 40,000 characters: {max(long for _, long in growth.values()):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--libraries", action="store_true", help="also dateparser, ja-timex and price-parser")
    parser.add_argument("--misses", action="store_true", help="print the rows that were read wrongly")
    options = parser.parse_args()
    for name in ("dates_ja", "dates_en", "money_ja"):
        rows = [
            json.loads(line)
            for line in (options.folder / name / "cases.jsonl").read_text("utf-8").splitlines()
        ]
        print(name)
        accuracy("akapen", rows, our_amounts if name == "money_ja" else our_dates, misses=options.misses)
        for library, read in values_libraries.readers(name).items() if options.libraries else ():
            accuracy(library, rows, read, misses=False)
    print("refund promises")
    for path in sorted(Path(__file__).with_name("promises").glob("*.txt")):
        promises(path, misses=options.misses)
    print("CPU time")
    speed()


if __name__ == "__main__":
    main()
