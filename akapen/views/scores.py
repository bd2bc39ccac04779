"""The results of an evaluation: one table, with a column for each prompt."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.text import Text

from akapen.views.parts import dollars, percent, plain, points, some, table
from akapen.views.tallies import Row, check_rows, malformed_lines, tag_tables
from akapen.words import counted

if TYPE_CHECKING:
    from akapen.run import Run

Results = Sequence[dict[str, Any]]

_KINDS_SHOWN = 8


def score_tables(versions: Results) -> Iterator[RenderableType]:
    names = [each["name"] + " (baseline)" * each["baseline"] for each in versions]
    yield table(("", *names), _rows(versions))
    yield from malformed_lines([f"from {name}" for name in names], [each["malformed"] for each in versions])
    yield from tag_tables(names, [each["tags"] for each in versions])
    yield from _failures(names, versions)


def score_lines(run: Run, versions: Results) -> Iterator[Text]:
    for each in versions:
        name = f"{each['name']}: " if len(versions) > 1 else ""
        scored = counted(each["cases"] - each["unscored"], f"{run.options.get('split')} case")
        passing = f"{percent(each['pass_rate'])} pass every check"
        yield plain(f"{name}Score {percent(each['score'])} on {scored}; {passing}.", "bold")
        if each["unscored"]:
            given = (one for one in run.rollouts(each["candidate"]) if one.score is None)
            why = next((f", such as {one.case.id}: {one.note}" for one in given), ": never answered.")
            yield plain(f"{each['unscored']} unscored{why}")
        if each["agreement"] and (unstable := each["agreement"]["unstable"]):
            yield plain(f"Cases that pass in some repeats only: {some(unstable)}.")
    for each in run.result.get("thresholds", ()):
        word, style = ("met", "") if each["met"] else ("missed", "bold red")
        yield plain(f"Threshold {word}: {each['message']}", style)


def _rows(versions: Results) -> Iterator[Row]:
    yield ("score", *(percent(each["score"]) for each in versions))
    if others := [each["against_first"] for each in versions[1:]]:
        yield ("  points against the first", "", *(points(each["gain"]) for each in others))
        yield ("  95% interval", "", *(" to ".join(map(points, each["interval"])) for each in others))
    yield ("pass rate", *(percent(each["pass_rate"]) for each in versions))
    for key in ("unscored", "malformed"):
        if any(each[key] for each in versions):
            yield (key, *(each[key] for each in versions))
    yield from check_rows([each["checks"] for each in versions])
    agreements = [each["agreement"] or {} for each in versions]
    if any(agreements):
        yield ("repeats: same answer", *(percent(each.get("same_answer")) for each in agreements))
        yield ("repeats: same result", *(percent(each.get("same_result")) for each in agreements))
        yield ("repeats: scores", *(_range(each.get("scores")) for each in agreements))
    usage = [each["usage"] for each in versions]
    yield ("seconds per answer", *(f"{each['seconds'] / (each['answers'] or 1):.2f}" for each in usage))
    yield ("tokens in / out", *(f"{each['input_tokens']:,} / {each['output_tokens']:,}" for each in usage))
    yield ("cost", *(dollars(each["cost"]) for each in usage))


def _range(scores: Sequence[float] | None) -> str:
    return f"{percent(min(scores))} to {percent(max(scores))}" if scores else "-"


def _failures(names: Sequence[str], versions: Results) -> Iterator[RenderableType]:
    examples: dict[str, str] = {}
    counts: dict[str, list[int]] = {}
    for column, each in enumerate(versions):
        for kind in each["failures"]:
            key = f"{kind['check']}: {kind['kind']}"
            examples.setdefault(key, f"{kind['cases'][0]}: {kind['note'][:300]}")
            counts.setdefault(key, [0] * len(versions))[column] = len(kind["cases"])
    commonest = sorted(counts, key=lambda key: -sum(counts[key]))
    if commonest:
        header = ("failure", "for example", *(names if len(names) > 1 else ["cases"]))
        yield table(header, [(key, examples[key], *counts[key]) for key in commonest[:_KINDS_SHOWN]], left=2)
    if rest := commonest[_KINDS_SHOWN:]:
        yield plain(f"Rarer kinds of failure: {len(rest)}. --json lists them all.", "dim")
