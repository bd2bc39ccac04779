import random

import pytest

from akapen.cases import Case
from akapen.rollout import Answer, Rollout
from akapen.verdict import compare, interval
from metrics import Mark, Marking


def rollouts(scores, gates=()):
    def marking(n, score):
        status = "unscored" if score is None else "passed" if score == 1 else "failed"
        return Marking(score, (Mark("check", status, score, gate=n in gates),))

    return [
        Rollout("c", "test", Case(str(n), {}), Answer(), marking(n, score)) for n, score in enumerate(scores)
    ]


NO_TRUE_GAIN = {
    "coin flips": lambda rng: (float(rng.random() < 0.5), float(rng.random() < 0.5)),
    "mostly right": lambda rng: (float(rng.random() < 0.9), float(rng.random() < 0.9)),
    "graded": lambda rng: (rng.choice([0, 0.5, 0.75, 1]), rng.choice([0, 0.5, 0.75, 1])),
    "rare collapse": lambda rng: (0.5, 0.6 if rng.random() < 5 / 6 else 0.0),
}


@pytest.mark.parametrize("size", [10, 30, 300])
@pytest.mark.parametrize("world", NO_TRUE_GAIN)
def test_in_a_simulation_with_no_true_gain_at_most_5_percent_say_improved(world, size):
    rng = random.Random(0)
    runs = [[NO_TRUE_GAIN[world](rng) for _ in range(size)] for _ in range(1000)]
    assert sum(interval([after - before for before, after in run])[0] > 0 for run in runs) <= 50


def test_a_clear_gain_is_improved_and_a_clear_loss_is_worse():
    low, high = rollouts([0] * 7 + [1] * 3), rollouts([1] * 10)
    assert (compare(low, high).verdict, compare(high, low).verdict) == ("improved", "worse")
    assert compare(low, high).fixed == compare(high, low).broken == list("0123456")


def test_ten_small_equal_gains_prove_nothing():
    assert compare(rollouts([0.5] * 10), rollouts([0.6] * 10)).verdict == "no_demonstrated_gain"


def test_it_is_never_improved_if_gate_failures_rose():
    result = compare(rollouts([0] * 50), rollouts([0] + [1] * 49, gates={0}))
    assert result.interval[0] > 0.5
    assert (result.verdict, result.new_gate_failures) == ("no_demonstrated_gain", ["0"])


def test_unscored_cases_are_left_out_and_many_of_them_rule_out_improved():
    few = compare(rollouts([0] * 20), rollouts([None] + [1] * 19))
    assert (few.verdict, few.after, few.unscored) == ("improved", 1, 1)
    assert compare(rollouts([0] * 20), rollouts([None] * 5 + [1] * 15)).verdict == "no_demonstrated_gain"


def test_repeats_of_a_case_count_as_one():
    once = compare(rollouts([0, 0, 1]), rollouts([1, 1, 1]))
    assert compare(rollouts([0, 0, 1]) * 9, rollouts([1, 1, 1]) * 9) == once
