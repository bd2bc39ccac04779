import random

import pytest

import akapen
from akapen.onboarding.power import BROKEN, detectable_gain, fewest_fixed
from akapen.verdict import interval
from tests.support.desk import cases, write_cases


def simulated_power(count, gain, trials=1500):
    draw = random.Random(0)
    weights = [gain + BROKEN, BROKEN, 1 - gain - 2 * BROKEN]
    return sum(interval(draw.choices([1, -1, 0], weights, k=count))[0] > 0 for _ in range(trials)) / trials


@pytest.mark.parametrize("count", [10, 30, 100, 400])
def test_the_stated_gain_is_shown_four_times_in_five_and_a_smaller_one_is_not(count):
    gain = detectable_gain(count)
    assert simulated_power(count, gain) > 0.78
    assert simulated_power(count, gain * 0.85 - 0.01) < 0.78


def test_the_fewest_fixed_cases_are_the_verdicts():
    fixed = fewest_fixed(30)
    assert interval([1] * fixed + [0] * (30 - fixed))[0] > 0
    assert interval([1] * (fixed - 1) + [0] * (31 - fixed))[0] <= 0


def test_validate_states_the_gain_and_calls_no_model(desk, akapen_cli):
    assert akapen_cli("validate", desk, "--json").json["detectable_gain"] == detectable_gain(30)
    assert f"can detect a gain of {detectable_gain(30) * 100:.0f} points" in akapen_cli("validate", desk).out
    assert desk.calls == 0


def test_a_tiny_or_missing_split_gets_a_warning(desk):
    write_cases(desk.folder / "test.jsonl", cases("test", 3))
    desk.set(data={"train": "train.jsonl", "test": "test.jsonl"})
    found = akapen.validate(desk)
    assert found.detectable_gain is None
    assert "3 test cases are too few" in str(found.warnings)
    assert "no val cases" in str(found.warnings)


def test_a_test_case_that_is_also_in_train_is_refused(desk, akapen_cli):
    write_cases(desk.folder / "test.jsonl", cases("train", 3))
    ran = akapen_cli("validate", desk)
    assert (ran.status, "also at train.jsonl line 1" in ran.err) == (2, True)


@pytest.mark.parametrize("typed", ["{text}", "｛｛Text｝｝"])
def test_a_placeholder_that_would_not_be_filled_gets_a_warning(typed, desk):
    desk.write("prompt.md", f'# Refund policy\n{{{{text}}}} {{"label": 1}}\n{typed}\n')
    [warning] = [each for each in akapen.validate(desk).warnings if each.startswith("prompt.md")]
    assert warning.startswith(f"prompt.md line 3: {typed} is sent as it stands")
