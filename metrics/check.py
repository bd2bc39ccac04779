"""What a check is, and what it returns."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from metrics.fingerprint import digest

Language = Literal["en", "ja"]
Fields = Mapping[str, Any]
Status = Literal["passed", "failed", "not_applicable", "unscored", "skipped"]

# Chat messages and the JSON schema of the reply go in; the reply's text comes out.
JudgeModel = Callable[[list[dict[str, str]], dict[str, Any]], str]


class Unscored(Exception):
    """Raised by a check that cannot tell. It counts neither as zero nor as a pass."""


@dataclass(frozen=True, slots=True)
class Context:
    """What a check may use besides the case and the answer."""

    language: Language = "en"
    judge: JudgeModel | None = None
    folder: Path = Path()
    """Where relative paths in a check's settings start."""


@dataclass(frozen=True, slots=True)
class Grade:
    """One check's opinion of one answer."""

    score: float
    note: str = ""
    """What was wrong, where, and what it should be."""
    kind: str = ""
    """The kind of failure, free of this case's own values, so that failures can be counted."""
    rule: str = ""
    """A general instruction that would have prevented the failure, fit to stand in a prompt."""
    details: Fields | None = None
    """Further figures as plain JSON values, such as precision and recall."""


@dataclass(frozen=True, kw_only=True)
class Check(ABC):
    """Base of all checks. A subclass's fields are its settings in `akapen.yaml`."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}
    type: ClassVar[str] = "check"
    uses_judge: ClassVar[bool] = False

    field: str = "answer"
    name: str = ""
    weight: float = 1.0
    gate: bool = False
    threshold: float = 1.0
    when: Fields | None = None
    """Dotted paths into the case, and the values for which this check applies."""
    rule: str = ""
    """The general rule that this check stands for, if its own wording does not suit."""

    @property
    def label(self) -> str:
        return self.name or (f"{self.type}:{self.field}" if self.field else self.type)

    @property
    def needs_judge(self) -> bool:
        return self.uses_judge

    @abstractmethod
    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade | None:
        """Grade the answer, or return None if this case gives the check nothing to test."""

    def problem_with(self, case: Fields) -> str | None:
        """Why this check could not grade any answer to the case, such as a missing label."""
        return None

    def prepare(self, context: Context) -> None:
        """Raise ValueError if something that every grade needs, such as a file, is missing."""
        return

    def files(self, folder: Path) -> list[Path]:
        """The files whose contents decide this check's grades."""
        return []

    def fingerprint(self, folder: Path = Path()) -> str:
        """A digest that is the same in every process until a setting, file or function changes."""
        return digest(self, self.files(folder))

    def validate_common_settings(self) -> None:
        if not 0 <= self.weight < math.inf:
            raise ValueError(f"weight is {self.weight}; it should be 0 or more")
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold is {self.threshold}; it should be from 0 to 1")


@dataclass(frozen=True, slots=True)
class Mark:
    """The outcome of one check on one answer."""

    check: str
    status: Status
    score: float | None = None
    note: str = ""
    kind: str = ""
    rule: str = ""
    field: str = ""
    gate: bool = False
    details: Fields | None = None

    def concerns(self, fields: Collection[str]) -> bool:
        """Whether a step that writes these fields should read this mark."""
        return not self.field or self.field in fields or self.field.partition(".")[0] in fields


@dataclass(frozen=True, slots=True)
class Marking:
    """The outcome of all checks on one answer. `score` is None if it is unscored."""

    score: float | None
    marks: tuple[Mark, ...]

    @property
    def passed(self) -> bool:
        return self.score is not None and not self.failures

    @property
    def failures(self) -> tuple[Mark, ...]:
        """The failed checks whose notes count: if a gate failed, only gates."""
        failed = tuple(mark for mark in self.marks if mark.status == "failed")
        return tuple(mark for mark in failed if mark.gate) or failed

    @property
    def failed_gates(self) -> frozenset[str]:
        return frozenset(mark.check for mark in self.marks if mark.gate and mark.status == "failed")

    @property
    def feedback(self) -> str:
        return self.feedback_on(None)

    def feedback_on(self, fields: Collection[str] | None) -> str:
        """The notes on these fields of the answer and on the answer as a whole. None means all."""
        marks = self.failures or [mark for mark in self.marks if mark.status == "unscored"]
        notes = (mark.note for mark in marks if mark.note and (fields is None or mark.concerns(fields)))
        return "\n".join(dict.fromkeys(notes))
