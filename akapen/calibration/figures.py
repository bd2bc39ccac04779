"""What a calibration found, as the record holds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from akapen.calibration.grades import Grades
from akapen.calibration.subject import Example
from akapen.calibration.trust import kappa_text
from akapen.errors import InputError, RunError
from metrics import Check, Mark, agreement
from metrics.judges.asking import as_text


def figures(
    check: Check,
    examples: Sequence[Example],
    marks: Sequence[Mark | None],
    reference: Grades,
    reasons: Sequence[str],
) -> dict[str, Any]:
    """`reasons` are the reference's, if it is a judge."""
    scores = [mark.score if mark else None for mark in marks]
    found = agreement.compare(scores, reference.scores, check.threshold, reference.threshold)
    if not any(marks):
        raise InputError(
            "no answer reached the judge: each is blank, too long, or has nothing to be judged by"
        )
    if not found.cases:
        notes = [mark.note for mark in marks if mark and mark.score is None]
        raise RunError(f"no answer was scored by both sides: {[*notes, *reasons][0]}")
    not_asked = sum(mark is None for mark in marks)
    lengths = [len(as_text(example.answer)) for example in examples]
    picks = [mark.details["picks"] for mark in marks if mark and mark.details and "picks" in mark.details]
    (both_pass, judge_fails), (judge_passes, both_fail) = found.confusion.counts
    return {
        "state": "chance" if found.no_better_than_chance else "measured",
        "needs_more_labels": found.needs_more_labels,
        "cases": found.cases,
        "unscored": found.unscored - not_asked,
        "not_asked": not_asked,
        "binary_agreement": asdict(found.binary),
        "exact_agreement": asdict(found.exact) if reference.same_scale else None,
        "kappa": asdict(found.kappa),
        "confusion": {
            "both_pass": both_pass,
            "only_judge_fails": judge_fails,
            "only_judge_passes": judge_passes,
            "both_fail": both_fail,
        },
        "length_bias": asdict(agreement.length_bias(scores, reference.scores, lengths)),
        "position_bias": asdict(agreement.position_bias(picks)) if picks else None,
        "disagreements": [
            {
                "id": examples[at].case.id,
                "source": examples[at].case.source,
                "case": examples[at].case.fields,
                "answer": examples[at].answer,
                "judge_passes": mark.status == "passed",
                "judge": mark.score,
                "reference": reference.scores[at],
                "reason": reason(mark),
                "reference_reason": reasons[at] if reasons else "",
            }
            for at in found.disagreements
            if (mark := marks[at])
        ],
    }


def steadiness(check: Check, askings: Sequence[Sequence[Mark | None]]) -> dict[str, Any] | None:
    """From each asking's marks of the same examples."""
    rows = [[mark.score if mark else None for mark in row] for row in zip(*askings, strict=True)]
    rows = [row for row in rows if len(row) - row.count(None) > 1]
    if not rows:
        return None
    return {
        "binary": agreement.self_agreement(rows, check.threshold),
        "exact": agreement.self_agreement(rows),
        "cases": len(rows),
        "askings": len(askings),
    }


def reason(mark: Mark | None) -> str:
    return str((mark.details or {}).get("reason") or mark.note) if mark else ""


def headline(result: dict[str, Any]) -> str:
    kappa = result["kappa"]
    text = kappa_text(kappa["value"], (kappa["low"], kappa["high"]))
    chance = "; label more" if result["needs_more_labels"] else "; chance" * (result["state"] == "chance")
    return f"{result['check']} vs {result['against']}: {text} (n={result['cases']}){chance}"
