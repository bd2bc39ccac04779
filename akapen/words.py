"""Phrases that several commands print."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_CAPS = {"max_cost": "${:g}", "max_tokens": "{:,} tokens", "max_minutes": "{:g} minutes"}


def counted(count: int, noun: str) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def bounds(options: Mapping[str, Any]) -> str:
    """The caps among a run's options."""
    caps = [unit.format(options[cap]) for cap, unit in _CAPS.items() if options.get(cap) is not None]
    return f"at most {', '.join(caps)}" if caps else "no cap on cost, tokens or time"
