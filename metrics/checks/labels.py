"""A set of labels against the expected set."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Literal

from metrics.check import Check, Context, Fields, Grade, Language, Unscored
from metrics.fields import MISSING, excerpt, fold, listing, lookup, missing_list, say

_SEPARATOR = re.compile(r"[,，、;；\n]")


@dataclass(frozen=True, kw_only=True)
class Labels(Check):
    """Labels come as a list, or as text with commas between them. Order and repeats do not count."""

    type: ClassVar[str] = "labels"

    expected: str = ""
    """Path of the labels in the case. By default, the field's own name."""
    measure: Literal["f1", "precision", "recall"] = "f1"

    def problem_with(self, case: Fields) -> str | None:
        path = self.expected or self.field
        if (value := lookup(case, path)) is MISSING:
            return f"the case has no {path}, which {self.label} needs"
        if value is not None and _labels(value) is None:
            return f"{path} is {excerpt(value)}; it should be a list of labels"
        return None

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        if problem := self.problem_with(case):
            raise Unscored(problem)
        wanted = _labels(lookup(case, self.expected or self.field)) or {}
        if (got := _labels(lookup(answer, self.field))) is None:
            return missing_list(self.field, context.language)
        missed = [label for key, label in wanted.items() if key not in got]
        extra = [label for key, label in got.items() if key not in wanted]
        right = len(wanted) - len(missed)
        figures = {
            # Giving no labels is precise only where none is right; otherwise silence would score 1.
            "precision": right / len(got) if got else float(not wanted),
            "recall": right / len(wanted) if wanted else 1.0,
            "f1": 2 * right / (len(got) + len(wanted)) if got or wanted else 1.0,
        }
        if not missed and not extra:
            return Grade(1.0, details=figures)
        kind = "missed and extra" if missed and extra else "missed" if missed else "extra"
        note, rule = self._note(missed, extra, context.language), self._rule(kind, context.language)
        return Grade(figures[self.measure], note, kind, rule, figures)

    def _note(self, missed: list[str], extra: list[str], language: Language) -> str:
        lacks = say(
            language,
            en=f"{self.field} misses {listing(missed)}.",
            ja=f"{self.field} に {listing(missed)} が足りません。",
        )
        adds = say(
            language,
            en=f"{self.field} should not have {listing(extra)}.",
            ja=f"{self.field} の {listing(extra)} は余分です。",
        )
        return " ".join(part for part, labels in ((lacks, missed), (adds, extra)) if labels)

    def _rule(self, kind: str, language: Language) -> str:
        if kind == "missed":
            return say(
                language,
                en=f"List every label that applies in the {self.field}.",
                ja=f"{self.field} には当てはまるものをすべて挙げてください。",
            )
        if kind == "extra":
            return say(
                language,
                en=f"List only labels that clearly apply in the {self.field}.",
                ja=f"{self.field} には明らかに当てはまるものだけを挙げてください。",
            )
        return ""


def _labels(value: Any) -> dict[str, str] | None:
    """Each label as written, by its folded form."""
    if isinstance(value, str):
        value = _SEPARATOR.split(value)
    if not isinstance(value, list | tuple | set | frozenset):
        return None
    items = [item.value if isinstance(item, Enum) else item for item in value]
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    return {key: str(item).strip() for item in items if (key := fold(str(item)))}
