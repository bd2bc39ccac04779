"""Has the reflection model write cases."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from akapen.candidate import digest
from akapen.cases import Case
from akapen.errors import CallFailed, Halt, InputError, Malformed, RunError
from akapen.models.budget import Caps
from akapen.onboarding.case_files import WRITTEN_BY, as_it_stands, require_new, write_new
from akapen.onboarding.commission import HARD, ORDINARY, Commission
from akapen.project import Project, as_project
from akapen.runner import Runner
from akapen.running import running
from akapen.words import bounds, counted

TAG = "model-written"
MOST_CASES = 5000
TRIES = 3
"""The calls allowed, as a multiple of those that would do if every case were kept."""
_CALLS_A_ROUND = 8


@dataclass(frozen=True)
class Generated:
    run: str
    output: Path
    cases: int
    asked: int
    kinds: dict[str, int]
    dropped: dict[str, int]
    """How many cases were `duplicate` or `invalid`, and how many replies `unreadable` or `failed`."""
    stopped_by: str | None
    tokens: int
    cost: float | None


def generate_data(
    project: Project | str | Path = ".",
    *,
    count: int = 20,
    output: str | Path | None = None,
    hard: Sequence[str] = (),
    about: str = "",
    seed: int = 0,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    max_minutes: float | None = None,
    concurrency: int | None = None,
    progress: bool = True,
) -> Generated:
    """Writes a new file, by default `generated.jsonl` in the project. `hard` names kinds, or is `["all"]`."""
    project = as_it_stands(as_project(project))
    path = Path(output) if output else project.folder / "generated.jsonl"
    require_new(path)
    if not 1 <= count <= MOST_CASES:
        raise InputError(f"count must be from 1 to {MOST_CASES:,}, not {count}")
    kinds = list(HARD if "all" in hard else dict.fromkeys(hard)) or [ORDINARY]
    if unknown := [kind for kind in hard if kind not in (*HARD, "all")]:
        raise InputError(f'unknown kind of hard case "{unknown[0]}"; choose from {", ".join(HARD)} or all')
    wanted = Counter(kinds[at % len(kinds)] for at in range(count))
    commission, caps = Commission(project, about, seed), Caps(max_cost, max_tokens, max_minutes)
    options = {"count": count, "hard": list(hard), "about": about, "seed": seed, **vars(caps)}
    with running(
        project, "generate", options, roles=("reflection",), caps=caps, concurrency=concurrency
    ) as runner:
        writing, stopped_by = _Writing(runner, commission, wanted, seed), None
        if progress:
            work = f"{counted(count, 'case')} from {writing.endpoint}, in {writing.most_calls} calls or fewer"
            print(f"Run {runner.writer.run}: {work}; {bounds(options)}.", file=sys.stderr)
        try:
            runner.gateway.in_time(writing.endpoint.client.prepare)
            while writing.round():
                if progress:
                    print(f"{len(writing.kept)}/{count} cases", file=sys.stderr)
        except Halt as halt:
            if halt.error:
                raise
            stopped_by = halt.reason
        if not writing.kept:
            why = f"stopped by {stopped_by}" if stopped_by else writing.last_fault
            raise RunError(f"no usable case was written: {why}")
        write_new(path, writing.kept)
        stopped_by = stopped_by or ("max_calls" if len(writing.kept) < count else None)
        runner.writer.note(
            cases=len(writing.kept),
            dropped=writing.dropped,
            stopped_by=stopped_by,
            headline=f"Wrote {counted(len(writing.kept), 'case')} to {path.name}.",
        )
    spent = runner.gateway.budget.spent
    cost = spent.cost if writing.endpoint.tariff else None
    made, dropped = dict(wanted - writing.wanted), dict(writing.dropped)
    return Generated(
        runner.writer.run, path, len(writing.kept), count, made, dropped, stopped_by, spent.tokens, cost
    )


class _Writing:
    def __init__(self, runner: Runner, commission: Commission, wanted: Counter[str], seed: int) -> None:
        self.endpoint = runner.gateway.endpoints["reflection"]
        self.wanted = wanted.copy()
        self.kept: list[Case] = []
        self.dropped: Counter[str] = Counter()
        self.last_fault = "the replies held no cases"
        self.most_calls = TRIES * len(self._calls())
        self._runner, self._commission, self._seed = runner, commission, seed
        self._made = 0

    def round(self) -> bool:
        """Makes a few calls at once. False if no more are wanted or allowed."""
        calls = list(enumerate(self._calls()[:_CALLS_A_ROUND], self._made))[: self.most_calls - self._made]
        self._made += len(calls)
        replies: dict[tuple[int, str], list[Any] | Exception] = {}
        try:
            self._runner.each(lambda call: replies.update({call: self._ask(*call)}), calls)
        finally:
            # What was paid for before a cap is kept.
            self._keep([case for call in sorted(replies) for case in self._valid(call[1], replies[call])])
        return bool(calls)

    def _batch(self, kind: str) -> int:
        return 1 if kind == "long" else max(1, min(5, self.endpoint.max_tokens // 350))

    def _calls(self) -> list[str]:
        """The kind of each call that is still needed, the kinds taking turns."""
        needed = {kind: math.ceil(count / self._batch(kind)) for kind, count in self.wanted.items()}
        return [kind for turn in range(max(needed.values())) for kind in needed if turn < needed[kind]]

    def _ask(self, number: int, kind: str) -> list[Any] | Exception:
        form = self._commission.form
        messages = self._commission.messages(number, kind, self._batch(kind), self.kept)
        try:
            sample = self._seed * 100_000 + number
            cases = form.read(self._runner.gateway.ask("reflection", messages, form.schema, sample=sample))
        except (Malformed, CallFailed) as error:
            return error
        return cases["cases"] if isinstance(cases["cases"], list) else [cases["cases"]]

    def _valid(self, kind: str, reply: list[Any] | Exception) -> list[tuple[str, Case]]:
        if isinstance(reply, Exception):
            self._drop("failed" if isinstance(reply, CallFailed) else "unreadable", str(reply))
            return []
        cases = []
        for written in reply:
            try:
                fields = self._commission.fields_of(written, kind)
            except ValueError as error:
                self._drop("invalid", str(error))
                continue
            id = f"generated-{digest(fields)[:10]}"
            if "tags" not in self._runner.project.settings.outputs:
                own = [TAG] if kind == ORDINARY else [TAG, f"hard:{kind}"]
                fields["tags"] = list(dict.fromkeys([*fields.get("tags", ()), *own]))
            cases.append((kind, Case(id, {"id": id, **fields, WRITTEN_BY: self.endpoint.model.name})))
        return cases

    def _keep(self, new: Sequence[tuple[str, Case]]) -> None:
        from akapen.cases.groups import Links

        if not new:
            return
        project = self._runner.project
        old = [*(case for cases in project.splits.values() for case in cases), *self.kept]
        groups = Links([*old, *(case for _, case in new)], project.settings.inputs).groups()
        seen = set(groups[: len(old)])
        for (kind, case), group in zip(new, groups[len(old) :], strict=True):
            if group in seen:
                self._drop("duplicate", "its cases repeat existing ones")
            elif self.wanted[kind]:
                seen.add(group)
                self.wanted[kind] -= 1
                self.kept.append(case)

    def _drop(self, why: str, fault: str) -> None:
        self.dropped[why] += 1
        self.last_fault = fault
