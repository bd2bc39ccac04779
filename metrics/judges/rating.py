"""A rating from 1 to 10, with strengths and weaknesses first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from metrics.check import Context, Fields, Grade
from metrics.fields import say
from metrics.judges.asking import TEXT, ask, record
from metrics.judges.base import TextJudge

_REPLY = record(strengths=TEXT, weaknesses=TEXT, rating={"type": "integer", "enum": list(range(1, 11))})


@dataclass(frozen=True, kw_only=True)
class Rating(TextJudge):
    """Scores a tenth of the judge's rating, so the default threshold passes 7 and above."""

    type: ClassVar[str] = "rating"
    prompts: ClassVar[tuple[str, ...]] = ("rating",)

    criterion: str
    threshold: float = 0.7

    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        data = [*self.shown(case), ("answer", text)]
        reply = ask(context, "rating", _REPLY, settings=[("criterion", self.criterion)], data=data)
        rating, weaknesses = int(reply["rating"]), reply["weaknesses"].strip()
        if rating == 10:
            return Grade(1.0, details=reply)
        note = say(
            context.language,
            en=f'{self.field} is rated {rating} of 10 on "{self.criterion}": {weaknesses}',
            ja=f"{self.field} は基準「{self.criterion}」で 10 点中 {rating} 点です: {weaknesses}",
        )
        return Grade(rating / 10, note, kind="low_rating", rule=self.criterion, details=reply)
