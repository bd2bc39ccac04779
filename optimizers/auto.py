"""`auto`: races one edit at a time against the best so far, and spends on the kinds of edit that pay."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from akapen.candidate import Candidate
from akapen.search.search import Search
from akapen.verdict import compare
from optimizers.moves import Move
from optimizers.moves.demos import CoveringDemos, HardDemos
from optimizers.moves.diagnosis import Diagnosis
from optimizers.moves.glossary import Glossary
from optimizers.moves.own_demos import OwnDemos
from optimizers.moves.pool import Pool
from optimizers.moves.rewrite import Rewrite
from optimizers.race import race

Part = Literal["demos", "hard_demos", "glossary", "rewrite", "racing", "prune"]

_PATIENCE = 8
_MISSES = 3


@dataclass
class _Arm:
    move: Move
    gained: float = 0.0
    tries: int = 0
    misses: int = 0
    """Turns in a row on which it had nothing to offer."""

    @property
    def worth(self) -> float:
        return (self.move.promise + self.gained / 4) / (1 + self.tries + 4 * self.misses)


@dataclass(frozen=True)
class Auto:
    without: tuple[Part, ...] = ()
    """Parts to switch off, to see what each adds."""

    def run(self, search: Search) -> None:
        arms = [_Arm(move) for move in _moves(search, self.without).values()]
        champion, raced, fruitless = search.seed, [search.seed], 0
        while fruitless < _PATIENCE and not _is_perfect(search, champion):
            if search.rollouts_left < len(search.val):
                raise search.stop("max_rollouts")
            arm = max((arm for arm in arms if arm.misses < _MISSES), key=lambda arm: arm.worth, default=None)
            if arm is None:
                break
            challenger = arm.move.challenger(champion)
            arm.misses = 0 if challenger else arm.misses + 1
            if not challenger:
                continue
            gain = self._race(search, champion, challenger, raced)
            if gain > 0 and (repaired := _with_gate_rules(search, challenger)):
                challenger, gain = repaired, self._race(search, champion, repaired, raced)
            arm.tries, fruitless = arm.tries + 1, fruitless + 1
            if gain > 0 and _may_win(search, challenger):
                champion, fruitless = challenger, 0
                arm.gained += gain
                for each in arms:
                    each.misses = 0
        if "prune" not in self.without:
            _prune(search, champion, raced)

    def _race(
        self, search: Search, champion: Candidate, challenger: Candidate, raced: list[Candidate]
    ) -> float:
        gain = race(search, champion, challenger, raced, early="racing" not in self.without)
        raced.append(challenger)
        return round(gain or 0.0, 9)


def _moves(search: Search, without: tuple[Part, ...]) -> dict[Part, Move]:
    diagnosis, pool = Diagnosis(search), Pool(search)
    moves: dict[Part, Move] = {} if "rewrite" in without else {"rewrite": Rewrite(search, diagnosis)}
    if search.label_fields and len(search.outputs) == len(search.parts) == 1:
        moves["glossary"] = Glossary(pool)
    if search.max_demos and pool.is_labelled:
        moves |= {"demos": CoveringDemos(pool), "hard_demos": HardDemos(pool, diagnosis)}
    elif search.max_demos:
        moves["demos"] = OwnDemos(pool, moves.get("rewrite"))
    return {name: move for name, move in moves.items() if name not in without}


def _is_perfect(search: Search, champion: Candidate) -> bool:
    done = search.answered(champion)
    return all(done[case].passed for case in search.val)


def _may_win(search: Search, candidate: Candidate) -> bool:
    """Building on one that the core would pass over would waste the rest of the search."""
    val = compare(search.evaluate(search.seed, search.val), search.evaluate(candidate, search.val))
    return not (val.gates_rose or val.broken_must_pass)


def _with_gate_rules(search: Search, candidate: Candidate) -> Candidate | None:
    """A second chance for one that gains but fails more gates: the general rules of those gates."""
    if _may_win(search, candidate):
        return None
    done, part = search.answered(candidate), search.parts[-1]
    rules = {mark.rule for case in search.val for mark in done[case].failures(part) if mark.gate}
    text = "\n".join([candidate.texts[part].rstrip(), *sorted(filter(None, rules))]) + "\n"
    return search.edit(candidate, part, text, "gate rules") if any(rules) else None


def _prune(search: Search, champion: Candidate, raced: list[Candidate]) -> None:
    """Validates shorter forms of the champion. Of candidates that score the same, the shortest wins."""
    for part in search.parts:
        demos = champion.demos.get(part, ())
        without_edits = champion.with_text(part, search.seed.texts[part])
        for shorter in (without_edits, champion.with_demos(part, demos[len(demos) // 2 :])):
            if search.rollouts_left >= len(search.val) and not search.answered(shorter):
                race(search, champion, search.register(shorter, champion, "prune"), raced, early=False)
