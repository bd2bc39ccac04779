"""How alike cases are, by their words. It costs no model call."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from akapen.guard.text import words


def likeness(texts: Sequence[str]) -> NDArray[np.float64]:
    """Cosine similarity of each pair, over words, their stems and pairs of them, weighted by rarity."""
    from scipy.sparse import csr_array

    features = [_features(text) for text in texts]
    counts = Counter(feature for each in features for feature in each)
    columns = {feature: index for index, feature in enumerate(counts)}
    rows = [row for row, each in enumerate(features) for _ in each]
    flat = [feature for each in features for feature in each]
    weights = [math.log(1 + len(texts) / counts[feature]) for feature in flat]
    matrix = csr_array((weights, (rows, [columns[f] for f in flat])), shape=(len(texts), len(columns) or 1))
    products: NDArray[np.float64] = (matrix @ matrix.T).toarray()
    norms = np.sqrt(products.diagonal()) + 1e-12
    return np.asarray(products / np.outer(norms, norms))


def _features(text: str) -> list[str]:
    found = [word[:5] for word in words(text[:2000])]
    return list(dict.fromkeys([*found, *map(" ".join, pairwise(found))]))
