"""The errors that users see."""

from __future__ import annotations


class AkapenError(Exception):
    """Root of our errors. The message says where, why and what to do."""

    exit_status = 1


class InputError(AkapenError):
    """Bad settings, data or usage."""

    exit_status = 2


class RunError(AkapenError):
    """A run could not go on. Its work so far is in the record."""
