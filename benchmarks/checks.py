"""Speed of the mechanical checks of ec-ja, and how it grows with an answer's length.

    python -m benchmarks.checks

The replies are filled in from templates, half of them wrong, and no two are alike. Time is CPU time.
"""

from __future__ import annotations

import datetime
import json
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from ruamel.yaml import YAML

from metrics import Check, Fields, Metric, build_check

PROJECT = Path(__file__).parents[1] / "data" / "ec-ja"
TARGET = 5000
ANSWERS = 5000
ROUNDS = 5
LENGTHS = (1_000, 10_000, 100_000)
OPENINGS = ("お問い合わせありがとうございます。", "いつもことり商店をご利用いただき、ありがとうございます。")
REMARKS = (
    "ご不便をおかけして申し訳ございません。",
    "未使用の商品はお届けから14日以内であれば返品を承ります。",
    "恐れ入りますが、現時点では返金はいたしかねます。",
    "担当者が確認のうえ、2営業日以内にご連絡いたします。",
    "ご不明な点がございましたら、お気軽にお知らせください。",
)

Pair = tuple[Fields, Fields]


def load_checks() -> list[Check]:
    project = YAML(typ="safe").load(PROJECT / "akapen.yaml")
    schema = {"type": "object", "properties": project["outputs"], "required": list(project["outputs"])}
    filled = [{"schema": schema, **item} if item["type"] == "schema" else item for item in project["checks"]]
    return [check for check in map(build_check, filled) if not check.needs_judge]


def load_cases() -> list[dict[str, Any]]:
    texts = [path.read_text(encoding="utf-8") for path in sorted(PROJECT.glob("*.jsonl"))]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def make_answer(case: Fields, number: int, rng: random.Random) -> dict[str, Any]:
    wrong, order = rng.random() < 0.5, case["order"] or {}
    parts = [rng.choice(OPENINGS)]
    if order.get("order_id") and not (wrong and rng.random() < 0.5):
        parts.append(f"ご注文{order['order_id']}について確認いたしました。")
    if order.get("eta"):
        day = datetime.date.fromisoformat(order["eta"]) + datetime.timedelta(days=wrong)
        parts.append(f"お届けは{day.month}月{day.day}日の予定です。")
    if order.get("amount"):
        parts.append(f"お支払い金額は{order['amount'] + 100 * wrong:,}円です。")
    parts += rng.sample(REMARKS, 2)
    if wrong and rng.random() < 0.2:
        parts.append("代金はすべてお返しします。")
    parts.append(f"受付番号はQ-{number}です。")
    category = "その他" if wrong else case["category"]
    return {"category": category, "escalate": case["escalate"], "reply": "".join(parts)}


def seconds_each(metric: Metric, pairs: Sequence[Pair]) -> float:
    start = time.process_time()
    scores = [metric.mark(case, answer).score for case, answer in pairs]
    seconds = time.process_time() - start
    if None in scores:
        sys.exit("an answer was unscored, so the time would mean nothing")
    return seconds / len(pairs)


def main() -> None:
    checks, cases, rng = load_checks(), load_cases(), random.Random(0)
    metric = Metric(checks, "ja")
    chosen = rng.choices(cases, k=ANSWERS)
    pairs = [(case, make_answer(case, number, rng)) for number, case in enumerate(chosen)]
    seconds_each(metric, pairs[:200])  # Patterns compile on first use.
    rate = 1 / median(seconds_each(metric, pairs) for _ in range(ROUNDS))
    length = fmean(len(answer["reply"]) for _, answer in pairs)
    print(f"{rate:,.0f} answers a second (target {TARGET:,}), with replies of {length:.0f} characters")

    print(f"\n{'microseconds':24}{'an answer':>12}" + "".join(f"{f'a char at {n:,}':>20}" for n in LENGTHS))
    for check in metric.checks:
        alone = Metric([check], "ja")
        case, answer = next(pair for pair in pairs if alone.mark(*pair).marks[0].score == 1)
        row = f"{check.label:24}{seconds_each(alone, pairs) * 1e6:12.1f}"
        for size in LENGTHS:
            text = answer["reply"] * (size // len(answer["reply"]))
            long = [(case, {**answer, "reply": text + "。" * n}) for n in range(3 * LENGTHS[-1] // size)]
            row += f"{seconds_each(alone, long) / len(text) * 1e6:20.3f}"
        print(row)


if __name__ == "__main__":
    main()
