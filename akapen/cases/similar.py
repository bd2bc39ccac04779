"""Near-duplicate texts, found by MinHash in about linear time."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Pairs = NDArray[np.int64]
"""Shape (n, 2): positions of two things that belong together."""

THRESHOLD = 0.7
"""The share of four-byte runs in common. Four bytes of UTF-8 are four letters, or about two kana."""

_HASHES = 128
_BAND = 4
_NEIGHBOURS = 2
_BLOCK_BYTES = 60_000  # small enough to stay in the processor's cache for all the hashes
_NOISE = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+")


def near_pairs(texts: Sequence[str]) -> Pairs:
    """Enough pairs to connect texts that differ only in numbers, punctuation or a few words."""
    first: dict[bytes, int] = {}
    same = []
    for at, text in enumerate(texts):
        letters = _NUMBER.sub("0", _NOISE.sub("", text)).encode()
        if letters.strip(b"0") and first.setdefault(letters, at) != at:
            same.append((first[letters], at))
    pairs = np.array(same, dtype=np.int64).reshape(-1, 2)
    if len(first) < 2:
        return pairs
    positions = np.fromiter(first.values(), dtype=np.int64)
    return np.concatenate([pairs, positions[_alike(_signatures(list(first)))]])


def _signatures(texts: Sequence[bytes]) -> NDArray[np.uint8]:
    """One byte of each minimum hash, which is enough to estimate how much two texts share."""
    draw = random.Random(0)
    factors = [np.uint32(draw.getrandbits(32) | 1) for _ in range(_HASHES)]
    result = []
    for block in _blocks(texts):
        data = np.frombuffer(b"".join(block), dtype=np.uint8).astype(np.uint32)
        runs = data[:-3] << 24 | data[1:-2] << 16 | data[2:-1] << 8 | data[3:]
        ends = np.cumsum([len(text) for text in block])
        runs = np.delete(runs, (ends[:-1, None] - np.arange(1, 4)).ravel())  # those across two texts
        starts = np.concatenate([[0], ends[:-1]]) - 3 * np.arange(len(block))
        for _ in range(2):
            runs *= np.uint32(0x9E3779B1)
            runs ^= runs >> 15
        least = np.stack([np.minimum.reduceat(runs * factor, starts) for factor in factors], axis=1)
        result.append((least * np.uint32(0x85EBCA6B) >> 24).astype(np.uint8))
    return np.concatenate(result)


def _blocks(texts: Sequence[bytes]) -> Iterator[list[bytes]]:
    block: list[bytes] = []
    size = 0
    for text in texts:
        block.append(text.ljust(4))
        size += len(text)
        if size >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


def _alike(signatures: NDArray[np.uint8]) -> Pairs:
    """Sort by each band in turn and compare neighbours only, so that a crowded band costs no more."""
    count = len(signatures)
    bands = np.ascontiguousarray(signatures.view(f"<u{_BAND}").T).astype(np.uint64)
    found = []
    for band, following in zip(bands, np.roll(bands, -1, axis=0), strict=True):
        order = np.argsort(band << np.uint64(32) | following)
        ordered = band[order]
        for step in range(1, _NEIGHBOURS + 1):
            at = np.flatnonzero(ordered[step:] == ordered[:-step])
            left, right = order[at], order[at + step]
            equal = signatures.take(left, axis=0) == signatures.take(right, axis=0)
            agree = np.bitwise_count(equal.view(np.uint64)).sum(axis=1, dtype=np.uint8)
            close = agree >= THRESHOLD * _HASHES
            found.append(np.minimum(left, right)[close] * count + np.maximum(left, right)[close])
    return np.stack(np.divmod(np.unique(np.concatenate(found)), count), axis=1)
