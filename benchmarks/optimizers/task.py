"""A task: a project in the work folder, on fixed samples of its validation and test cases."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from akapen.cases import SPLITS, load_cases
from akapen.errors import InputError
from akapen.project import Project
from akapen.settings_file import NAME

PROMPT = "Classify the customer message.\n"
MAX_DEMOS = 16


def open_task(folder: Path, work: Path, model: dict[str, Any], *, val: int, test: int) -> Project:
    """`folder` is only read. `model` both answers and reflects."""
    source = folder.resolve()
    home = work.resolve() / source.name
    if home == source or source in home.parents:
        raise InputError(f"the work folder {work} would write into {folder}; choose another with --work")
    if (source / NAME).is_file():
        shutil.copytree(source, home, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    else:
        _write_classifier(source, home)
    judge = Project(home).settings.models.judge
    project = Project(home, max_demos=MAX_DEMOS, models={"task": model, "judge": judge})
    if len(project.prompts) > 1:
        raise InputError(f"{folder} has several prompts; this benchmark takes projects with one")
    for split in SPLITS:
        project.cases(split)
    return project.sample(val=val, test=test)


def _write_classifier(source: Path, home: Path) -> None:
    files = {split: source / f"{split}.jsonl" for split in SPLITS}
    for path in files.values():
        if not path.is_file():
            raise InputError(f"{source} has neither {NAME} nor {path.name}")
    labels = set()
    for path in files.values():
        for case in load_cases(path, inputs=["text"], outputs={}, known=["label"]):
            if case.fields.get("label") in (None, ""):
                raise InputError(f"{case.source}: it has no label")
            labels.add(case.fields["label"])
    settings = {
        "data": {split: path.name for split, path in files.items()},
        "inputs": ["text"],
        "outputs": {"label": {"enum": sorted(labels, key=str)}},
        "checks": [{"type": "equals", "field": "label"}],
    }
    home.mkdir(parents=True, exist_ok=True)
    for path in files.values():
        shutil.copyfile(path, home / path.name)
    (home / "prompt.md").write_text(PROMPT, encoding="utf-8")
    (home / NAME).write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
