"""How long `akapen rescore` takes on 10,000 recorded answers, with the nine checks of `ec-ja`.

    python benchmarks/rescoring.py [--answers N]

The record is synthetic: the example's validation cases over and over, each copy with its own inquiry and
its own reply of about 120 characters, made from a pattern. The command runs in a fresh process, imports
and printing included, three times; the first also compiles the modules, as the first run after an
install may. Exits with 1 if the target is missed.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import akapen
from akapen.record.store import Store
from akapen.record.writer import RunWriter
from akapen.rollout import Answer, Rollout
from metrics import Marking

TARGET_SECONDS, TRIES = 5, 3


def answer_to(case: dict[str, Any], number: int, draw: random.Random) -> Answer:
    order = case.get("order") or {}
    _, month, day = map(int, (order.get("eta") or "2026-11-03").split("-"))
    wrong = draw.random() < 0.3
    reply = (
        f"お問い合わせありがとうございます(受付番号 R{number})。ご注文 {order.get('order_id', '')} は"
        f"{month}月{day % 27 + 1 if wrong else day}日にお届けの予定で、"
        f"お支払い金額は{(order.get('amount') or 0) + 100 * wrong:,}円です。"
        + draw.choice(
            ["全額を返金いたします。", "返金の可否は担当者が確認します。", "今しばらくお待ちください。"]
        )
        + "ご不明な点がございましたら、お気軽にご連絡ください。"
    )
    category = "その他" if wrong else case["category"]
    return Answer({"category": category, "escalate": case["escalate"], "reply": reply})


def record(folder: Path, count: int) -> None:
    akapen.init(folder, "ec-ja")
    file = folder / "val.jsonl"
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    with file.open("w", encoding="utf-8") as out:
        for number in range(count):
            row = rows[number % len(rows)]
            own = {"id": f"val-{number}", "inquiry": f"{row['inquiry']}(会員番号 {number})"}
            print(json.dumps(row | own, ensure_ascii=False), file=out)
    project, draw = akapen.Project(folder), random.Random(0)
    setting = (project.recorded_settings(), {"split": "val"}, project.fingerprints())
    writer = RunWriter.start(Store(folder, create=True), "eval", *setting)
    writer.add_candidate(project.seed, project.whole(project.seed), (), "seed")
    metric, rollouts = project.metric(), []
    for number, case in enumerate(project.cases("val")):
        blank = Rollout(project.seed.id, "val", case, answer_to(case.fields, number, draw), Marking(None, ()))
        rollouts.append((replace(blank, marking=metric.mark(case.fields, blank.answer.fields)), number))
    writer.add_rollouts(rollouts)
    writer.finish("done", 0)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=10_000)
    count, times = parser.parse_args().answers, []
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder), count)
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        for _ in range(TRIES):
            cpu, wall = cpu_of_children(), time.monotonic()
            command = [sys.executable, "-m", "akapen", "rescore", folder, "--json"]
            result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=env).stdout)
            times.append(cpu_of_children() - cpu)
            scored = result["cases"] - result["unscored"]
            print(
                f"{scored:,} answers: {times[-1]:.2f} s of CPU, {time.monotonic() - wall:.2f} s on the clock"
            )
            if scored != count:
                return 1
    median = statistics.median(times)
    print(f"median {median:.2f} s of CPU; the target for 10,000 is {TARGET_SECONDS} s")
    return int(median > TARGET_SECONDS * max(1, count / 10_000))


if __name__ == "__main__":
    sys.exit(main())
