"""What all judges share."""

from __future__ import annotations

import hashlib
import json
from abc import abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar, get_args

from metrics.check import Check, Context, Fields, Grade, Language, Unscored
from metrics.fields import MISSING, lookup, missing_text, say, text_of
from metrics.judges.asking import MAX_CHARS, Block, prompt_text

# These say how a grade is used, and cannot change it.
_OUTSIDE_IDENTITY = frozenset({"name", "weight", "gate", "when", "rule"})


@dataclass(frozen=True, kw_only=True)
class JudgeCheck(Check):
    """Base of the checks that ask a model."""

    uses_judge: ClassVar[bool] = True
    prompts: ClassVar[tuple[str, ...]] = ()

    show: tuple[str, ...] | None = None
    """Dotted paths of the case that the judge sees. A project fills in its inputs."""
    max_chars: int = MAX_CHARS
    """A longer answer fails without a call: judging a part of it would pass the rest unread."""

    def __post_init__(self) -> None:
        if isinstance(self.show, str):
            raise ValueError(f"show must be a list of the case's fields, such as [{self.show}]")
        if self.max_chars < 1:
            raise ValueError("max_chars must be at least 1")
        if not getattr(self, "criterion", "none needed").strip():
            raise ValueError("criterion is empty: say what the judge should look for")

    @property
    def identity(self) -> str:
        """A digest of all that decides this judge's grades, model and language aside."""
        settings = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in _OUTSIDE_IDENTITY}
        settings["threshold"] = float(self.threshold)
        texts = [prompt_text(name, language) for name in self.prompts for language in get_args(Language)]
        return hashlib.sha256(json.dumps([self.type, settings, texts], sort_keys=True).encode()).hexdigest()

    def problem_with(self, case: Fields) -> str | None:
        # One optional input may be absent, but a judge that sees none of them grades blind.
        if self.show and not self.shown(case):
            return f"the case has none of the fields to show the judge: {', '.join(self.show)}"
        return None

    def require_gradable(self, case: Fields) -> None:
        if problem := self.problem_with(case):
            raise Unscored(problem)

    def shown(self, case: Fields) -> list[Block]:
        values = {path: value for path in self.show or () if (value := lookup(case, path)) is not MISSING}
        return [("case", values)] if values else []

    def too_long(self, text: str, language: Language) -> Grade | None:
        if len(text) <= self.max_chars:
            return None
        note = say(
            language,
            en=f"{self.field} has {len(text):,} characters; at most {self.max_chars:,} can be judged",
            ja=f"{self.field} が {len(text):,} 文字あります。判定できるのは {self.max_chars:,} 文字までです",
        )
        return Grade(0.0, note, kind="too_long")


@dataclass(frozen=True, kw_only=True)
class TextJudge(JudgeCheck):
    """A judge of one text field."""

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade | None:
        self.require_gradable(case)
        if not self.applies_to(case):
            return None
        text = text_of(answer, self.field)
        if text is None or not text.strip():
            return missing_text(self.field, context.language)
        return self.too_long(text, context.language) or self.grade_text(case, text, context)

    def applies_to(self, case: Fields) -> bool:
        return True

    @abstractmethod
    def grade_text(self, case: Fields, text: str, context: Context) -> Grade:
        """Ask the judge about a text that is neither empty nor too long."""


def problem_with_text(case: Fields, path: str) -> str | None:
    """Why the case has no text at `path` to compare an answer with."""
    value = lookup(case, path)
    if isinstance(value, str) and value.strip():
        return None
    return f"the case has no text in {path} to compare the answer with"
