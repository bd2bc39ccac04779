"""Equals, Labels and Schema."""

import datetime
import enum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics import Context, Equals, Labels, Metric, Schema
from metrics.compare import same
from metrics.fields import MISSING, lookup

Colour = enum.Enum("Colour", {"RED": "red"})
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=5,
)


def grade(check, wanted, got, language="en"):
    return check.grade({"answer": wanted}, {"answer": got}, Context(language))


def test_lookup_follows_keys_and_positions_and_tells_null_from_absent():
    fields = {"a": {"b": [{"c": None}]}, "x.y": 1}
    assert [lookup(fields, path) for path in ("a.b.0.c", "x.y", "a.b.1", "a.z")] == [
        None,
        1,
        MISSING,
        MISSING,
    ]


@pytest.mark.parametrize(
    ("wanted", "got"),
    [
        ("Card lost", " ｃａｒｄ　LOST"),
        ("TRUE", True),
        ("3", 3.0),
        (0.3, 0.1 + 0.2),
        ("red", Colour.RED),
        ("2026-11-09", datetime.date(2026, 11, 9)),
        ({"a": ["X"]}, {"a": ["x"]}),
    ],
)
def test_equal_values(wanted, got):
    assert grade(Equals(), wanted, got).score == 1


@pytest.mark.parametrize(
    ("wanted", "got"),
    [
        (True, 1),
        (True, "yes"),
        (False, 0),
        (False, None),
        ([True], [1]),
        ("007", 7),
        ("1.10", "1.1"),
        (None, ""),
    ],
)
def test_different_values(wanted, got):
    assert grade(Equals(), wanted, got).score == 0


@settings(derandomize=True, max_examples=150, deadline=None)
@given(JSON, JSON)
def test_sameness_is_reflexive_and_symmetric(one, other):
    assert same(one, one)
    assert same(one, other) == same(other, one)


def test_a_missed_escalation_can_cost_more_than_a_needless_one():
    check = Equals(partial=[{"expected": False, "got": True, "score": 0.5}])
    needless, missed = grade(check, False, True), grade(check, True, False)
    assert (needless.score, needless.kind) == (0.5, "true instead of false")
    assert (missed.score, missed.kind) == (0, "false instead of true")


def test_the_kind_names_labels_but_not_a_case_s_own_values():
    assert grade(Equals(), "配送", "返品").kind == '"返品" instead of "配送"'
    assert grade(Equals(), "A-1029", "A-1030").kind == "wrong value"


def test_a_case_without_its_label_is_unscored():
    assert Metric([Equals(expected="gold.label")]).mark({}, {"answer": "a"}).score is None


def test_labels_give_precision_recall_and_both_lists():
    result = grade(Labels(), ["a", "b", "c", "d"], ["A", "a", "x"])
    assert result.details == {"precision": 0.5, "recall": 0.25, "f1": pytest.approx(1 / 3)}
    assert result.score == result.details["f1"]
    assert result.note == 'answer misses "b", "c", "d". answer should not have "x".'


def test_labels_may_be_text_with_commas():
    assert grade(Labels(), "配送、返品", ["返品", "配送"]).score == 1


def test_no_labels_is_right_only_where_none_are_expected():
    assert grade(Labels(), [], []).score == 1
    assert grade(Labels(measure="precision"), ["a"], []).score == 0


def test_schema_notes_say_where_and_what_it_should_be():
    schema = {
        "properties": {"label": {"enum": ["a", "b"]}, "reply": {"maxLength": 3}},
        "required": ["urgent"],
    }
    result = Schema(schema=schema).grade({}, {"label": "c", "reply": "Hello"}, Context())
    assert result.note == (
        'label is "c"; it should be one of "a", "b". '
        "reply is 5 characters long; it should be at most 3 characters long. "
        "The answer lacks urgent, which is required."
    )
    assert result.rule == 'Make the label one of "a", "b".'


def test_schema_reads_json_in_a_text_field():
    check = Schema(field="answer", schema={"type": "array", "items": {"type": "integer"}})
    assert grade(check, None, "[1]").score == 1
    assert grade(check, None, '[1, "x"]').note == 'answer.1 is "x"; it should be of type integer.'
    assert grade(check, None, "[1").kind == "invalid json"


def test_schema_does_not_follow_a_reference_to_another_document(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    marking = Metric([Schema(schema={"$ref": (tmp_path / "other.json").as_uri()})]).mark({}, {})
    assert marking.score is None
