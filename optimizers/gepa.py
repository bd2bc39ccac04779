"""`dspy.GEPA`: mutate a candidate from the notes on a few train cases, and validate those that gain."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import dspy
from pydantic import Field

from akapen.search.search import Search
from optimizers.stand_in import Bridge


@dataclass(frozen=True)
class Gepa:
    selection: Literal["pareto", "best"] = "pareto"
    """The next parent: one that is best on some validation case, or the best overall."""
    parts: Literal["round_robin", "all"] = "round_robin"
    """Which parts of a bot of several steps are rewritten in one step."""
    merge: bool = True
    """Whether to join improvements to different parts."""
    frontier: Literal["instance", "objective", "hybrid", "cartesian"] = "instance"
    """What the Pareto frontier is kept over: cases, checks, both, or each check on each case."""
    minibatch: Annotated[int, Field(gt=0)] = 4
    """Train cases on which a child must beat its parent to be validated."""

    def run(self, search: Search) -> None:
        bridge = Bridge(search)
        size = min(self.minibatch, len(search.train))
        hooks = _Hooks(bridge, size)
        gepa = dspy.GEPA(
            hooks.metric,
            max_metric_calls=2**31,  # It counts repeats too; `hooks.should_stop` goes by the true count.
            reflection_minibatch_size=size,
            candidate_selection_strategy="pareto" if self.selection == "pareto" else "current_best",
            component_selector=self.parts,
            use_merge=self.merge and len(search.parts) > 1,
            instruction_proposer=hooks.propose,
            num_threads=search.concurrency,
            seed=search.random_seed,
            gepa_kwargs={
                "frontier_type": self.frontier,
                "stop_callbacks": [hooks.should_stop],
                "acceptance_criterion": hooks,
            },
        )
        bridge.compile(gepa, search.train)


class _Hooks:
    def __init__(self, bridge: Bridge, minibatch: int) -> None:
        self._bridge, self._search, self._minibatch = bridge, bridge.search, minibatch
        self._left = self._idle = 0

    def metric(self, gold: Any, pred: Any, trace: Any = None, name: Any = None, own_trace: Any = None) -> Any:
        rollout = self._bridge.rollout(pred)
        scores = {mark.check: mark.score for mark in rollout.marking.marks if mark.score is not None}
        score = self._bridge.score(pred)
        return dspy.Prediction(
            score=score, feedback=rollout.note, objective_scores=scores or {"score": score}
        )

    def propose(
        self, candidate: dict[str, str], reflective_dataset: dict[str, Any], components_to_update: list[str]
    ) -> dict[str, str]:
        bridge, texts = self._bridge, {}
        parent = bridge.candidate(candidate)
        done = self._search.answered(parent)
        for name in components_to_update:
            part = bridge.parts[name]
            focus = [
                bridge.cases[int(record["Inputs"]["case"])] for record in reflective_dataset.get(name, ())
            ]
            if any(done[case].failures(part) for case in focus) and (
                child := bridge.propose(parent, part, focus)
            ):
                texts[name] = bridge.handle(child.texts[part])
        return texts

    def should_accept(self, proposal: Any, state: Any) -> bool:
        """GEPA's own rule, over the cases that were scored on both sides."""
        sides = [
            map(self._bridge.rollout, each.outputs) for each in (proposal.eval_before, proposal.eval_after)
        ]
        pairs = [(old.score, new.score) for old, new in zip(*sides, strict=True)]
        return sum(new - old for old, new in pairs if old is not None and new is not None) > 1e-9

    def should_stop(self, gepa_state: Any) -> bool:
        search = self._search
        self._idle = self._idle + 1 if search.rollouts_left == self._left else 0
        self._left = search.rollouts_left
        # A child that could not be validated could not win.
        if search.rollouts_left < len(search.val) + 2 * self._minibatch:
            raise search.stop("max_rollouts")
        if self._idle > 10 + 2 * len(search.parts) * math.ceil(len(search.train) / self._minibatch):
            raise search.stop("nothing_to_fix")
        return False
