"""Checks that ask a model."""

from metrics.judges.base import JudgeCheck
from metrics.judges.dspy_model import from_dspy
from metrics.judges.yes_no import Judge, ask_yes_no

__all__ = ["Judge", "JudgeCheck", "ask_yes_no", "from_dspy"]
