"""What a prompt must reach for CI to pass."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from akapen.errors import InputError
from akapen.lab.comparing import Difference
from akapen.lab.history import finished_runs
from akapen.lab.pairing import Side
from akapen.lab.sides import named_run, prompt_file, side_of
from akapen.project import Project
from akapen.run import Run
from akapen.tally import overall
from akapen.views.parts import percent, some

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Thresholds:
    fail_under: float | None = None
    baseline: Side | Path | None = None
    """Recorded answers, or a prompt file that is scored in the same run."""
    tolerance: float = 0.0

    def __post_init__(self) -> None:
        for name, share in {"fail_under": self.fail_under, "tolerance": self.tolerance}.items():
            if share is not None and not 0 <= share <= 1:
                hint = f"; for {share:g}%, write {share / 100:g}" if 1 < share <= 100 else ""
                raise InputError(f"{name} is {share:g}, but scores run from 0 to 1{hint}")
        if self.tolerance and not self.baseline:
            raise InputError("tolerance applies to fail_on_regression, which was not asked for")

    def __bool__(self) -> bool:
        return self.fail_under is not None or self.baseline is not None

    def judge(self, run: Run) -> Iterator[dict[str, Any]]:
        """Each threshold on each of the run's prompts."""
        split, candidates = run.options["split"], run.candidates()
        sides = {each: Side(each.name, run, candidates[each.candidate], split) for each in run.versions}
        baseline = next((side for each, side in sides.items() if each.baseline), self.baseline)
        for side in (side for each, side in sides.items() if not each.baseline):
            results = overall(side.rollouts, run.result["cases"], run.options["repeats"])
            judged = {}
            if self.fail_under is not None:
                met = results["score"] is not None and results["score"] >= self.fail_under - _ROUNDING
                words = f"scores {percent(results['score'])}, and must reach {percent(self.fail_under)}"
                judged["fail_under"] = met, words
            if isinstance(baseline, Side):
                judged["fail_on_regression"] = self._held(Difference(baseline, side))
            for name, (met, words) in judged.items():
                if results["unscored"]:
                    met, words = False, f"has unscored cases ({results['unscored']} of {results['cases']})"
                yield {"threshold": name, "prompt": side.name, "met": met, "message": f"{side.name} {words}."}

    def _held(self, difference: Difference) -> tuple[bool, str]:
        test, name = difference.comparison, difference.before.name
        paired = len({each.case.id for each in difference.pairs.after})
        if test.unscored or any(each.score is None for each in difference.pairs.before):
            return False, f"cannot be held against {name}, which has unscored cases"
        if paired < max(1, difference.pairs.unpaired[1]):
            return False, f"cannot be held against {name}: most cases are new or changed since"
        faults = {
            "broken": test.broken if test.gain < -self.tolerance - _ROUNDING else None,
            "new gate failures": test.new_gate_failures or None,
            "must-pass cases broken": test.broken_must_pass or None,
        }
        found = [f"; {fault}: {some(cases)}" for fault, cases in faults.items() if cases is not None]
        scores = f"scores {percent(test.after)} against {percent(test.before)} for {name} on {paired} cases"
        return not found, scores + "".join(found)


def find_baseline(project: Project, given: str | Path | bool, split: str, *, own: bool) -> Side | Path | None:
    """`own` says that the project's own prompt is to be scored. Otherwise that is the default baseline."""
    if given is False or given is None:
        return None
    if given is True:
        if not own:
            return project.folder / next(iter(project.prompt_files.values()))
        side = side_of(_last_good_run(project, split), split)
    elif file := prompt_file(project.folder, given):
        return file
    else:
        run, version = named_run(project.folder, str(given))
        side = side_of(run, split, version)
    if side.run.fingerprints["checks"] != project.fingerprints()["checks"]:
        raise InputError(
            f"the checks have changed since run {side.run.id}, so its scores are no baseline; "
            f"first run `akapen rescore --run {side.run.id}`"
        )
    return side


def _last_good_run(project: Project, split: str) -> Run:
    """Never a run that missed a threshold, or a second try would let a regression through."""
    today = project.whole(project.seed)
    unjudged = []
    for run in finished_runs(project.folder):
        is_own = run.outcome == "scores" and not run.options.get("prompt")
        if not is_own or run.options.get("split") != split or run.result.get("stopped_by") != "finished":
            continue
        if run.result.get("thresholds_met"):
            return run
        if "thresholds_met" not in run.result:
            unjudged.append(run)
    if not unjudged:
        raise InputError(
            f"there is no earlier evaluation on {split} cases to find a regression against; "
            "run `akapen eval` on the good prompt first, or name its file: --fail-on-regression FILE"
        )
    # A plain `akapen eval` after an edit must not become that edit's baseline.
    return next((run for run in unjudged if run.seed.prompts != today), unjudged[0])
