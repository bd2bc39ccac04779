"""The answer against another, asked in both orders."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from metrics.check import Context, Fields, Grade
from metrics.fields import lookup, say
from metrics.judges.asking import TEXT, ask, one_of, record
from metrics.judges.base import TextJudge, problem_with_text

_REPLY = record(reason=TEXT, better=one_of("first", "second", "tie"))


@dataclass(frozen=True, kw_only=True)
class Pairwise(TextJudge):
    """Scores 1 for a win in both orders, 0 for a loss in both, and 0.5 for anything else."""

    type: ClassVar[str] = "pairwise"
    prompts: ClassVar[tuple[str, ...]] = ("pairwise",)

    criterion: str
    against: str = ""
    """Dotted path to the other answer; by default, the case's field of the same name."""
    threshold: float = 0.5

    def problem_with(self, case: Fields) -> str | None:
        return problem_with_text(case, self.against or self.field) or super().problem_with(case)

    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        other = lookup(case, self.against or self.field)
        as_first, as_second = self._ask(case, text, other, context), self._ask(case, other, text, context)
        picks = [as_first["better"], as_second["better"]]
        if picks == ["first", "second"]:
            return Grade(1.0, details={"outcome": "win", "picks": picks})
        if picks == ["second", "first"]:
            note = say(
                context.language,
                en=f"{self.field} (first) is worse than the answer it is compared with (second) on "
                f'"{self.criterion}": {as_first["reason"]}',
                ja=f"{self.field}（first）は基準「{self.criterion}」で比較対象（second）に劣ります: "
                f"{as_first['reason']}",
            )
            details = {"outcome": "loss", "picks": picks}
            return Grade(0.0, note, kind="loss", rule=self.criterion, details=details)
        note = say(
            context.language,
            en=f'{self.field} is no better than the answer it is compared with on "{self.criterion}"',
            ja=f"{self.field} は基準「{self.criterion}」で比較対象を上回っていません",
        )
        return Grade(0.5, note, kind="tie", rule=self.criterion, details={"outcome": "tie", "picks": picks})

    def _ask(self, case: Fields, first: str, second: str, context: Context) -> dict[str, Any]:
        data = [*self.shown(case), ("first", first), ("second", second)]
        return ask(context, "pairwise", _REPLY, settings=[("criterion", self.criterion)], data=data)
