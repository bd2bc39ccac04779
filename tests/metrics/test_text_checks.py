"""Contains, Excludes, Regex, Length and Syntax."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics import Contains, Context, Excludes, Length, Metric, Regex, Syntax
from metrics.search import SearchableText

CASE = {"id": "A-1029", "order": {"order_id": "A-1029"}, "must": ["A-1029"]}


def grade(check, text, case=CASE, language="en"):
    return check.grade(case, {"answer": text}, Context(language))


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("A-1029", "ご注文Ａ－１０２９は"),
        ("A-1029", "Ａー１０２９です"),
        ("A-1029", "order a – 1029 has shipped"),
        ("A-1029", "A-1029 3 items"),
        ("A-1029", "A-10290 or A-1029."),
        ("A-1029", "A-1029,1030"),
        ("A-1029", "A-10\u200b29"),
        ("1029", "#A1029"),
        ("$128", "$128.00"),
        ("Nov 9", "Nov 9th"),
        ("guarantee", "It is guaranteed"),
        ("can't", "We can’t"),
        ("メール", "ﾒｰﾙで"),
        ("返金 します", "返金\nします"),
    ],
)
def test_a_phrase_is_found_however_it_is_typed(phrase, text):
    assert grade(Contains(phrases=phrase), text).score == 1
    assert grade(Excludes(phrases=phrase), text).score == 0


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("A-1029", "A-10290"),
        ("A-1029", "BA-1029"),
        ("A-1029", "A-1029B"),
        ("800円", "12,800円"),
        ("3日", "13日"),
        ("$128", "$128.50"),
        ("sue", "this issue"),
        ("hell", "hello"),
        ("fee", "feed"),
        ("therapist", "other apist"),
    ],
)
def test_a_phrase_is_not_found_inside_a_longer_word_or_number(phrase, text):
    assert grade(Contains(phrases=phrase), text).score == 0
    assert grade(Excludes(phrases=phrase), text).score == 1


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.text("aZ19-.,あア返Ａ５ ", min_size=1).filter(str.strip), st.text())
def test_a_phrase_between_spaces_is_always_found(before, phrase, after):
    assert SearchableText(f"{before} {phrase} {after}").holds(phrase)


def test_contains_scores_the_share_found_and_lists_the_rest():
    result = grade(Contains(phrases=["Thanks"], expected="must"), "Thanks")
    assert (result.score, result.note) == (0.5, 'answer should include "A-1029", but does not.')


def test_a_rule_names_the_field_that_the_phrase_came_from():
    check = Contains(expected="must")
    assert grade(check, "").rule == "Always include the order_id in the answer."
    assert grade(check, "", language="ja").rule == "answer には必ず order_id を書いてください。"
    assert grade(Contains(expected="order.order_id"), "").rule == "Always include the order_id in the answer."


@pytest.mark.parametrize("must", [["blue mug"], "blue mug"])
def test_a_phrase_of_one_case_gives_no_rule(must):
    result = grade(Contains(expected="must"), "", {"must": must})
    assert (result.score, result.rule, result.kind) == (0, "", "lacks a phrase")


@pytest.mark.parametrize("case", [{}, {"must": []}, {"must": None}, {"must": [" "]}])
def test_without_phrases_there_is_nothing_to_test(case):
    assert grade(Contains(expected="must"), "", case) is None
    assert grade(Excludes(expected="must"), "", case) is None


def test_phrases_of_the_wrong_type_are_a_problem_with_the_case():
    assert "should be a phrase" in Contains(expected="order").problem_with(CASE)


def test_a_forbidden_pattern_s_note_quotes_the_match():
    result = grade(Regex(pattern=r"http\S+", must_match=False, ignore_case=True), "see HTTP://x now")
    assert result.score == 0
    assert '"HTTP://x"' in result.note


def test_a_runaway_pattern_leaves_the_answer_unscored():
    marking = Metric([Regex(pattern=r"(a|aa)+$", timeout=0.05)]).mark({}, {"answer": "a" * 80 + "!"})
    assert marking.score is None
    assert "simplify" in marking.feedback


@pytest.mark.parametrize(
    ("unit", "value", "count"),
    [
        ("characters", " か\u3099き\n", 2),
        ("words", "a b\nc", 3),
        ("lines", "a\n\nb\n", 2),
        ("items", [1, 2], 2),
    ],
)
def test_length_limits_are_inclusive(unit, value, count):
    assert grade(Length(min=count, max=count, unit=unit), value).score == 1
    assert grade(Length(max=count - 1, unit=unit), value).kind == "too long"
    assert grade(Length(min=count + 1, unit=unit), value).kind == "too short"


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("json", '{"a": 1', "line 1 column 8"),
        ("json", "NaN", "NaN"),
        ("json", "[" * 100_000, "nested too deeply"),
        ("python", "x = 1\nreturn x", "line 2"),
        ("python", " ", "empty"),
        ("regex", "(a", "missing )"),
        ("regex", "a{99999999999999999999}", "too large"),
    ],
    ids=lambda value: value[:12],
)
def test_a_syntax_error_is_named(format, text, cause):
    result = grade(Syntax(format=format), text)
    assert result.score == 0
    assert cause in result.note


def test_a_code_fence_is_accepted_only_on_request():
    text = 'Here:\n```json\n{"a": 1}\n```\nDone.'
    assert grade(Syntax(format="json"), text).score == 0
    assert grade(Syntax(format="json", allow_fence=True), text).score == 1
