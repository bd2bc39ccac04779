"""Compare our output contract with stock DSPy's, unoptimized, on the embedded model.

    python -m benchmarks.contract FOLDER...

A folder holds train.jsonl and val.jsonl, with `text` and `label`. Only validation cases are run.
A finished measurement is one row of the results file, and is not run again while its requests stay the same.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, stdev
from typing import Any, Literal

from akapen import contract
from akapen.models.local import LocalModel, open_local

PROMPT = "Classify the customer message."
Row = dict[str, Any]


def stock_turns(text: str, labels: list[str]) -> tuple[str, str]:
    import dspy

    choice: Any = Literal.__getitem__(tuple(labels))
    fields = {"text": (str, dspy.InputField()), "label": (choice, dspy.OutputField())}
    prompt = dspy.JSONAdapter().format(dspy.Signature(fields, PROMPT), [], {"text": text})
    return prompt.system, prompt.messages[0].parts[0].text


def our_turns(text: str, labels: list[str]) -> tuple[str, str]:
    outputs = {"label": {"enum": labels}}
    system = f"{PROMPT}\n\n{contract.instructions(outputs, 'en')}"
    return system, contract.case_message({"text": text}, outputs, "en")


SYSTEMS = {"stock": stock_turns, "ours": our_turns}


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def request(system: str, text: str, labels: list[str]) -> Row:
    turns = zip(("system", "user"), SYSTEMS[system](text, labels), strict=True)
    schema = {
        "type": "object",
        "properties": {"label": {"enum": labels}},
        "required": ["label"],
        "additionalProperties": False,
    }
    return {
        "messages": [{"role": role, "content": content} for role, content in turns],
        "temperature": 0,
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
    }


def measure(model: LocalModel, folder: Path, system: str, results: Path) -> Row:
    labels = sorted({case["label"] for case in read_rows(folder / "train.jsonl")})
    cases = read_rows(folder / "val.jsonl")
    requests = [request(system, case["text"], labels) for case in cases]
    key = hashlib.sha256(json.dumps([model.identity, requests, cases]).encode()).hexdigest()[:16]
    for row in read_rows(results):
        if row["key"] == key:
            return row
    model.load()
    start, cpu_start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(model.concurrency) as pool:
        responses = list(pool.map(model.chat, requests))
    answers = [json.loads(response["choices"][0]["message"]["content"]) for response in responses]
    right = [answer["label"] == case["label"] for answer, case in zip(answers, cases, strict=True)]
    usages = [response["usage"] for response in responses]
    row = {
        "task": folder.name,
        "system": system,
        "model": model.identity,
        "key": key,
        "accuracy": mean(right),
        "seconds_per_case": round((time.perf_counter() - start) / len(cases), 2),
        "cpu_seconds_per_case": round((time.process_time() - cpu_start) / len(cases), 2),
        "prompt_tokens": mean(usage["prompt_tokens"] for usage in usages),
        "cached_tokens": mean(usage["prompt_tokens_details"]["cached_tokens"] for usage in usages),
        "right": "".join(str(int(each)) for each in right),
    }
    with results.open("a", encoding="utf-8") as file:
        print(json.dumps(row), file=file)
    return row


def summary(stock: Row, ours: Row) -> str:
    from scipy.stats import t

    differences = [int(b) - int(a) for a, b in zip(stock["right"], ours["right"], strict=True)]
    gain = mean(differences)
    margin = t.ppf(0.975, len(differences) - 1) * stdev(differences) / len(differences) ** 0.5
    sides = (
        f"{r['system']} {r['accuracy']:.0%} at {r['seconds_per_case']} s per case" for r in (stock, ours)
    )
    return (
        f"{ours['task']}: {', '.join(sides)}; difference {gain * 100:+.0f} points "
        f"(95% interval {(gain - margin) * 100:+.0f} to {(gain + margin) * 100:+.0f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--model", default="local")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results" / "contract.jsonl")
    options = parser.parse_args()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    model = open_local(options.model, Path.cwd())
    for folder in options.folders:
        print(summary(*(measure(model, folder, system, options.results) for system in SYSTEMS)), flush=True)


if __name__ == "__main__":
    main()
