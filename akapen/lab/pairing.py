"""Pairs the answers of two runs by what their cases hold, whatever the ids and the order."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from akapen.record.reader import RecordedCandidate
from akapen.rollout import Rollout
from akapen.run import Run
from akapen.tally import by_case

_COMPARED = {
    "task model": "model",
    "judge model": "judge",
    "checks": "checks",
    "schema": "schema",
    "bot": "bot",
}


@dataclass(frozen=True)
class Side:
    """One prompt's answers to one split."""

    name: str
    run: Run
    candidate: RecordedCandidate
    split: str

    @property
    def rollouts(self) -> list[Rollout]:
        return self.run.rollouts(self.candidate.id, self.split)


@dataclass(frozen=True)
class Pairs:
    before: list[Rollout]
    """Under the ids that their cases have on the later side."""
    after: list[Rollout]
    unpaired: tuple[int, int]
    """How many cases only the earlier side has, and only the later."""


def pair(before: Side, after: Side) -> Pairs:
    checks = [check for side in (before, after) for check in side.run.settings["checks"]]
    # Tags only sort the results, unless a check depends on them.
    tags_count = any(path.partition(".")[0] == "tags" for each in checks for path in each.get("when") or ())
    ignored = {"id"} if tags_count else {"id", "tags"}
    old, new = _by_content(before.rollouts, ignored), _by_content(after.rollouts, ignored)
    shared = [key for key in new if key in old]
    return Pairs(
        [replace(each, case=new[key][0].case) for key in shared for each in old[key]],
        [each for key in shared for each in new[key]],
        (len(old) - len(shared), len(new) - len(shared)),
    )


def differences(before: Side, after: Side, pairs: Pairs) -> list[str]:
    """Which of prompt, demos, data, model, judge, checks, schema and bot are not the same."""
    old, new = before.run.fingerprints, after.run.fingerprints
    data = f"{after.split} data"
    differs = {
        "prompt": before.candidate.prompts != after.candidate.prompts,
        "demos": before.candidate.candidate.dump()["demos"] != after.candidate.candidate.dump()["demos"],
        # The fingerprint alone would call a reordered file other data.
        "data": old.get(data) != new.get(data) and any(pairs.unpaired),
        **{word: old.get(name) != new.get(name) for name, word in _COMPARED.items()},
    }
    return [word for word, does in differs.items() if does]


def _by_content(rollouts: Sequence[Rollout], ignored: set[str]) -> dict[Any, list[Rollout]]:
    cases = {}
    copies: Counter[str] = Counter()
    for repeats in by_case(rollouts).values():
        fields = {name: value for name, value in repeats[0].case.fields.items() if name not in ignored}
        content = json.dumps(fields, sort_keys=True)
        copies[content] += 1
        cases[content, copies[content]] = repeats
    return cases
