"""Which cases belong together: duplicates, near-duplicates and the turns of one conversation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from akapen.cases.case import Case
from akapen.cases.content import Turns, content, conversation, texts, values
from akapen.cases.similar import Pairs, near_pairs

TEMPLATE_SHARE = 0.25
TEMPLATE_SIZE = 20
"""Look-alikes that make up more than this share and this number of the cases are a form, not copies."""


class Links:
    """Pairs of positions in `cases`, from the surest kind to the loosest."""

    def __init__(self, cases: Sequence[Case], inputs: Sequence[str]) -> None:
        self.contents = [content(case, inputs) for case in cases]
        said = [texts(values(case, inputs)) for case in cases]
        histories = [history for _, history in self.contents]
        continued, same_opening = _continuations(said, histories)
        self.certain = _pairs(
            [*_equal(self.contents), *_equal(conversation(case) for case in cases), *continued]
        )
        self.same_opening = _pairs(same_opening)
        self.near = near_pairs(_distinctive(said, histories))

    def components(self, *pairs: Pairs) -> NDArray[np.int64]:
        """A number for each case, shared by those that the pairs connect."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        left, right = np.concatenate(pairs).T
        count = len(self.contents)
        graph = coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(count, count))
        return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)

    def groups(self) -> list[int]:
        """A number for each case, shared by those that must stay in one split."""
        limit = max(TEMPLATE_SIZE, TEMPLATE_SHARE * len(self.contents))
        kept = [self.certain]
        for pairs in (self.same_opening, self.near):
            family = self.components(pairs)
            # Exact copies count once, so that a much-repeated message keeps its near-duplicates.
            distinct = list({key: at for at, key in enumerate(self.contents)}.values())
            sizes = np.bincount(family[distinct], minlength=len(family))
            kept.append(pairs[sizes[family[pairs[:, 0]]] <= limit])
        return list(self.components(*kept).tolist())


def _pairs(pairs: Sequence[tuple[int, int]]) -> Pairs:
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _equal(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    for at, key in enumerate(keys):
        if key and first.setdefault(key, at) != at:
            yield first[key], at


def _continuations(
    said: Sequence[list[str]], histories: Sequence[Turns]
) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Cases that another's history goes on from: surely, and perhaps only by a common greeting."""
    # Every history is a path in one tree of turns. Node 0 is the empty history.
    nodes: dict[tuple[int, tuple[str, str]], int] = {}
    paths: dict[int, list[int]] = {}
    for at, history in enumerate(histories):
        node = 0
        for turn in history:
            node = nodes.setdefault((node, turn), len(nodes) + 1)
            paths.setdefault(at, []).append(node)
    if not nodes:
        return [], []
    sure: dict[int, list[int]] = {}
    perhaps: dict[int, list[int]] = {}
    for at, history in enumerate(histories):
        end = paths[at][-1] if history else 0
        begun = any(role == "user" for role, _ in history)
        if begun:
            perhaps.setdefault(end, []).append(at)
        for text in said[at]:
            if following := nodes.get((end, ("user", text))):
                (sure if begun else perhaps).setdefault(following, []).append(at)

    def linked(marks: dict[int, list[int]]) -> list[tuple[int, int]]:
        pairs = [(marked[0], at) for marked in marks.values() for at in marked[1:]]
        return pairs + [(marks[node][0], at) for at, path in paths.items() for node in path if node in marks]

    return linked(sure), linked(perhaps)


def _distinctive(said: Sequence[list[str]], histories: Sequence[Turns]) -> list[str]:
    """Each case's text, without what many cases share, such as a policy pasted into every row."""
    pieces = [
        [*(text for role, text in history if role == "user"), *own] if history else own
        for own, history in zip(said, histories, strict=True)
    ]
    counts = Counter(text for own in pieces if len(own) > 1 for text in set(own))
    common = max(3, len(pieces) // 10)
    return [
        " ".join(text for text in own if counts[text] <= common) if len(own) > 1 else "".join(own)
        for own in pieces
    ]
