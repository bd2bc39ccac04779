"""Compute the answers in flight together, and every shared prefix once."""

from __future__ import annotations

import atexit
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from akapen.models.local.generation import Generation
from akapen.models.local.llama import BATCH, Entry, Llama

IN_FLIGHT = 16
KEPT_PROMPTS = 8
SEQUENCES = IN_FLIGHT + KEPT_PROMPTS


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


@dataclass(eq=False)
class Slot:
    """A generation's place in the attention cache."""

    sequence: int
    generation: Generation
    computed: int


class Scheduler:
    """Owns the model's one thread. Callers hand it generations and wait."""

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self._arrived: list[Generation] = []
        self._waiting: deque[Generation] = deque()
        self._running: list[Slot] = []
        self._kept: list[Slot] = []  # Finished prompts, oldest first.
        self._crowded = False
        self._cancelled = self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="embedded model", daemon=True)
        self._thread.start()
        # The library must not be unloaded in the middle of a batch.
        atexit.register(self._close)

    def complete(self, generation: Generation) -> None:
        if generation.finish_reason:
            return
        with self._changed:
            if self._closed:
                raise RuntimeError("the embedded model has stopped")
            self._arrived.append(generation)
            self._changed.notify()
        generation.done.result()

    def cancel(self) -> None:
        """Fail the calls made so far, once the current batch is through."""
        with self._changed:
            for generation in self._arrived:
                generation.done.set_exception(RuntimeError("the call was cancelled"))
            self._arrived.clear()
            self._cancelled = True
            self._changed.notify()

    def _close(self) -> None:
        with self._changed:
            self._closed = True
            self.cancel()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._arrived or self._waiting or self._running or self._cancelled
                )
                if self._cancelled:
                    self._fail_all(RuntimeError("the call was cancelled"))
                    self._cancelled = False
                if self._closed:
                    return
                self._waiting += self._arrived
                self._arrived.clear()
            try:
                self._admit()
                self._step()
            except Exception as error:
                self._fail_all(error)

    def _admit(self) -> None:
        """Start waiting generations from the longest prefix that any slot has, or is about to have."""
        while self._waiting and len(self._running) < IN_FLIGHT and not (self._crowded and self._running):
            generation = self._waiting[0]
            # The last token is always computed: its logits are not kept.
            wanted = generation.tokens[:-1] if self._llama.shares_prefixes else []
            offers = [(common_length(wanted, slot.generation.prompt), slot) for slot in self._slots()]
            length, donor = max(offers, key=lambda offer: (offer[0], offer[1].computed), default=(0, None))
            if donor and donor.computed < length:
                return
            sequence = min(set(range(SEQUENCES)) - {slot.sequence for slot in self._slots()})
            if donor and length:
                self._llama.share(donor.sequence, sequence, length)
            generation.cached_tokens = length
            self._running.append(Slot(sequence, generation, length))
            self._waiting.popleft()

    def _slots(self) -> list[Slot]:
        return self._running + self._kept

    def _step(self) -> None:
        entries: list[Entry] = []
        ends: dict[Slot, int] = {}
        # Prompts go first, so that answers start together and are then decoded in full batches.
        for slot in sorted(self._running, key=lambda slot: slot.computed >= len(slot.generation.prompt)):
            tokens = slot.generation.tokens
            positions = range(slot.computed, len(tokens))[: BATCH - len(entries)]
            entries += [Entry(tokens[at], at, slot.sequence, at == len(tokens) - 1) for at in positions]
            if positions:
                ends[slot] = len(entries) - 1
        if not entries:
            return
        if not self._llama.decode(entries):
            self._make_room()
            return
        for slot, row in ends.items():
            slot.computed = entries[row].position + 1
            if entries[row].wants_logits:
                self._advance(slot, row)

    def _advance(self, slot: Slot, row: int) -> None:
        generation = slot.generation
        try:
            generation.advance(self._llama.logits(row))
        except RuntimeError as error:
            self._retire(slot)
            generation.done.set_exception(error)
            return
        if generation.finish_reason:
            self._retire(slot)
            generation.done.set_result(None)

    def _retire(self, slot: Slot) -> None:
        """Keep the prompt for later requests, in place of an older one with the same stem."""
        self._running.remove(slot)
        self._crowded = False
        self._llama.forget(slot.sequence, len(slot.generation.prompt))
        same = [kept for kept in self._kept if kept.generation.stem == slot.generation.stem]
        self._kept.append(slot)
        for old in same or self._kept[:-KEPT_PROMPTS]:
            self._kept.remove(old)
            self._llama.forget(old.sequence)

    def _make_room(self) -> None:
        """Drop the oldest kept prompt, or else send the newest generation back to wait."""
        if self._kept:
            self._llama.forget(self._kept.pop(0).sequence)
        elif len(self._running) > 1:
            slot = self._running.pop()
            self._llama.forget(slot.sequence)
            self._waiting.appendleft(slot.generation)
            self._crowded = True
        else:
            raise RuntimeError("llama.cpp found no room for a request that fits its context")

    def _fail_all(self, error: Exception) -> None:
        for slot in self._running:
            self._llama.forget(slot.sequence)
        for generation in [*self._waiting, *(slot.generation for slot in self._running)]:
            generation.done.set_exception(error)
        self._waiting.clear()
        self._running.clear()
