"""A recorded run, as users read it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from akapen.errors import InputError
from akapen.record.reader import RecordedCandidate, RunReader
from akapen.record.store import Store
from akapen.rollout import Rollout, mean_score
from akapen.tally import by_check, by_tag, pass_rate
from akapen.verdict import Comparison, Verdict, compare

if TYPE_CHECKING:
    import pandas as pd


class Run(RunReader):
    """`Run(folder)` is the project's latest run; `Run(folder, id)` any other."""

    def __init__(self, folder: str | Path = ".", run: str | None = None, kind: str | None = None) -> None:
        super().__init__(Store(Path(folder)), run, kind)

    @cached_property
    def seed(self) -> RecordedCandidate:
        for candidate in self.candidates().values():
            return candidate
        raise InputError(f"run {self.id} ended before its first answer")

    @cached_property
    def winner(self) -> RecordedCandidate:
        """Of an `optimize` run. In any other, the prompt that was scored."""
        if self.kind != "optimize":
            return self.seed
        if "winner" not in self.result:
            raise InputError(f"run {self.id} has no winner yet; continue it with `akapen optimize --resume`")
        return self.candidates()[self.result["winner"]]

    @property
    def prompt(self) -> str:
        """The winner's whole text."""
        return self.winner.prompt

    @cached_property
    def before(self) -> list[Rollout]:
        """The seed's test answers."""
        return self.rollouts(self.seed.id, "test")

    @cached_property
    def after(self) -> list[Rollout]:
        """The winner's test answers, or all answers of a run that has no search."""
        return self.rollouts(self.winner.id, "test" if self.kind == "optimize" else None)

    @cached_property
    def comparison(self) -> Comparison:
        test = compare(self.before, self.after, self.result.get("test_cases"))
        return replace(test, interval=(0.0, 0.0)) if self.winner.id == self.seed.id else test

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict if self.result.get("tested") else "no_demonstrated_gain"

    @property
    def score(self) -> float | None:
        """From 0 to 1, over the scored cases of `after`."""
        return mean_score(self.after)

    @property
    def cost(self) -> float | None:
        """In US dollars. None if a model's price is unknown."""
        costs = [role["cost"] for role in self.spend().values()]
        return None if None in costs else float(sum(costs))

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        own = self._optimized() if self.kind == "optimize" else self._scored()
        return {
            "run": self.id,
            **own,
            "cost": self.cost,
            "spend": self.spend(),
            "seconds": round(self.seconds, 2),
        }

    def frame(self, table: str = "cases") -> pd.DataFrame:
        """`cases`, `checks`, `candidates` or `calls` as a tidy data frame."""
        from akapen.frames import frame

        return frame(self, table)

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.kind}, {self.status}>"

    def __str__(self) -> str:
        from akapen.views.run import as_text

        return as_text(self)

    def _scored(self) -> dict[str, Any]:
        rollouts = self.after
        return {
            "split": self.options.get("split"),
            "score": self.score,
            "pass_rate": pass_rate(rollouts),
            "cases": len({each.case.id for each in rollouts}),
            "unscored": len({each.case.id for each in rollouts if each.score is None}),
            "checks": by_check(rollouts),
            "tags": by_tag(rollouts),
        }

    def _optimized(self) -> dict[str, Any]:
        test = self.comparison
        return {
            "verdict": self.verdict,
            "baseline": test.before,
            "best": test.after,
            "interval": list(test.interval),
            "fixed": len(test.fixed),
            "broken": len(test.broken),
            "new_gate_failures": len(test.new_gate_failures),
            "cases": test.cases + test.unscored,
            "unscored": test.unscored,
            "checks": {"baseline": by_check(self.before), "best": by_check(self.after)},
            "tags": {"baseline": by_tag(self.before), "best": by_tag(self.after)},
            "rollouts": self.result["rollouts"],
            "stopped_by": self.result["stopped_by"],
            "prompt": self.prompt,
            "prompts": self.winner.prompts,
            "demos": self.winner.candidate.dump()["demos"],
        }
