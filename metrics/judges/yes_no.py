"""Yes or no against one criterion, with the reason first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from metrics.check import Context, Fields, Grade, Unscored
from metrics.fields import say
from metrics.judges.asking import MAX_CHARS, REASONED_YES_OR_NO, Block, ask
from metrics.judges.base import TextJudge


def ask_yes_no(context: Context, criterion: str, text: str) -> tuple[bool, str]:
    """Whether the criterion is true of the text, and the judge's reason. Raises Unscored."""
    if len(text) > MAX_CHARS:
        raise Unscored(
            say(
                context.language,
                en=f"the text has {len(text):,} characters; at most {MAX_CHARS:,} can be judged",
                ja=f"文章が {len(text):,} 文字あります。判定できるのは {MAX_CHARS:,} 文字までです",
            )
        )
    return _ask(context, [("criterion", criterion)], [("answer", text)])


def _ask(context: Context, settings: Sequence[Block], data: Sequence[Block]) -> tuple[bool, str]:
    reply = ask(context, "yes_no", REASONED_YES_OR_NO, settings=settings, data=data)
    return reply["verdict"] == "yes", reply["reason"].strip()


@dataclass(frozen=True, kw_only=True)
class Judge(TextJudge):
    """Passes if the judge finds the criterion true of the answer."""

    type: ClassVar[str] = "judge"
    prompts: ClassVar[tuple[str, ...]] = ("yes_no",)

    criterion: str
    passing_example: str = ""
    failing_example: str = ""

    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        settings = [
            ("criterion", self.criterion),
            ("example_of_yes", self.passing_example),
            ("example_of_no", self.failing_example),
        ]
        met, reason = _ask(
            context, [block for block in settings if block[1]], [*self.shown(case), ("answer", text)]
        )
        if met:
            return Grade(1.0, details={"reason": reason})
        note = say(
            context.language,
            en=f'{self.field} does not meet "{self.criterion}": {reason}',
            ja=f"{self.field} が基準「{self.criterion}」を満たしていません: {reason}",
        )
        return Grade(0.0, note, kind="not_met", rule=self.criterion, details={"reason": reason})
