"""The closing summary of a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from akapen.rollout import Rollout
from akapen.tally import by_check, by_kind, by_tag, pass_rate
from akapen.verdict import Comparison
from akapen.views.parts import diff, percent, plain, points, rendered, some, spend_table, table

if TYPE_CHECKING:
    from akapen.run import Run

_STOPS = {
    "finished": "the optimizer had finished",
    "max_rollouts": "its rollouts ran out",
    "max_cost": "the rest of the cost cap was needed for the test",
    "max_tokens": "the rest of the token cap was needed for the test",
    "max_minutes": "the rest of the time was needed for the test",
    "no_new_proposals": "ten proposals in a row brought nothing new",
    "nothing_to_fix": "no train case failed",
}


def view(run: Run) -> RenderableType:
    blocks = list(_optimized(run) if run.kind == "optimize" else _scored(run))
    if spend := run.spend():
        blocks.insert(-1, spend_table(spend))
    return Group(*(each for block in blocks for each in ("", block)))


def as_text(run: Run) -> str:
    return rendered(view(run))


def before_and_after(before: Sequence[Rollout], after: Sequence[Rollout]) -> Iterator[RenderableType]:
    old, new = by_check(before), by_check(after)
    rows = [
        (_check_name(name, each), *(_passes(side.get(name)) for side in (old, new)))
        for name, each in (old | new).items()
    ]
    yield table(("check", "before", "after"), rows)
    old, new = by_tag(before), by_tag(after)
    if tags := [
        (tag, new[tag]["cases"], percent(old[tag]["score"]), percent(new[tag]["score"]))
        for tag in new
        if tag in old
    ]:
        yield table(("tag", "cases", "before", "after"), tags)


def verdict_lines(verdict: str, test: Comparison, cases: str) -> list[str]:
    low, high = map(points, test.interval)
    lines = [
        f"Verdict: {verdict.replace('_', ' ')}. {percent(test.before)} → {percent(test.after)} "
        f"on {test.cases} {cases} ({points(test.gain)} points; 95% interval {low} to {high}).",
        f"Fixed {some(test.fixed)}. Broken {some(test.broken)}. "
        f"New gate failures {some(test.new_gate_failures)}.",
    ]
    if test.gates_rose:
        lines.append(
            "Gate failures rose from {} to {}, which rules out `improved`.".format(*test.gate_failures)
        )
    if test.broken_must_pass:
        lines.append(f"Must-pass cases broken: {some(test.broken_must_pass)}.")
    if test.unscored:
        lines.append(f"{test.unscored} cases were not scored on both sides, and are left out.")
    return lines


def _check_name(name: str, tally: dict[str, object]) -> str:
    return f"{name} (gate)" if tally["gate"] else name


def _passes(tally: dict[str, float] | None) -> str:
    return f"{tally['passed']}/{tally['scored']}" if tally and tally["scored"] else "-"


def _optimized(run: Run) -> Iterator[RenderableType]:
    seed, winner, result = run.seed, run.winner, run.result
    for part, text in winner.prompts.items():
        if text != seed.prompts[part]:
            yield Group(plain(f"Changes to {part}", "bold"), diff(seed.prompts[part], text))
        if demos := winner.candidate.demos.get(part):
            yield plain(f"Demos for {part}, from train cases: {some([demo.case for demo in demos])}")
    if winner.id == seed.id:
        reasons = [f"Candidate {id[:6]}: {why}." for id, why in list(result["passed_over"].items())[:3]]
        yield plain(
            "\n".join(["No candidate could replace the seed, so the prompt stays as it is.", *reasons])
        )
    yield from before_and_after(run.before, run.after)
    proposals = run.proposals()
    rejected = [each["rejection"] for each in proposals if each["rejection"]]
    lines = [
        f"The search took {result['rollouts']} rollouts and {len(proposals)} proposals, and stopped because "
        f"{_STOPS.get(result['stopped_by'], result['stopped_by'])}."
    ]
    if rejected:
        lines.append(f"The guard rejected {len(rejected)}; the last because {rejected[-1]}.")
    if not result.get("tested"):
        lines.append("The test is not complete. Finish it with `akapen optimize --resume` and a higher cap.")
    yield plain("\n".join(lines))
    first, *rest = verdict_lines(run.verdict, run.comparison, "unseen test cases")
    yield Group(plain(first, "bold"), *map(plain, rest), plain(f"Run {run.id}", "dim"))


def _scored(run: Run) -> Iterator[RenderableType]:
    rollouts = run.after
    checks = by_check(rollouts).items()
    rows = [(_check_name(name, each), _passes(each), percent(each["score"])) for name, each in checks]
    yield table(("check", "passed", "score"), rows)
    if tags := by_tag(rollouts):
        rows_by_tag = [
            (tag, t["cases"], percent(t["pass_rate"]), percent(t["score"])) for tag, t in tags.items()
        ]
        yield table(("tag", "cases", "passed", "score"), rows_by_tag)
    if kinds := by_kind(rollouts)[:8]:
        examples = [(k["check"], f"{k['cases'][0]}: {k['note']}", len(k["cases"])) for k in kinds]
        yield table(("failure", "for example", "cases"), examples, left=2)
    unscored = [each for each in rollouts if each.score is None]
    line = f"Score {percent(run.score)} on {len(rollouts) - len(unscored)} {run.options['split']} answers; "
    lines = [plain(f"{line}{percent(pass_rate(rollouts))} pass every check.", "bold")]
    if unscored:
        lines.append(plain(f"{len(unscored)} unscored, such as {unscored[0].case.id}: {unscored[0].note}"))
    yield Group(*lines, plain(f"Run {run.id}", "dim"))
