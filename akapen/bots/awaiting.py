"""Runs a bot's coroutines on one loop, because an async client is tied to the first that it meets."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_MOST_THREADS = 2048
_starting = threading.Lock()


def awaited(work: Awaitable[T]) -> T:
    async def run() -> T:
        try:
            return await work
        except SystemExit as error:  # It would end the loop for every case.
            raise RuntimeError(f"the bot called exit({error.code})") from None

    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(run(), loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    # Each call in flight waits in a thread, and the default has only a few.
    loop.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
