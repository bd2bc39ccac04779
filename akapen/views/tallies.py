"""Results by check and by tag, with a column for each set of answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from akapen.views.parts import percent, plain, table
from akapen.words import counted

Tallies = Mapping[str, Mapping[str, Any]]
Row = Sequence[object]

TAGS_SHOWN = 12


def check_rows(sides: Sequence[Tallies]) -> Iterator[Row]:
    for name in dict.fromkeys(name for side in sides for name in side):
        tallies = [side.get(name, {}) for side in sides]
        yield (
            f"{name} (gate)" if any(each.get("gate") for each in tallies) else name,
            *map(_passes, tallies),
        )
        own = [each.get("figures", {}) for each in tallies]
        for key in dict.fromkeys(key for each in own for key in each):
            yield (f"  {key.replace('_', ' ')}", *(_figure(key, each.get(key)) for each in own))


def tag_tables(names: Sequence[str], sides: Sequence[Tallies]) -> Iterator[RenderableType]:
    tallies = {tag: [side.get(tag, {}) for side in sides] for each in sides for tag in each}
    shown = sorted(sorted(tallies, key=lambda tag: (_concern(tallies[tag]), tag))[:TAGS_SHOWN])
    rows = [
        (tag, max(each.get("cases", 0) for each in tallies[tag]), *map(_tagged, tallies[tag]))
        for tag in shown
    ]
    if rows:
        yield table(("tag: score (pass rate)", "cases", *names), rows)
    if rest := len(tallies) - len(shown):
        yield plain(f"And {counted(rest, 'tag')} with less wrong. --json lists them all.", "dim")


def malformed_lines(names: Sequence[str], counts: Sequence[int]) -> Iterator[RenderableType]:
    if any(counts):
        stated = ", ".join(f"{n} {name}" for name, n in zip(names, counts, strict=True))
        yield plain(f"Malformed answers: {stated}. Each scores 0, and no gate could read it.")


def _concern(tallies: Sequence[Mapping[str, Any]]) -> tuple[float, ...]:
    """Sorts first the tags that fail gates, then those that lost cases, then those that fail most."""
    failing = [each["cases"] * (1 - (each["pass_rate"] or 0)) for each in tallies if each]
    gates = sum(each.get("gate_failures", 0) for each in tallies)
    return -gates, round(failing[0] - max(failing), 6), -round(failing[-1], 6)


def _passes(tally: Mapping[str, Any]) -> str:
    text = f"{tally['passed']}/{tally['scored']} ({percent(tally['score'])})" if tally.get("scored") else "-"
    return text + "".join(f", {tally[key]} {key}" for key in ("skipped", "unscored") if tally.get(key))


def _tagged(tally: Mapping[str, Any]) -> str:
    if not tally:
        return "-"
    words = {"gate_failures": "failed a gate", "malformed": "malformed", "unscored": "unscored"}
    counts = "".join(f", {tally[key]} {word}" for key, word in words.items() if tally[key])
    return f"{percent(tally['score'])} ({percent(tally['pass_rate'])}){counts}"


def _figure(key: str, value: object) -> str:
    if not isinstance(value, int | float):
        return "-" if value is None else str(value)
    return percent(value) if key.endswith("rate") else f"{round(value, 3):g}"
