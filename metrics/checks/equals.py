"""A field of the answer against its label."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from metrics.check import Check, Context, Fields, Grade, Unscored
from metrics.compare import same
from metrics.fields import MISSING, excerpt, lookup, say

_LONGEST_LABEL = 40


@dataclass(frozen=True, kw_only=True)
class Equals(Check):
    type: ClassVar[str] = "equals"

    expected: str = ""
    """Path of the label in the case. By default, the field's own name."""
    partial: tuple[Fields, ...] = ()
    """Confusions that cost less than the rest: `{expected: false, got: true, score: 0.5}`."""

    def __post_init__(self) -> None:
        for credit in self.partial:
            if set(credit) != {"expected", "got", "score"}:
                raise ValueError(f"each item of partial needs expected, got and score, not {excerpt(credit)}")
            if not isinstance(credit["score"], int | float) or not 0 <= credit["score"] <= 1:
                raise ValueError(
                    f"a score in partial is {excerpt(credit['score'])}; it should be from 0 to 1"
                )

    def problem_with(self, case: Fields) -> str | None:
        path = self.expected or self.field
        return f"the case has no {path}, which {self.label} needs" if lookup(case, path) is MISSING else None

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        wanted, got = lookup(case, self.expected or self.field), lookup(answer, self.field)
        if wanted is MISSING:
            raise Unscored(self.problem_with(case))
        if got is MISSING:
            note = say(
                context.language,
                en=f"{self.field} is missing; it should be {excerpt(wanted)}.",
                ja=f"{self.field} がありません。正しくは {excerpt(wanted)} です。",
            )
            rule = say(
                context.language,
                en=f"Always give the {self.field}.",
                ja=f"{self.field} は必ず出力してください。",
            )
            return Grade(0.0, note, "missing", rule)
        if same(wanted, got):
            return Grade(1.0)
        right, wrong = excerpt(wanted), excerpt(got)
        note = say(
            context.language,
            en=f"{self.field} is {wrong}; it should be {right}.",
            ja=f"{self.field} が {wrong} になっています。正しくは {right} です。",
        )
        kind = f"{wrong} instead of {right}" if _is_label(wanted) and _is_label(got) else "wrong value"
        credits = (c["score"] for c in self.partial if same(c["expected"], wanted) and same(c["got"], got))
        return Grade(next(credits, 0.0), note, kind)


def _is_label(value: Any) -> bool:
    """Long text and text with digits, such as an order number, belong to one case."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_LABEL and sum(map(str.isdigit, value)) < 2
    return value is None or isinstance(value, bool)
