"""Prompt files as candidates that can be scored side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from akapen.candidate import Candidate
from akapen.errors import InputError
from akapen.lab.sides import prompt_file
from akapen.project import Project
from akapen.prompt import Prompt, title_key


@dataclass(frozen=True)
class Entrant:
    name: str
    candidate: Candidate
    prompts: dict[str, str]
    notes: Sequence[str] = ()


def entrants(project: Project, files: Sequence[str | Path | None]) -> list[Entrant]:
    """None stands for the project's own prompt. A file is sent as written, with the project's demos."""
    paths = [None if name is None else _find(project, name) for name in files]
    own = Entrant(", ".join(project.prompt_files.values()), project.seed, project.whole(project.seed))
    names = [path.name if path else own.name for path in paths]
    found: list[Entrant] = []
    for path, name in zip(paths, names, strict=True):
        if path is None:
            found.append(own)
            continue
        [(part, seed)] = project.prompts.items()
        name = str(path) if names.count(name) > 1 else name
        prompt = project.read_prompt(path)
        candidate, prompts = project.seed.with_text(part, prompt.editable), {part: prompt.text}
        # A candidate's id covers editable text only, and these files may differ in the rest.
        while any(each.candidate == candidate and each.prompts != prompts for each in (own, *found)):
            candidate = candidate.with_text(part, candidate.texts[part] + "\n")
        found.append(Entrant(name, candidate, prompts, _lock_notes(name, seed, prompt)))
    return found


def _find(project: Project, name: str | Path) -> Path:
    if len(project.prompts) > 1:
        raise InputError("this bot has several prompts, so one file cannot stand for them")
    if path := prompt_file(project.folder, name):
        return path
    raise InputError(f'there is no prompt file "{name}", here or in {project.folder}')


def _lock_notes(name: str, seed: Prompt, other: Prompt) -> list[str]:
    ours, theirs = ([each.text.strip() for each in prompt.locked_sections] for prompt in (seed, other))
    titles = {title_key(each.title) for each in other.locked_sections}
    faults = [
        f'{"alters" if title_key(each.title) in titles else "lacks"} "{each.title}"'
        for each in seed.locked_sections
        if each.text.strip() not in theirs
    ]
    if ours == theirs:
        return []
    how = ", ".join(faults) or "adds to it or reorders it"
    return [f"{name} does not keep the project's locked text: it {how}. It was scored as written."]
