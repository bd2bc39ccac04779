"""Whether a field is valid JSON, Python or a valid regular expression. Nothing is run."""

from __future__ import annotations

import json
import re
import threading
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from metrics.check import Check, Context, Fields, Grade
from metrics.fields import missing_text, say, shorten, text_of

_NAMES = {"json": "JSON", "python": "Python", "regex": "regex"}
_warnings_lock = threading.Lock()  # The warning filters are shared by all threads.


@dataclass(frozen=True, kw_only=True)
class Syntax(Check):
    type: ClassVar[str] = "syntax"

    format: Literal["json", "python", "regex"]
    allow_fence: bool = False
    """Read the first Markdown code block, if there is one, in place of the whole text."""

    def __post_init__(self) -> None:
        if self.format not in _NAMES:
            raise ValueError(f"format is {self.format!r}; it should be json, python or regex")

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        if (text := text_of(answer, self.field)) is None:
            return missing_text(self.field, context.language)
        if not (error := self._error_in(unfence(text) if self.allow_fence else text)):
            return Grade(1.0)
        name = _NAMES[self.format]
        note = say(
            context.language,
            en=f"{self.field} is not valid {name}: {shorten(error, 200)}.",
            ja=f"{self.field} は正しい {name} ではありません: {shorten(error, 200)}。",
        )
        rule = say(
            context.language,
            en=f"Write only valid {name} in the {self.field}, with no explanation or code fence.",
            ja=f"{self.field} には説明やコードブロックを付けず、正しい {name} だけを書いてください。",
        )
        return Grade(0.0, note, f"invalid {self.format}", rule)

    def _error_in(self, text: str) -> str:
        if not text.strip():
            return "it is empty"
        try:
            if self.format == "json":
                parse_json(text)
                return ""
            with _warnings_lock, warnings.catch_warnings(action="ignore"):
                if self.format == "python":
                    compile(text, "answer", "exec", dont_inherit=True)
                else:
                    re.compile(text)
        except SyntaxError as error:
            return f"{error.msg}, line {error.lineno}"
        except (ValueError, OverflowError, re.error) as error:
            return str(error)
        except (RecursionError, MemoryError):
            return "it is nested too deeply"
        return ""


def parse_json(text: str) -> Any:
    """Strict JSON: Python's own reader also takes NaN and Infinity."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON value")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def unfence(text: str) -> str:
    """The first Markdown code block, or the whole text if it has none."""
    if "```" not in text and "~~~" not in text:
        return text
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().disable("inline").parse(text)
    return next((block.content for block in blocks if block.type == "fence"), text)
