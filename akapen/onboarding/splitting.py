"""Deals new cases into a project's splits."""

from __future__ import annotations

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from akapen.cases import SPLITS, Case, Split, audit, split_cases, write_table
from akapen.cases.content import comparable, content
from akapen.errors import InputError
from akapen.files import read_bytes, write_atomic
from akapen.onboarding.case_files import WRITTEN_BY, as_it_stands, read_cases
from akapen.project import Project, as_project


@dataclass(frozen=True)
class Dealt:
    cases: dict[str, int]
    added: dict[str, int]
    updated: dict[str, int]
    backups: list[str]
    warnings: list[str]


def split_data(
    project: Project | str | Path,
    table: str | Path,
    *,
    shares: Mapping[Split, float] | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> Dealt:
    """Old cases stay in their split. A file that changes is first copied to `NAME.bak`."""
    project = as_project(project)
    names, inputs = project.settings.data.model_dump(), project.settings.inputs
    if not all(names[split] for split in SPLITS):
        example = "data: {train: train.jsonl, val: val.jsonl, test: test.jsonl}"
        raise project.file.error(f"name a file for each split, as in `{example}`", "data")
    present = as_it_stands(project).splits
    old = {split: present.get(split, []) for split in SPLITS}
    new = _recognized(read_cases(project, Path(table), encoding), old, inputs)
    if not new:
        raise InputError(f"{Path(table).name} line 1: it holds no cases")
    warnings, splits = [], old
    written = [case for case in new if WRITTEN_BY in case.fields]
    if written and shares is None and any(WRITTEN_BY not in case.fields for case in old["test"]):
        new = [case for case in new if WRITTEN_BY not in case.fields]
        warnings.append("model-written cases go to train, so that real ones decide; --shares overrules this")
    else:
        written = []
    for cases, wanted in ((new, shares), (written, {SPLITS[0]: 1.0})):
        if cases:
            splits = split_cases(
                cases, inputs=inputs, by=project.label_fields, shares=wanted, seed=seed, existing=splits
            )
    added = {split: len(splits[split]) - len(old[split]) for split in SPLITS}
    updated = {
        split: sum(
            a.fields != b.fields and comparable(a.fields) != comparable(b.fields)
            for a, b in zip(old[split], splits[split], strict=False)
        )
        for split in SPLITS
    }
    changed = {
        project.folder / names[split]: _file(project, names[split], splits[split])
        for split in SPLITS
        if added[split] or updated[split] or not (project.folder / names[split]).exists()
    }
    backups = [_back_up(path) for path in changed if path.exists()]
    for path, data in changed.items():
        write_atomic(path, data)
    return Dealt(
        {split: len(splits[split]) for split in SPLITS},
        dict(added.items()),
        dict(updated.items()),
        backups,
        warnings + audit(splits, inputs, project.label_fields),
    )


def _recognized(new: list[Case], old: Mapping[Split, list[Case]], inputs: Sequence[str]) -> list[Case]:
    """Rows that the project already has get their old ids, and keep fields that the table has no column for.

    A row without an id is known by its inputs, so that a corrected label replaces the old one.
    """

    def identity(case: Case) -> Hashable:
        return case.fields.get("id"), content(case, inputs)

    twins: defaultdict[Hashable, list[Case]] = defaultdict(list)
    for case in itertools.chain(*old.values()):
        twins[identity(case)].append(case)
    columns = {name for case in new for name in case.fields}
    # Unchanged rows claim their twins first.
    cases = list(new)
    for exactly in (True, False):
        for at, case in enumerate(new):
            found = twins.get(identity(case), []) if cases[at] is case else []
            if twin := next((each for each in found if each.id == case.id or not exactly), None):
                found.remove(twin)
                kept = {name: value for name, value in twin.fields.items() if name not in columns}
                cases[at] = replace(case, id=twin.id, fields=case.fields | kept)
    return cases


def _file(project: Project, name: str, cases: Sequence[Case]) -> bytes:
    """In the format and encoding of the project, and read back to be sure that no case has changed."""
    encoding, inputs = project.settings.encoding, project.settings.inputs
    advice = "nothing was changed. Keep the project's cases as .jsonl in UTF-8"
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, Path(name).name)
        write_table(draft, (case.fields for case in cases))
        if encoding and draft.suffix.lower() != ".xlsx":
            try:
                draft.write_bytes(draft.read_bytes().decode("utf-8-sig").encode(encoding))
            except UnicodeEncodeError as error:
                letter = error.object[error.start]
                raise InputError(f'{name}: {encoding} has no "{letter}"; {advice}') from None
        for case, back in itertools.zip_longest(cases, read_cases(project, draft, encoding) if cases else ()):
            if not (case and back) or content(case, inputs) != content(back, inputs):
                raise InputError(f"{(case or back).source}: {name} cannot hold this case as it is; {advice}")
        return draft.read_bytes()


def _back_up(path: Path) -> str:
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
    backup = next(name for name in names if not name.exists())
    backup.touch(mode=path.stat().st_mode)
    write_atomic(backup, read_bytes(path))
    return str(backup)
