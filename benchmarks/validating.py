"""How long `akapen validate` takes on 100,000 cases, and in how much memory.

    python -m benchmarks.validating [--cases N] [--formats jsonl csv xlsx]

The cases are the synthetic ones of loading.py. The whole command is measured, start-up included.
Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from akapen.cases import SPLITS
from benchmarks.loading import LABELS, LETTERS, TARGET_MB, TARGET_SECONDS, in_fresh_process, write_cases


def measure(folder: Path, suffix: str, cases: int) -> tuple[float, float]:
    settings = {
        "data": {split: f"{split}.{suffix}" for split in SPLITS},
        "inputs": ["text", "order"],
        "outputs": {"label": {"enum": LABELS}},
        "checks": [{"type": "equals"}],
    }
    (folder / "akapen.yaml").write_text(json.dumps(settings))
    (folder / "prompt.md").write_text("Classify the message.")
    command = [sys.executable, "-m", "akapen", "validate", str(folder), "--json"]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if sum(found["cases"].values()) != cases:
        raise RuntimeError(f"read {found['cases']} of {cases} cases")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", default=["jsonl", "csv", "xlsx"])
    options = parser.parse_args()
    missed = False
    print("format language  CPU s  peak MB")
    for suffix in options.formats:
        for language in LETTERS:
            with tempfile.TemporaryDirectory() as folder:
                in_fresh_process(write_cases, Path(folder), options.cases, language, suffix)
                seconds, peak = in_fresh_process(measure, Path(folder), suffix, options.cases)
            over = seconds > TARGET_SECONDS or peak > TARGET_MB
            missed |= over
            print(
                f"{suffix:6} {language:8} {seconds:6.1f} {peak:8.0f}" + "  target missed" * over, flush=True
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
