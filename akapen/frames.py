"""A run as tidy pandas frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from akapen.errors import InputError
from akapen.record.reader import RunReader
from akapen.rollout import Rollout, mean_score
from akapen.tally import by_tag

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterator[dict[str, Any]]


def frame(run: RunReader, table: str) -> pd.DataFrame:
    tables = {
        "cases": _cases,
        "checks": _checks,
        "tags": _tags,
        "candidates": _candidates,
        "calls": RunReader.calls,
    }
    if table not in tables:
        raise InputError(f'unknown table "{table}"; choose from {", ".join(tables)}')
    try:
        import pandas as pd
    except ImportError:
        raise InputError("data frames need pandas; install akapen with its `notebook` extra") from None
    return pd.DataFrame(list(tables[table](run)))


def _key(rollout: Rollout) -> dict[str, Any]:
    return {
        "candidate": rollout.candidate,
        "split": rollout.split,
        "case": rollout.case.id,
        "repeat": rollout.repeat,
    }


def _cases(run: RunReader) -> Rows:
    for each in run.rollouts():
        row = {"score": each.score, "passed": each.passed, "note": each.note, "tags": each.case.tags}
        fields = {
            f"case.{name}": value for name, value in each.case.fields.items() if name not in ("id", "tags")
        }
        answer = {f"answer.{name}": value for name, value in each.answer.fields.items()}
        yield _key(each) | row | fields | answer | asdict(each.spend)


def _checks(run: RunReader) -> Rows:
    for rollout in run.rollouts():
        for mark in rollout.marking.marks:
            names = ("check", "status", "score", "gate", "kind", "note")
            yield _key(rollout) | {name: getattr(mark, name) for name in names}


def _grouped(run: RunReader) -> dict[tuple[str, str], list[Rollout]]:
    answers: dict[tuple[str, str], list[Rollout]] = defaultdict(list)
    for rollout in run.rollouts():
        answers[rollout.candidate, rollout.split].append(rollout)
    return answers


def _tags(run: RunReader) -> Rows:
    for (candidate, split), rollouts in _grouped(run).items():
        for tag, tally in by_tag(rollouts).items():
            yield {"candidate": candidate, "split": split, "tag": tag, **tally}


def _candidates(run: RunReader) -> Rows:
    answers = _grouped(run)
    for id, each in run.candidates().items():
        yield {
            "candidate": id,
            "parents": each.parents,
            "origin": each.origin,
            "winner": id == run.result.get("winner"),
            **{split: mean_score(answers[id, split]) for split in ("train", "val", "test")},
            "val_cases": len(answers[id, "val"]),
            "chars": sum(map(len, each.prompts.values())),
            "demos": sum(map(len, each.candidate.demos.values())),
            "passed_over": run.result.get("passed_over", {}).get(id),
            "prompt": each.prompt,
        }
