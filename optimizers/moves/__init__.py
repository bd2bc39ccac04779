"""Kinds of edit. A move looks at the champion and offers one challenger, or none."""

from __future__ import annotations

from typing import Protocol

from akapen.candidate import Candidate


class Move(Protocol):
    promise: float
    """The gain to expect before it has been tried. It sets the order of the first tries."""

    def challenger(self, champion: Candidate) -> Candidate | None: ...
