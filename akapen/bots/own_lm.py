"""Notices a `dspy.LM` that is called outside the gateway, in any thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dspy.dsp.utils.settings import main_thread_config
from dspy.utils.callback import BaseCallback

_OURS = "akapen/gateway"


class _Watch(BaseCallback):
    def __init__(self, noticed: Callable[[Any, dict[str, Any]], None]) -> None:
        self._noticed = noticed

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if instance.model != _OURS:
            self._noticed(instance, inputs.get("options", {}))


@contextmanager
def watching(noticed: Callable[[Any, dict[str, Any]], None]) -> Iterator[None]:
    """`noticed(lm, options)` runs before each such call, and can prevent it by raising Halt."""
    # Changed in place: only one thread may call `dspy.configure`, and a context does not reach threads.
    callbacks, watch = main_thread_config["callbacks"], _Watch(noticed)
    callbacks.append(watch)
    try:
        yield
    finally:
        callbacks.remove(watch)
