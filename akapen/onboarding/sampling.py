"""Draws a sample for a person to read, as when clearing cases for use in the cloud."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from akapen.cases import Case, Split, read_table, stratified_sample
from akapen.cases.names import MISSING, fold, lookup, show
from akapen.errors import InputError
from akapen.onboarding.case_files import require_new, write_new
from akapen.onboarding.columns import Column
from akapen.project import Project, as_project
from akapen.request import as_text


@dataclass(frozen=True)
class Sample:
    output: Path
    cases: int
    population: int
    by: list[str]
    strata: dict[str, int]


def sample_data(
    project: Project | str | Path = ".",
    *,
    output: str | Path,
    size: int = 100,
    table: str | Path | None = None,
    split: Split | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    encoding: str | None = None,
) -> Sample:
    """From the project's cases or, with no need of a project, from `table`. `by` defaults to the labels."""
    require_new(Path(output))
    if size < 1:
        raise InputError(f"the size of a sample must be 1 or more, not {size}")
    if table:
        if split:
            raise InputError("a table has no splits; give either --from or --split")
        cases = [Case(str(at), row) for at, row in enumerate(read_table(table, encoding))]
    else:
        project = as_project(project)
        cases = project.cases(split) if split else [c for each in project.splits.values() for c in each]
        by = by or project.label_fields
    if not cases:
        raise InputError("there are no cases to sample")
    names = list(dict.fromkeys(name for case in cases for name in case.fields))
    if table and not by:
        columns = (Column.of(name, cases) for name in names)
        by = [column.name for column in columns if column.named_label and column.kind == "label"]
    spelled = {fold(name): name for name in names}
    by = [name if name in names else spelled.get(fold(name), name) for name in by]
    for name in by:
        if not Column.of(name, cases).values:
            raise InputError(f"--by names {show(name)}, which no case has; they have {', '.join(names[:30])}")
    drawn = stratified_sample(cases, size, by, seed)
    write_new(Path(output), drawn)
    values = ([lookup(case.fields, name) for name in by] for case in drawn if by)
    strata = Counter(" / ".join("" if v is MISSING else as_text(v) for v in each) for each in values)
    return Sample(Path(output), len(drawn), len(cases), list(by), dict(strata.most_common()))
