"""Judges measured against people, and what follows for the runs that rest on them."""

from akapen.calibration.reweigh import mechanical_only
from akapen.calibration.trust import Standing, require_trustworthy, standing, warnings

__all__ = ["Standing", "mechanical_only", "require_trustworthy", "standing", "warnings"]
