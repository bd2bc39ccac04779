"""The length of a field."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from typing import ClassVar, Literal

from metrics.check import Check, Context, Fields, Grade, Language
from metrics.fields import lookup, missing_list, missing_text, say

_JAPANESE_UNITS = {"characters": "文字", "words": "語", "lines": "行", "items": "件"}


@dataclass(frozen=True, kw_only=True)
class Length(Check):
    type: ClassVar[str] = "length"

    min: int | None = None
    max: int | None = None
    unit: Literal["characters", "words", "lines", "items"] = "characters"

    def __post_init__(self) -> None:
        if not self.min and self.max is None:
            raise ValueError("give max, a min above 0, or both")
        if (self.min or 0) < 0 or (self.max is not None and self.max < (self.min or 0)):
            raise ValueError("min should be 0 or more, and max should not be below it")
        if self.unit not in _JAPANESE_UNITS:
            raise ValueError(f"unit is {self.unit!r}; it should be one of {', '.join(_JAPANESE_UNITS)}")

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        value = lookup(answer, self.field)
        if self.unit == "items":
            if not isinstance(value, list | tuple):
                return missing_list(self.field, context.language)
            count = len(value)
        elif isinstance(value, str):
            count = self._count(value.strip())
        else:
            return missing_text(self.field, context.language)
        if self.max is not None and count > self.max:
            return self._failure(count, "too long", f"at most {self.max}", self.max, "以内", context.language)
        if self.min is not None and count < self.min:
            return self._failure(
                count, "too short", f"at least {self.min}", self.min, "以上", context.language
            )
        return Grade(1.0)

    def _count(self, text: str) -> int:
        if self.unit == "words":
            return len(text.split())
        if self.unit == "lines":
            return sum(1 for line in text.splitlines() if line.strip())
        return len(unicodedata.normalize("NFC", text))

    def _failure(self, count: int, kind: str, en: str, limit: int, ja: str, language: Language) -> Grade:
        unit = _JAPANESE_UNITS[self.unit]
        note = say(
            language,
            en=f"{self.field} has {count} {self.unit}; it should have {en}.",
            ja=f"{self.field} が {count} {unit}です。{limit} {unit}{ja}にしてください。",
        )
        rule = say(
            language,
            en=f"Write {en} {self.unit} in the {self.field}.",
            ja=f"{self.field} は {limit} {unit}{ja}にしてください。",
        )
        return Grade(0.0, note, kind, rule)
