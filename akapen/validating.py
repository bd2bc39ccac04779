"""Looks a project over without calling a model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from akapen.bots import load_bot
from akapen.cases import audit
from akapen.errors import InputError
from akapen.project import Project, as_project
from akapen.request import FREE_TEXT
from akapen.running import endpoints
from metrics.probe import probe


@dataclass(frozen=True)
class Validation:
    cases: dict[str, int]
    facts: list[str]
    warnings: list[str]


def validate(project: Project | str | Path = ".") -> Validation:
    """Raises InputError for whatever would stop a run; the rest comes back as warnings."""
    project = as_project(project)
    settings, splits = project.settings, project.splits
    load_bot(project)
    metric = project.metric()
    warnings = audit(splits, settings.inputs, project.label_fields)
    cases = [case.fields for each in splits.values() for case in each]
    outputs = settings.outputs or {FREE_TEXT: {"type": "string"}}
    warnings += [finding.message for finding in probe(metric, cases, settings.inputs, outputs)]
    try:
        endpoints(project, ["task"])
    except InputError as error:
        warnings.append(str(error))
    facts = [
        f"{project.prompt_files[part]}: {len(prompt.editable):,} editable characters of at most "
        f"{project.max_chars(part):,}; "
        f"locked: {', '.join(s.title for s in prompt.locked_sections) or 'nothing'}"
        for part, prompt in project.prompts.items()
    ]
    facts.append("checks: " + ", ".join(check.label for check in metric.checks))
    return Validation({split: len(cases) for split, cases in splits.items()}, facts, warnings)
