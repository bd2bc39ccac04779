"""What every kind of bot offers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from akapen.candidate import Demo
from akapen.cases import Case
from akapen.models.reply import Messages, Reply
from akapen.rollout import Answer


class Ask(Protocol):
    """One metered call to a model."""

    def __call__(self, messages: Messages, schema: Mapping[str, Any] | None = None) -> Reply: ...


class Bot(Protocol):
    def answer(
        self, prompts: Mapping[str, str], demos: Mapping[str, Sequence[Demo]], case: Case, ask: Ask
    ) -> Answer:
        """`prompts` are each part's whole text. Malformed fails the case; other errors leave it unscored."""
