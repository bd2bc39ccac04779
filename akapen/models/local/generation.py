"""One answer as it grows, token by token."""

from __future__ import annotations

from collections.abc import Set
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

# llama.cpp's default: sampling ignores tokens under this share of the best one's probability.
MIN_P = 0.05


@dataclass(eq=False)
class Generation:
    prompt: list[int]
    stem: tuple[int, ...]  # The prompt up to its last turn: what similar requests have in common.
    max_tokens: int
    temperature: float
    random: np.random.Generator
    matcher: LLMatcher | None
    end_tokens: Set[int]
    answer: list[int] = field(default_factory=list)
    finish_reason: str | None = None
    cached_tokens: int = 0
    done: Future[None] = field(default_factory=Future)

    def __post_init__(self) -> None:
        self._add_forced_tokens()

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.answer

    def advance(self, logits: NDArray[np.float32]) -> None:
        """Choose the next token, then add those that the schema leaves no choice about."""
        if self.matcher:
            mask = np.frombuffer(self.matcher.compute_bitmask(), np.uint8)
            logits = np.where(np.unpackbits(mask, count=len(logits), bitorder="little"), logits, -np.inf)
        token = self._choose(logits)
        if token in self.end_tokens:
            self.finish_reason = "stop"
        else:
            self._add([token])
            self._add_forced_tokens()
        if self.matcher and self.matcher.is_error():
            raise RuntimeError(f"the answer could not be held to its schema: {self.matcher.get_error()}")

    def _choose(self, logits: NDArray[np.float32]) -> int:
        if self.temperature <= 0:
            return int(logits.argmax())
        likely = np.flatnonzero(logits >= logits.max() + np.log(MIN_P))
        noisy = logits[likely] / self.temperature + self.random.gumbel(size=len(likely))
        return int(likely[noisy.argmax()])

    def _add_forced_tokens(self) -> None:
        if self.matcher and not self.finish_reason:
            self._add(self.matcher.compute_ff_tokens())

    def _add(self, tokens: list[int]) -> None:
        tokens = tokens[: self.max_tokens - len(self.answer)]
        self.answer += tokens
        if self.matcher and self.matcher.consume_tokens(tokens) and self.matcher.is_stopped():
            self.finish_reason = "stop"
        elif len(self.answer) >= self.max_tokens:
            self.finish_reason = "length"
