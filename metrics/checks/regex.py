"""A pattern that a field must, or must not, match."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import regex

from metrics.check import Check, Context, Fields, Grade, Unscored
from metrics.fields import excerpt, missing_text, say, text_of


@dataclass(frozen=True, kw_only=True)
class Regex(Check):
    """Searches the text as it was written, so a pattern can tell `Ａ` from `A`."""

    type: ClassVar[str] = "regex"

    pattern: str
    must_match: bool = True
    ignore_case: bool = False
    timeout: float = 1.0
    """Seconds. A search that takes longer leaves the answer unscored."""

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise ValueError(f"timeout is {self.timeout}; it should be more than 0")
        try:
            self._compiled()
        except regex.error as error:
            raise ValueError(f"pattern {excerpt(self.pattern)} is not valid: {error}") from None

    def _compiled(self) -> Any:
        return regex.compile(self.pattern, regex.IGNORECASE if self.ignore_case else 0)

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        if (text := text_of(answer, self.field)) is None:
            return missing_text(self.field, context.language)
        try:
            found = self._compiled().search(text, timeout=self.timeout)
        except TimeoutError:
            raise Unscored(f"the pattern took over {self.timeout:g} s; simplify it") from None
        if bool(found) == self.must_match:
            return Grade(1.0)
        if found:
            note = say(
                context.language,
                en=f"{self.field} includes {excerpt(found[0])}; nothing in it may match /{self.pattern}/.",
                ja=f"{self.field} の {excerpt(found[0])} は、禁止パターン /{self.pattern}/ に一致します。",
            )
            return Grade(0.0, note, "forbidden match")
        note = say(
            context.language,
            en=f"{self.field} is {excerpt(text)}; it should match /{self.pattern}/.",
            ja=f"{self.field} が {excerpt(text)} になっています。/{self.pattern}/ に一致させてください。",
        )
        return Grade(0.0, note, "no match")
