"""What the core does around any optimizer."""

from contextlib import suppress

import pytest

import akapen
from akapen.errors import Halt
from tests.support.desk import RULES, task, with_next_rule
from tests.support.server import Fault, text_of


class Steps:
    """Validates two proposals, one on the other, then calls `then`."""

    def __init__(self, then=lambda search: None):
        self.then = then

    def run(self, search):
        candidate = search.seed
        for _ in range(2):
            candidate = search.propose(candidate, "prompt")
            search.evaluate(candidate, search.val)
        self.then(search)


def optimize(desk, optimizer, proposer=lambda context: with_next_rule(context.text), **options):
    return akapen.optimize(desk, optimizer=optimizer, proposer=proposer, progress=False, **options)


def crash(search):
    raise ValueError("crash")


def test_a_run_that_is_going_on_cannot_be_resumed(desk):
    def resume(search):
        with pytest.raises(akapen.InputError, match="still going on"):
            optimize(desk, Steps(), resume=True)

    assert optimize(desk, Steps(resume)).verdict == "improved"


def test_a_validation_case_that_always_fails_does_not_bar_every_winner(desk):
    desk.task.script = lambda body: Fault(400) if "val-case aaa" in text_of(body) else task(body)
    assert RULES["delivery"] in optimize(desk, Steps()).prompt


def test_a_halt_that_the_optimizer_swallows_is_still_the_reason(desk):
    def overspend(search):
        with suppress(Halt):
            search.evaluate(search.seed, search.train)

    assert optimize(desk, Steps(overspend), max_rollouts=30).result["stopped_by"] == "max_rollouts"


def test_a_thread_left_behind_by_the_optimizer_cannot_disturb_the_test(desk):
    kept = []

    def script(body):
        if "test-case" in text_of(body):
            with suppress(Halt):
                kept[0].rollout(kept[0].seed, kept[0].train[0])
        return task(body)

    desk.task.script = script
    assert optimize(desk, Steps(kept.append), max_rollouts=27).verdict == "improved"


def test_a_resumed_search_that_takes_another_path_keeps_to_the_rollouts(desk):
    with pytest.raises(akapen.RunError, match="crash"):
        optimize(desk, Steps(crash), max_rollouts=30)
    other = Steps()
    other.run = lambda search: search.evaluate(search.seed, search.train)
    run = optimize(desk, other, resume=True)
    assert (
        run.result["rollouts"] == sum("test-case" not in text_of(each) for each in desk.task.requests) == 30
    )


def test_a_proposal_made_after_an_error_is_replayed(desk):
    asked = []

    def flaky(context):
        asked.append(1)
        if len(asked) == 1:
            raise KeyError("once")
        return with_next_rule(context.text)

    with pytest.raises(akapen.RunError, match="crash"):
        optimize(desk, Steps(crash), flaky)
    assert optimize(desk, Steps(), flaky, resume=True).verdict == "improved"
    assert len(asked) == 3


def test_a_wrong_key_for_a_judge_of_few_cases_shows_before_any_rollout(desk, serve):
    judged = {"type": "judge", "field": "label", "criterion": "Polite.", "when": {"id": "val8"}}
    desk.set(checks=[*desk.settings["checks"], judged])
    desk.set_model("judge", **serve(lambda body: Fault(401)).model("judge"))
    with pytest.raises(akapen.RunError, match="judge model"):
        optimize(desk, Steps())
    assert not desk.task.requests
