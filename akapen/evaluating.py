"""Scores a prompt on one split."""

from __future__ import annotations

from pathlib import Path

from akapen.candidate import Candidate
from akapen.cases import Split
from akapen.errors import InputError, RunError
from akapen.progress import Progress
from akapen.project import Project, as_project
from akapen.run import Run
from akapen.running import running


def evaluate(
    project: Project | str | Path = ".",
    *,
    prompt: str | Path | None = None,
    split: Split = "val",
    concurrency: int | None = None,
    fresh: bool = False,
    progress: bool = True,
) -> Run:
    """`prompt` is a file in place of the project's. With `fresh`, no earlier run's answers are reused."""
    project = as_project(project)
    cases, candidate, prompts = project.cases(split), project.seed, None
    if prompt:
        if len(project.prompts) > 1:
            raise InputError("this bot has several prompts, so one file cannot stand for them")
        [part] = project.prompts
        other = project.read_prompt(Path(prompt) if Path(prompt).exists() else project.folder / prompt)
        candidate, prompts = Candidate({part: other.editable}), {part: other.text}
    options = {"split": split, "prompt": prompt and Path(prompt).name, "fresh": fresh}
    with (
        running(project, "eval", options, concurrency=concurrency) as runner,
        Progress(runner, shown=progress) as bar,
    ):
        runner.gateway.fresh = fresh
        runner.add(candidate, "seed", prompts=prompts)
        bar.stage(split, len(cases))
        rollouts = runner.rollouts(candidate, cases)
        if all(each.score is None for each in rollouts):
            raise RunError(f"no case could be scored: {rollouts[0].note}")
    return Run(project.folder, runner.writer.run)
