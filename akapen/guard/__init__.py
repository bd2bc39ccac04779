"""Judges every proposed text before a rollout is spent on it."""

from akapen.guard.guard import Guard

__all__ = ["Guard"]
