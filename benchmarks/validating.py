"""How long `akapen validate` takes on 100,000 cases, and in how much memory.

    python -m benchmarks.validating [--cases N] [--formats jsonl csv xlsx]

The cases are the synthetic ones of loading.py. The whole command is measured, start-up included.
Exits with 1 if a target is missed.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
from pathlib import Path

from akapen.cases import SPLITS
from benchmarks.loading import LABELS, in_fresh_process, misses_target, parse_options, written_cases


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
    options, missed = parse_options(__doc__), False
    print("format language  CPU s  peak MB")
    for folder, suffix, language in written_cases(options):
        seconds, peak = in_fresh_process(measure, folder, suffix, options.cases)
        missed |= misses_target(f"{suffix:6} {language:8} {seconds:6.1f} {peak:8.0f}", seconds, peak)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
