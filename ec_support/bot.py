"""An inquiry and a snapshot of the order go in; a category, an escalation flag and a reply come out."""

from __future__ import annotations

from typing import Any, Literal

import dspy

from akapen.templates import DATA

Language = Literal["en", "ja"]
Order = dict[str, Any] | None

CATEGORIES = {
    "en": Literal["delivery", "returns", "payment", "stock", "other"],
    "ja": Literal["配送", "返品", "支払い", "在庫", "その他"],
}
MAX_REPLY = 600


def _predictor(language: Language, prompt: str, inputs: list[str], outputs: list[str]) -> dspy.Predict:
    """It starts with the template's seed prompt, so that it also works in plain DSPy."""
    if language not in CATEGORIES:
        raise ValueError(f"language is {language!r}; it should be en or ja")
    types = {"order": Order, "category": CATEGORIES[language], "escalate": bool}
    fields = {name: (types.get(name, str), dspy.InputField()) for name in inputs}
    for name in outputs:
        limits = {"max_length": MAX_REPLY} if name == "reply" else {}
        fields[name] = (types.get(name, str), dspy.OutputField(**limits))
    instructions = (DATA / prompt.format(language)).read_text(encoding="utf-8")
    return dspy.Predict(dspy.Signature(fields, instructions))


class SupportBot(dspy.Module):
    """All in one call."""

    def __init__(self, language: Language = "ja") -> None:
        super().__init__()
        self.answer = _predictor(
            language, "ec-{}/prompt.md", ["inquiry", "order"], ["category", "escalate", "reply"]
        )

    def forward(self, inquiry: str, order: Order = None) -> dspy.Prediction:
        return self.answer(inquiry=inquiry, order=order)


class TwoStepSupportBot(dspy.Module):
    """Classifies, then replies in the light of that."""

    def __init__(self, language: Language = "ja") -> None:
        super().__init__()
        case, sorting = ["inquiry", "order"], ["category", "escalate"]
        self.classify = _predictor(language, "ec-{}-steps/classify.md", case, sorting)
        self.reply = _predictor(language, "ec-{}-steps/reply.md", case + sorting, ["reply"])

    def forward(self, inquiry: str, order: Order = None) -> dspy.Prediction:
        sorting = self.classify(inquiry=inquiry, order=order)
        written = self.reply(
            inquiry=inquiry, order=order, category=sorting.category, escalate=sorting.escalate
        )
        return dspy.Prediction(category=sorting.category, escalate=sorting.escalate, reply=written.reply)
