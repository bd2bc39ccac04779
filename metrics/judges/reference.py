"""Semantic precision and recall against a reference answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from metrics.check import Context, Fields, Grade, Unscored
from metrics.fields import lookup, say
from metrics.judges.asking import TEXT, YES_OR_NO, ask, list_of, record
from metrics.judges.base import TextJudge, problem_with_text

_REPLY = record(
    reference_points=list_of(record(point=TEXT, in_answer=YES_OR_NO)),
    answer_points=list_of(record(point=TEXT, in_reference=YES_OR_NO)),
)


@dataclass(frozen=True, kw_only=True)
class Reference(TextJudge):
    """The judge lists each text's points and finds them in the other. The score is their F1."""

    type: ClassVar[str] = "reference"
    prompts: ClassVar[tuple[str, ...]] = ("reference",)

    expected: str = ""
    """Dotted path to the reference answer; by default, the case's field of the same name."""
    threshold: float = 0.7

    def problem_with(self, case: Fields) -> str | None:
        return problem_with_text(case, self.expected or self.field) or super().problem_with(case)

    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        language = context.language
        data = [*self.shown(case), ("reference", lookup(case, self.expected or self.field)), ("answer", text)]
        reply = ask(context, "reference", _REPLY, settings=[], data=data)
        wanted, given = reply["reference_points"], reply["answer_points"]
        missed = [point["point"] for point in wanted if point["in_answer"] == "no"]
        extra = [point["point"] for point in given if point["in_reference"] == "no"]
        # An answer may make no point at all, but then it cannot cover one of the reference's.
        if not wanted or (not given and len(missed) < len(wanted)):
            raise Unscored(
                say(
                    language,
                    en="the judge did not list the points of both texts",
                    ja="判定モデルが両方の文章の要点を挙げませんでした",
                )
            )
        recall = (len(wanted) - len(missed)) / len(wanted)
        precision = (len(given) - len(extra)) / len(given) if given else 0.0
        score = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        leaves_out = say(language, en="leaves out", ja="に足りない点")
        adds = say(language, en="adds what the reference does not say", ja="にある、模範解答にない点")
        notes = [
            f"{self.field} {fault}: {'; '.join(points)}"
            for fault, points in ((leaves_out, missed), (adds, extra))
            if points
        ]
        kind = "missed_points" if missed else "extra_points" if extra else ""
        return Grade(score, "\n".join(notes), kind=kind, details={"precision": precision, "recall": recall})
