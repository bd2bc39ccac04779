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
SIZES = {"train": 16, "val": 16, "test": 30}
ROLLOUTS = 100


def run_demo(folder: str | Path = FOLDER, *, seed: int = 0, progress: bool = True) -> Run:
    """Makes `ec-en` in `folder`, unless it is there, and optimizes it on a sample of its cases."""
    if not (Path(folder) / NAME).exists():
        init(folder, "ec-en")
    whole = Project(folder)
    if progress:
        sizes = ", ".join(f"{size} of {len(whole.splits[split])} {split}" for split, size in SIZES.items())  # type: ignore[index]
        print(f"To be quick, the demo uses a sample of the cases in {folder}: {sizes}.", file=sys.stderr)
    return optimize(whole.sample(seed=seed, **SIZES), max_rollouts=ROLLOUTS, seed=seed, progress=progress)
