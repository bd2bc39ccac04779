"""The user's own function as a check."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

from metrics.check import Check, Context, Fields, Grade, Unscored
from metrics.fields import excerpt
from metrics.loading import load_object, source_file


@dataclass(frozen=True, kw_only=True)
class Function(Check):
    """Calls `function(case, answer)`, which returns a bool, a score, `(score, note)` or a Grade."""

    type: ClassVar[str] = "function"

    function: str | Callable[[Fields, Fields], Any]
    """The function itself, `FILE.py:NAME` or `module:NAME`."""
    field: str = ""
    """The field that the notes are about, if they concern one step only."""

    @property
    def label(self) -> str:
        if isinstance(self.function, str):
            return self.name or self.function.rpartition(":")[2]
        return self.name or getattr(self.function, "__name__", self.type).strip("<>")

    def prepare(self, context: Context) -> None:
        if not callable(self._load(context.folder)):
            raise ValueError(f"{self.function} is not a function")

    def files(self, folder: Path) -> list[Path]:
        file = source_file(self.function, folder) if isinstance(self.function, str) else None
        return [file] if file else []

    def _load(self, folder: Path) -> Any:
        if not isinstance(self.function, str):
            return self.function
        # Kept, so that editing the file during a run does not change the marking half way.
        loaded = self.__dict__.setdefault("_loaded", {})
        if folder not in loaded:
            loaded[folder] = load_object(self.function, folder)
        return loaded[folder]

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade:
        # Copies, so that the function cannot change what later checks and candidates see.
        result = self._load(context.folder)(copy.deepcopy(dict(case)), copy.deepcopy(dict(answer)))
        if isinstance(result, Grade):
            return result
        score, note = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        if hasattr(score, "item"):  # NumPy's bool is no Real.
            score = score.item()
        # None is refused too: it is usually a forgotten `return False`.
        if not isinstance(score, Real) or not isinstance(note, str | None):
            raise Unscored(f"it returned {excerpt(result)}; return a bool, a score or (score, note)")
        return Grade(float(score), note or "")
