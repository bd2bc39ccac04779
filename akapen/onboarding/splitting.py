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
    old = {split: [] for split in SPLITS} | as_it_stands(project).splits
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
            comparable(a.fields) != comparable(b.fields)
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
    """A row without an id is known by its inputs, so that a corrected label replaces the old one."""
    ids = {case.id for case in new}
    unmatched: defaultdict[Hashable, list[str]] = defaultdict(list)
    for case in itertools.chain(*old.values()):
        if case.id in ids:
            ids.remove(case.id)
        elif "id" not in case.fields:
            unmatched[content(case, inputs)].append(case.id)

    def known(case: Case) -> Case:
        is_own = case.id in ids and not case.fields.keys() & {"id", WRITTEN_BY}
        twins = unmatched.get(content(case, inputs)) if is_own else None
        return replace(case, id=twins.pop(0)) if twins else case

    return list(map(known, new))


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
