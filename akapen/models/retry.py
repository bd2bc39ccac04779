"""When a failed call is tried again, and when an outage ends the run."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass, field

from akapen.errors import CallFailed
from akapen.models.endpoint import Fatal, Transient

PATIENCE = 60.0
"""Seconds for which a call is retried while its endpoint answers nobody."""
FIRST_PATIENCE = 15.0
"""The same before the endpoint's first success, unless it is only rate-limiting."""
ATTEMPTS = 8
"""Of one call, while the endpoint answers others."""
FIRST_DELAY = 0.1
LONGEST_DELAY = 20.0


class Silence(Fatal):
    """No call gets a reply, though the endpoint is there. The fault may yet lie with those requests."""


@dataclass
class Health:
    """Of one endpoint."""

    successes: int = 0
    gave_up_at: int | None = None
    """The count of successes when a call last ran out of patience."""


@dataclass
class Retry:
    """Of one call."""

    health: Health
    attempts: int = 0
    _since: float = field(default=0.0, init=False)
    _successes: int = field(default=0, init=False)

    def delay(self, failure: Transient) -> float:
        """Seconds to wait. Raises CallFailed to give up the call, and Fatal to give up the run."""
        health, now = self.health, time.monotonic()
        if not self.attempts:
            self._since, self._successes = now, health.successes
        self.attempts += 1
        if failure.unreachable and not health.successes:
            raise Fatal(f"cannot connect ({failure}); check api_base, and that the server is running")
        limited = failure.retry_after is not None or str(failure).startswith("HTTP 429")
        out_of_time = now - self._since >= (PATIENCE if health.successes or limited else FIRST_PATIENCE)
        if health.successes > self._successes:
            if out_of_time or (self.attempts >= ATTEMPTS and not limited):
                raise CallFailed(f"no reply after {self.attempts} attempts: {failure}")
        elif out_of_time:
            # One call alone may be at fault; a second without a success between them is an outage.
            if failure.unreachable or not health.successes or health.gave_up_at == health.successes:
                # A further question to a server that hangs would take another timeout.
                kind = Fatal if failure.unreachable or failure.billed or limited else Silence
                raise kind(f"no reply for {now - self._since:.0f} seconds: {failure}")
            health.gave_up_at = health.successes
            raise CallFailed(f"no reply for {now - self._since:.0f} seconds: {failure}")
        backoff = min(FIRST_DELAY * 2.0 ** min(self.attempts, 16), 4.0) * random.uniform(0.5, 1)
        return min(max(backoff, failure.retry_after or 0), LONGEST_DELAY)
