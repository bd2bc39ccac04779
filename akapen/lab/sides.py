"""Finds the prompt file or the run that a user's word stands for."""

from __future__ import annotations

from pathlib import Path

from akapen.errors import InputError
from akapen.lab.pairing import Side
from akapen.run import Run


def prompt_file(folder: Path, name: str | Path) -> Path | None:
    """As the shell would find it, or else in the project's folder."""
    return next((path for path in (Path(name), folder / name) if path.is_file()), None)


def named_run(folder: Path, name: str) -> tuple[Run, str]:
    """`RUN`, or `RUN:PROMPT` for one of its prompts."""
    id, _, version = name.partition(":")
    try:
        if not id:
            raise InputError("it names no run")
        run = Run(folder, id)
    except InputError as error:
        raise InputError(f'"{name}" is neither a prompt file nor a run: {error}') from None
    return run, version


def side_of(run: Run, split: str, version: str = "") -> Side:
    if not run.outcome:
        raise InputError(f"run {run.id} ({run.kind}, {run.status}) has no scores to compare")
    if run.has_search:
        choices = {"winner": run.winner.id, "seed": run.seed.id}
    else:
        choices = {each.name: each.candidate for each in run.versions if version or not each.baseline}
    if version not in choices and (version or (len(choices) > 1 and not run.has_search)):
        listed = ", ".join(f"{run.id}:{name}" for name in choices)
        raise InputError(f"name one of the prompts of run {run.id}: {listed}")
    version = version or next(iter(choices))
    side = Side(f"{run.id}:{version}", run, run.candidates()[choices[version]], split)
    if not side.rollouts:
        raise InputError(f"{side.name} has no answers to {split} cases; both sides must be on one split")
    return side
