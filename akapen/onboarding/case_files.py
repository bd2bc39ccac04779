"""What the data commands share."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

from akapen.cases import Case, write_table
from akapen.errors import InputError
from akapen.project import Project

WRITTEN_BY = "written_by"
"""The field that names the model which wrote and labelled a case."""


def as_it_stands(project: Project) -> Project:
    """The project without the data files that it names but does not have yet."""
    data = project.settings.data
    absent = {split: None for split, name in data if name and not (project.folder / name).exists()}
    return _changed(project, data=data.model_copy(update=absent))


def read_cases(project: Project, path: Path, encoding: str | None) -> list[Case]:
    """Any table, read and checked as the project's own files are."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return _changed(project, encoding=encoding).load_split("train", str(path.resolve()))


def require_new(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists; move it, or name another file with --output")
    if path.suffix.lower() not in (".jsonl", ".json", ".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: the name must end in .jsonl, .json, .csv, .tsv or .xlsx")


def write_new(path: Path, cases: list[Case]) -> None:
    require_new(path)
    write_table(path, (case.fields for case in cases))


def _changed(project: Project, **settings: Any) -> Project:
    other = copy.copy(project)
    other.settings = project.settings.model_copy(update=settings)
    vars(other).pop("splits", None)
    return other
