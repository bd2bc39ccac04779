from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multinomial

from metrics.agreement import (
    Confusion,
    cohens_kappa,
    compare,
    confusion,
    length_bias,
    position_bias,
    self_agreement,
)


def kappa_of(*cells):
    return cohens_kappa(Confusion((True, False), (cells[:2], cells[2:])))


def test_kappa_matches_a_worked_table():
    # 35 of 50 agree and chance gives 25, so (35 - 25) / (50 - 25).
    assert kappa_of(20, 5, 10, 15).value == pytest.approx(0.4)


def test_kappa_of_three_labels():
    table = confusion(list("aabbcc"), list("aabccb"))
    assert table == Confusion(("a", "b", "c"), ((2, 0, 0), (0, 1, 1), (0, 1, 1)))
    assert cohens_kappa(table).value == pytest.approx(0.5)


def test_on_many_cases_the_interval_is_the_large_sample_one():
    # With even margins the standard error is 2 * sqrt(0.8 * 0.2 / 1000).
    kappa = kappa_of(400, 100, 100, 400)
    assert (kappa.low, kappa.high) == pytest.approx((0.55, 0.65), abs=0.005)


def test_the_interval_covers_the_true_kappa_on_ten_cases():
    tables = [(*cells, 10 - sum(cells)) for cells in product(range(11), repeat=3) if sum(cells) <= 10]
    low, high = np.array([(kappa.low, kappa.high) for kappa in (kappa_of(*table) for table in tables)]).T
    rates = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
    for good, passes_good, passes_bad in product((0.5, 0.7, 0.9), rates, rates):
        if passes_bad > passes_good:
            continue
        cells = np.array([[passes_good, 1 - passes_good], [passes_bad, 1 - passes_bad]]) * [
            [good],
            [1 - good],
        ]
        chance = cells.sum(axis=0) @ cells.sum(axis=1)
        true = round((cells.trace() - chance) / (1 - chance), 9)
        odds = multinomial.pmf(tables, 10, cells.ravel())
        assert odds[(low <= true) & (true <= high)].sum() >= 0.95
        if true == 0:
            assert odds[low > 0].sum() <= 0.025


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.tuples(*[st.integers(0, 12)] * 4))
def test_the_interval_has_width_holds_the_estimate_and_is_repeatable(cells):
    kappa = kappa_of(*cells)
    assert -1 <= kappa.low < kappa.high <= 1 + 1e-9
    assert kappa.value is None or not kappa.excludes(kappa.value)
    assert kappa == kappa_of(*cells)


@pytest.mark.parametrize("scores", [[], [1] * 30, [0] * 30, [None]])
def test_kappa_is_undefined_when_only_one_label_was_ever_given(scores):
    result = compare(scores, scores)
    assert result.kappa.value is None
    assert result.needs_more_labels


def test_a_judge_that_passes_everything_is_no_better_than_chance_however_often_it_agrees():
    result = compare([1] * 100, [1] * 90 + [0] * 10)
    assert (result.binary.value, result.kappa.value) == (0.9, 0)
    assert result.no_better_than_chance


def test_too_few_labels_are_told_from_a_poor_judge():
    assert compare([1, 0, 1], [1, 0, 1]).needs_more_labels
    assert not compare([1, 0] * 5, [1, 0] * 5).no_better_than_chance
    coin = compare([1, 0] * 50, [1, 1, 0, 0] * 25)
    assert coin.no_better_than_chance
    assert not coin.needs_more_labels


def test_graded_scores_agree_in_binary_and_exactly_with_unscored_cases_left_out():
    result = compare([0.8, None, 0.7, 0.9, 0.2, 0.1 + 0.2], [0.9, 0.1, 0.6, 0.1, None, 0.3], threshold=0.7)
    assert (result.cases, result.unscored) == (4, 2)
    assert (result.binary.value, result.exact.value) == (0.5, 0.25)
    assert result.confusion == Confusion((True, False), ((1, 0), (2, 1)))
    assert result.disagreements == (3, 2)


def test_a_second_judge_passes_at_its_own_threshold():
    assert compare([0.7], [0.5], threshold=0.7, reference_threshold=0.5).binary.value == 1


@pytest.mark.parametrize(
    ("scores", "cause"), [([1, 0], "one value per case"), ([7], "0 to 1"), ([np.nan], "nan")]
)
def test_bad_scores_are_refused(scores, cause):
    with pytest.raises(ValueError, match=cause):
        compare(scores, [1])


def test_self_agreement_counts_pairs_of_repeats():
    assert self_agreement([[1, 1, 1], [1, 0, 1], [1, None]]) == pytest.approx(2 / 3)
    assert self_agreement([[0.8, 0.9]]) == 0
    assert self_agreement([[0.8, 0.9]], threshold=0.7) == 1
    assert self_agreement([[1], []]) is None


def test_length_bias_is_found_only_beyond_what_the_reference_also_prefers():
    random = np.random.default_rng(0)
    lengths = random.integers(10, 500, 400)
    people = random.random(400) < lengths / 500
    careless = people ^ (random.random(400) < 0.25)

    def bias(judge):
        return length_bias(judge.tolist(), people.tolist(), lengths.tolist())

    assert not bias(careless).excludes(0)
    assert bias(people | (lengths > 250)).low > 0
    assert bias(people & (lengths < 250)).high < 0
    assert bias(people).value is None


def test_length_bias_is_undefined_on_few_cases_or_equal_lengths():
    assert length_bias([1, 0], [0, 0], [9, 1]).value is None
    assert length_bias([1, 0] * 5, [1] * 5 + [0] * 5, [7] * 10).value is None


def test_position_bias_is_the_lean_of_the_pairs_that_changed_with_the_order():
    steady = [("first", "second"), ("second", "first"), ("tie", "tie")] * 4
    bias = position_bias([*steady, *[("first", "first")] * 7, ("tie", "first")])
    assert (bias.pairs, bias.consistent.value, bias.first.value) == (20, 0.6, 1)
    assert bias.first.excludes(0.5)
    assert not position_bias([("first", "first"), ("second", "second")] * 5).first.excludes(0.5)
    assert position_bias(steady).first.value is None
