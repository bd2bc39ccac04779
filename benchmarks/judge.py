"""How well a model judges whether a response is supported by its source, against people's labels.

    python -m benchmarks.judge FOLDER --work SCRATCH [--model NAME] [--api-base URL]

FOLDER holds `test.jsonl`, with `source`, `response` and `label`: rows of the BEGIN data set
(Dziri et al. 2022, CC BY 4.0).
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import akapen

# The data set's definition of "fully attributable", put as a criterion. It was not tuned on the rows.
CRITERION = "All that the answer says is supported by the source. It adds no opinion or personal remark."


def measure(
    folder: Path, work: Path, model: dict[str, Any], repeats: int, repeat_cases: int
) -> dict[str, Any]:
    """The project in `work` keeps its record, so a second run pays only for what the first did not finish."""
    settings = {
        "data": {},
        "inputs": ["source"],
        "outputs": {"response": {"type": "string"}},
        "checks": [{"type": "judge", "name": "attributable", "criterion": CRITERION}],
        "models": {"judge": model},
    }
    text, file = json.dumps(settings, indent=2) + "\n", work / "akapen.yaml"
    if file.exists() and CRITERION not in file.read_text("utf-8"):
        raise akapen.InputError(f"{work} holds another project; give an empty folder")
    work.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    if not (work / "prompt.md").exists():
        (work / "prompt.md").write_text("Reply from the source alone.\n", "utf-8")
    labels = folder / "test.jsonl"
    result = akapen.calibrate(work, labels=labels, repeats=repeats, repeat_cases=repeat_cases).summary()
    del result["belongs_to"]
    return result | {"criterion": CRITERION, "disagreements": len(result["disagreements"])}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a scratch folder, kept for resuming")
    parser.add_argument("--model", default="local")
    parser.add_argument("--api-base")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--repeat-cases", type=int, default=16)
    args = parser.parse_args(argv)
    model = {"name": args.model, "api_base": args.api_base}
    try:
        print(json.dumps(measure(args.folder, args.work, model, args.repeats, args.repeat_cases), indent=2))
    except akapen.AkapenError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
