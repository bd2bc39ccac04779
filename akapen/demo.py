"""The shop's bot on the embedded model, small enough to watch."""

from __future__ import annotations

import sys
from pathlib import Path

from akapen.optimizing import optimize
from akapen.project import Project
from akapen.run import Run
from akapen.settings_file import NAME
from akapen.templates import init

FOLDER = "akapen-demo"
SIZES = {"val": 16, "test": 30}
ROLLOUTS = 72


def run_demo(folder: str | Path = FOLDER, *, seed: int = 0, progress: bool = True) -> Run:
    """Makes `ec-en` in `folder`, unless it is there, and optimizes it on a sample of its cases."""
    if not (Path(folder) / NAME).exists():
        init(folder, "ec-en")
    whole = Project(folder)
    if progress:
        sampled = ((split, cases) for split, cases in whole.splits.items() if split in SIZES)
        sizes = " and ".join(f"{SIZES[split]} of {len(cases)} {split} cases" for split, cases in sampled)
        print(f"To be quick, the demo uses a sample of {folder}: {sizes}.", file=sys.stderr)
    return optimize(whole.sample(seed=seed, **SIZES), max_rollouts=ROLLOUTS, seed=seed, progress=progress)
