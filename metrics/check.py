"""What a check is, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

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
        return self.name or f"{self.type}:{self.field}"

    @property
    def needs_judge(self) -> bool:
        return self.uses_judge

    @abstractmethod
    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade | None:
        """Grade the answer, or return None if this case gives the check nothing to test."""

    def problem_with(self, case: Fields) -> str | None:
        """Why this check could not grade any answer to the case, such as a missing label."""
        return None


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
        marks = self.failures or [mark for mark in self.marks if mark.status == "unscored"]
        return "\n".join(mark.note for mark in marks if mark.note)
