"""A marking in the form that DSPy's evaluators and optimizers read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import dspy

from metrics.check import Fields, Language, Marking
from metrics.fields import say


class MarkedPrediction(dspy.Prediction):
    """True only if the answer passed.

    Bootstrapping keeps an answer as a demo when the metric's result is true, and a plain
    `Prediction(score=0)` is true.
    """

    _passed = False

    def __bool__(self) -> bool:
        return self._passed


def as_prediction(
    marking: Marking, score: float, fields: Collection[str] | None, language: Language
) -> dspy.Prediction:
    feedback = marking.feedback_on(fields)
    if marking.passed:
        feedback = say(language, en="All checks passed.", ja="すべてのチェックに合格しました。")
    elif not feedback:
        feedback = say(
            language,
            en="The points were lost in another step.",
            ja="減点の原因は別のステップにあります。",
        )
    objectives = {mark.check: mark.score for mark in marking.marks if mark.score is not None}
    prediction = MarkedPrediction(score=score, feedback=feedback, objective_scores=objectives)
    prediction._passed = marking.passed
    return prediction


def as_fields(value: Any) -> Fields:
    """The fields of an example or a prediction. A bare value is the field `answer`."""
    if isinstance(value, dspy.Example):
        return dict(value.toDict())
    if hasattr(value, "model_dump"):
        return dict(value.model_dump())
    return value if isinstance(value, Mapping) else {"answer": value}
