"""One labelled case, and where it came from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    id: str
    fields: dict[str, Any]
    """Everything in the row: inputs, expected values, `tags`, `history`, `must_pass`."""
    source: str = ""
    """File and line, for messages: `val.csv line 14`."""

    @property
    def tags(self) -> list[str]:
        return self.fields.get("tags") or []

    @property
    def must_pass(self) -> bool:
        return self.fields.get("must_pass") is True

    @property
    def history(self) -> list[dict[str, str]]:
        return self.fields.get("history") or []
