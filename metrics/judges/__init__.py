"""Checks that ask a model."""

from metrics.judges.base import JudgeCheck
from metrics.judges.criteria import Criteria
from metrics.judges.dspy_model import from_dspy
from metrics.judges.items import Items
from metrics.judges.pairwise import Pairwise
from metrics.judges.rating import Rating
from metrics.judges.reference import Reference
from metrics.judges.yes_no import Judge, ask_yes_no

__all__ = [
    "Criteria",
    "Items",
    "Judge",
    "JudgeCheck",
    "Pairwise",
    "Rating",
    "Reference",
    "ask_yes_no",
    "from_dspy",
]
