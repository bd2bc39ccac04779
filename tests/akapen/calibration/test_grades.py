import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akapen import InputError, Judge, Pairwise, Rating
from akapen.calibration.grades import read_grades

YES_NO, RATING = Judge(criterion="c"), Rating(criterion="c")


def read(*cells, check=YES_NO, scale=None):
    return read_grades([(f"line {n}", cell) for n, cell in enumerate(cells, 2)], check, scale)


@pytest.mark.parametrize(
    "pair",
    [
        "Yes No.",
        "PASS fail",
        "はい いいえ",
        "○ ×",
        "〇 ✕",
        "⭕️ ❌",
        "ＯＫ ＮＧ",
        "o x",
        "1 0",
        "合格 不合格",
        "1.0 no",
    ],
)
def test_words_for_pass_and_fail(pair):
    assert read(*pair.split(), " ", None, True).scores == [1, 0, None, None, 1]


def test_the_column_decides_what_one_means():
    assert read(1, "１０", "7点", "8/10", "6,5", check=RATING).scores == [0.1, 1, 0.7, 0.8, 0.65]
    assert read(1, 4, scale=5).scores == read("1", "4/5").scores == [0.2, 0.8]
    assert read(1, 0.25).scores == [1, 0.25]


def test_exact_agreement_needs_the_judges_own_scale():
    assert read(3, 9, check=RATING).same_scale
    assert not read("yes", "no", check=RATING).same_scale
    assert (read(3, 9).same_scale, read(3, 9).threshold) == (False, 0.7)


def test_only_a_pairwise_judge_has_ties():
    assert read("win", "△", "負け", check=Pairwise(criterion="c")).scores == [1, 0.5, 0]
    with pytest.raises(InputError, match="not a grade"):
        read("△")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ((1, 4), "line 3: .* out of 5 or out of 10"),
        ((7, 11), "line 3: 11 is not a grade out of 10"),
        ((7, "yes"), "line 3: .* among grades out of 10"),
        (("4/5", "4/10"), "line 3: .* not a grade out of 5"),
        ((-1,), "line 2: -1 is not a grade"),
    ],
)
def test_doubtful_grades_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(*cells)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text("0123456789./,点 yesno○×", max_size=4) | st.floats() | st.integers(-1, 12), max_size=4)
)
def test_any_column_gives_scores_from_zero_to_one_or_names_a_line(cells):
    try:
        scores = read(*cells).scores
    except InputError as error:
        assert str(error).startswith("line ")
    else:
        assert len(scores) == len(cells)
        assert all(score is None or 0 <= score <= 1 for score in scores)
