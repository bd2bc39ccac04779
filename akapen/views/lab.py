"""A comparison, and the list of runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from akapen.views.parts import diff, dollars, plain, spaced, table
from akapen.views.run import reuse_lines, side_by_side, verdict_lines

if TYPE_CHECKING:
    from akapen.lab.comparing import Difference

_CASES_SHOWN = 20


def difference_view(difference: Difference) -> RenderableType:
    return spaced(_difference(difference))


def runs_view(runs: Sequence[dict[str, Any]]) -> RenderableType:
    if not runs:
        return plain("No runs yet; start with `akapen eval`.")
    # Many runs have the same caveats, so each is spelled out once.
    notes = list(dict.fromkeys(note for run in runs for note in run["notes"]))
    marks = {note: f"[{number}]" for number, note in enumerate(notes, 1)}
    rows = []
    for run in runs:
        result = " ".join([run["headline"], *(marks[note] for note in run["notes"])])
        rows.append((run["run"], run["kind"], run["status"], result, dollars(run["cost"])))
    listing = table(("run", "kind", "status", "result", "cost"), rows, left=4)
    return Group(listing, *[""] * bool(notes), *(plain(f"{marks[note]} {note}", "dim") for note in notes))


def _difference(difference: Difference) -> Iterator[RenderableType]:
    before, after, test = difference.before, difference.after, difference.comparison
    yield plain(f"Before: {before.name}\nAfter:  {after.name}")
    if "prompt" in difference.differed:
        yield diff(before.candidate.prompt, after.candidate.prompt)
    summary = difference.summary()
    yield from side_by_side(summary["before"], summary["after"])
    changes = (
        ("broken", test.broken, difference.pairs.after),
        ("fixed", test.fixed, difference.pairs.before),
    )
    for word, ids, rollouts in changes:
        notes = {each.case.id: each.note for each in rollouts if not each.passed}
        if ids:
            header = (word, "what is wrong now" if word == "broken" else "what was wrong")
            yield table(header, [(id, notes[id][:300]) for id in ids[:_CASES_SHOWN]], left=2)
        if rest := ids[_CASES_SHOWN:]:
            yield plain(f"And {len(rest)} more, which --json lists.", "dim")
    first, *lines = verdict_lines(difference.verdict, test, f"{after.split} cases")
    differed = f"What differed: {', '.join(difference.differed) or 'nothing that the record holds'}."
    lines += reuse_lines(summary["earlier_test_runs"])
    yield Group(plain(first, "bold"), *map(plain, [*lines, differed, *difference.notes]))
