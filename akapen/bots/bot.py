"""What every kind of bot offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from akapen.candidate import Demo
from akapen.cases import Case
from akapen.models.reply import Messages, Reply
from akapen.request import Form
from akapen.rollout import Answer


class Ask(Protocol):
    """One metered call to a model."""

    def __call__(self, messages: Messages, schema: Mapping[str, Any] | None = None) -> Reply: ...


@dataclass(frozen=True)
class Script:
    """A candidate as a bot needs it."""

    prompts: Mapping[str, str]
    """Each part's whole text."""
    demos: Mapping[str, Sequence[Demo]]
    form: Form


@dataclass(frozen=True)
class Shape:
    """What, besides the prompt, decides the requests of one part."""

    form: Form
    inputs: Sequence[str]
    demos: Sequence[Demo]


class Bot(ABC):
    takes_demos = True

    @property
    def notices(self) -> list[str]:
        """What a run should say about this bot before it starts."""
        return []

    @abstractmethod
    def answer(self, script: Script, case: Case, ask: Ask) -> Answer:
        """Malformed fails the case; other errors leave it unscored."""

    def shapes(self, script: Script) -> dict[str, Shape]:
        """By part. Empty if the bot makes its own requests."""
        return {}

    def dspy_state(self, script: Script) -> dict[str, Any] | None:
        """What `program.load` reads, if the bot is a program."""
        return None

    def close(self) -> None:  # noqa: B027
        """Ends whatever is still at work."""
