"""Criteria that each case brings with it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import ClassVar

from metrics.check import Context, Fields, Grade
from metrics.fields import MISSING, excerpt, lookup, say
from metrics.judges.asking import REASONED_YES_OR_NO, ask, numbered, record
from metrics.judges.base import TextJudge

_BULLET = re.compile(r"^\s*(?:[-*•]\s|・|\d+[.)]\s|\d+[．）](?!\d))", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Criteria(TextJudge):
    """Scores the share of the case's own criteria that the answer meets, in one call."""

    type: ClassVar[str] = "criteria"
    prompts: ClassVar[tuple[str, ...]] = ("criteria",)

    criteria: str = "solution_criteria"
    """Dotted path to a list of texts, or to one text, which may be a bulleted list."""

    def problem_with(self, case: Fields) -> str | None:
        value = lookup(case, self.criteria)
        if value is MISSING:
            return f"the case has no {self.criteria}; give an empty list if it has no criteria"
        listed = value if isinstance(value, list | tuple) else [value]
        if value is not None and not all(isinstance(criterion, str) for criterion in listed):
            return f"{self.criteria} is {excerpt(value)}; it should be text or a list of texts"
        return super().problem_with(case)

    def applies_to(self, case: Fields) -> bool:
        return bool(self._of(case))

    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        criteria = numbered("criterion", self._of(case))
        schema = record(**{tag: REASONED_YES_OR_NO for tag, _ in criteria})
        data = [*self.shown(case), *criteria, ("answer", text)]
        reply = ask(context, "criteria", schema, settings=[], data=data)
        notes = [
            say(
                context.language,
                en=f'{self.field} does not meet "{criterion}": {reply[tag]["reason"]}',
                ja=f"{self.field} が基準「{criterion}」を満たしていません: {reply[tag]['reason']}",
            )
            for tag, criterion in criteria
            if reply[tag]["verdict"] == "no"
        ]
        met = len(criteria) - len(notes)
        # No rule: these criteria belong to one case, and would copy it into the prompt.
        return Grade(
            met / len(criteria),
            "\n".join(notes),
            kind="not_met" if notes else "",
            details={"met": met, "criteria": len(criteria)},
        )

    def _of(self, case: Fields) -> list[str]:
        value = lookup(case, self.criteria) or []
        if isinstance(value, str):
            value = _BULLET.split(value) if _BULLET.match(value) else [value]
        return [criterion.strip() for criterion in value if criterion.strip()]
