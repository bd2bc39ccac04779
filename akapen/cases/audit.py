"""Faults in a set of cases that no single row shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from akapen.cases.case import Case, Split
from akapen.cases.content import comparable, content, conversation
from akapen.cases.names import MISSING, lookup, show
from akapen.errors import InputError

SHOWN = 10
"""Warnings of one kind that are spelled out. The rest are counted."""
COMMON_LABEL = 10
"""A label with this many cases should be in both train and test."""


def refuse_leaks(splits: Mapping[Split, Sequence[Case]], inputs: Sequence[str]) -> None:
    """Raise InputError if a test case, or its conversation, is also in train or validation."""
    test = splits.get("test", ())
    if not test:
        return
    seen = [case for split, cases in splits.items() if split != "test" for case in cases]
    contents = {content(case, inputs): case for case in reversed(seen)}
    conversations = {conversation(case): case for case in reversed(seen)}
    conversations.pop("", None)
    leaks = []
    for case in test:
        if twin := contents.get(content(case, inputs)):
            leaks.append(f"{_where(case)}: this test case is also at {_where(twin)}")
        elif twin := conversations.get(conversation(case)):
            name = show(case.fields["conversation"])
            leaks.append(f"{_where(case)}: conversation {name} of this test case is also at {_where(twin)}")
    if leaks:
        more = f" ({len(leaks) - 1:,} more like it)" if len(leaks) > 1 else ""
        raise InputError(f"{leaks[0]}{more}; a verdict needs unseen cases, so keep each in one split only")


def audit(
    splits: Mapping[Split, Sequence[Case]], inputs: Sequence[str], label_fields: Sequence[str] = ()
) -> list[str]:
    """Warnings about repeated ids, contradictory or absent labels, and look-alikes in different splits."""
    from akapen.cases.groups import Links

    cases = [case for members in splits.values() for case in members]
    if not cases:
        return []
    homes = [split for split, members in splits.items() for _ in members]
    links = Links(cases, inputs)
    related = links.components(links.certain, links.same_opening).tolist()

    def kind(one: int, other: int) -> str:
        if links.contents[one] == links.contents[other]:
            return "has the same input as"
        return (
            "seems to share a conversation with"
            if related[one] == related[other]
            else "is nearly the same as"
        )

    crossing: dict[int, int] = {}
    for pairs in (links.certain, links.same_opening, links.near):
        for one, other in zip(*pairs.T.tolist(), strict=True):
            if homes[one] != homes[other]:
                crossing.setdefault(max(one, other), min(one, other))
    alike = [
        f"{_where(cases[at])} {kind(at, twin)} {_where(cases[twin])}, in another split; keep them in one"
        for at, twin in sorted(crossing.items())
    ]
    repeated = [warning for members in splits.values() for warning in _repeated_ids(members)]
    contradictory = list(_contradictions(cases, links.contents, label_fields))
    return [
        *_capped(repeated, "repeated ids"),
        *_capped(contradictory, "contradictory labels"),
        *_capped(alike, "cases that resemble one in another split"),
        *_capped(list(_absent_labels(splits, label_fields)), "labels that a split lacks"),
    ]


def _repeated_ids(cases: Sequence[Case]) -> Iterator[str]:
    first: dict[str, Case] = {}
    for case in cases:
        written = str(case.fields.get("id", case.id))
        if (twin := first.setdefault(written, case)) is not case:
            yield (
                f"{_where(case)}: id {show(written)} is also at {_where(twin)}; "
                f"both cases are kept, this one as {show(case.id)}"
            )


def _contradictions(
    cases: Sequence[Case], contents: Sequence[Hashable], fields: Sequence[str]
) -> Iterator[str]:
    for name in fields:
        first: dict[Hashable, tuple[Case, Any]] = {}
        for case, key in zip(cases, contents, strict=True):
            if (label := lookup(case.fields, name)) is MISSING:
                continue
            twin, other = first.setdefault(key, (case, label))
            if label != other and _meaning(label) != _meaning(other):
                yield (
                    f"{_where(case)}: {name} {show(label)} contradicts {show(other)} "
                    f"for the same input at {_where(twin)}"
                )


def _absent_labels(splits: Mapping[Split, Sequence[Case]], fields: Sequence[str]) -> Iterator[str]:
    for name in fields:
        counts = {
            split: Counter(
                label for case in cases if isinstance(label := lookup(case.fields, name), str | int)
            )
            for split, cases in splits.items()
        }
        for label, total in sum(counts.values(), Counter()).items():
            lacking = [
                split for split in counts if split != "val" and counts[split] and not counts[split][label]
            ]
            if lacking and total >= COMMON_LABEL:
                yield f"{name} {show(label)} has {total:,} cases but none in {' or '.join(lacking)}"


def _meaning(label: Any) -> Hashable:
    return frozenset(map(comparable, label)) if isinstance(label, list) else comparable(label)


def _capped(warnings: list[str], what: str) -> list[str]:
    rest = len(warnings) - SHOWN
    return warnings if rest <= 0 else [*warnings[:SHOWN], f"and {rest:,} more {what}"]


def _where(case: Case) -> str:
    return case.source or f"case {case.id}"
