import subprocess
import sys
from dataclasses import dataclass

import pytest

from metrics import Check, Contains, Equals, Excludes, Function, Grade, Metric

CASE = {"label": "refund", "urgent": True, "must": [], "tags": ["vip", "angry"], "order": {"status": "sent"}}
GOOD = {"label": "refund", "urgent": True, "reply": "Hello"}
GATE = Excludes(field="reply", phrases=["free"], gate=True)


@dataclass(frozen=True, kw_only=True)
class Judged(Check):
    uses_judge = True

    def grade(self, case, answer, context):
        return Grade(float(context.judge([], {})))


def broken(case, answer):
    raise KeyError("oops")


def statuses(marking):
    return [mark.status for mark in marking.marks]


def test_score_is_the_weighted_mean_of_the_applicable_checks_without_gates():
    checks = [
        Equals(field="label", weight=3),
        Equals(field="urgent"),
        Contains(expected="must", weight=9),
        GATE,
    ]
    marking = Metric(checks).mark(CASE, {**GOOD, "urgent": False})
    assert (marking.score, marking.passed) == (0.75, False)
    assert statuses(marking) == ["passed", "failed", "not_applicable", "passed"]


def test_a_failed_gate_gives_zero_and_only_its_own_note():
    marking = Metric([Equals(field="label"), Equals(field="urgent"), GATE]).mark(
        CASE, {**GOOD, "urgent": False, "reply": "It is free"}
    )
    assert marking.score == 0
    assert marking.feedback == 'reply includes "free", which it must not.'
    assert statuses(marking) == ["passed", "failed", "failed"]


def test_gates_alone_give_one_when_passed():
    assert Metric([GATE]).mark(CASE, GOOD).score == 1


def test_judges_are_not_called_once_a_gate_has_failed_wherever_they_are_listed():
    calls = []
    metric = Metric([Judged(), Judged(gate=True), GATE], judge=lambda *_: calls.append(1) or "0")
    assert statuses(metric.mark(CASE, {"reply": "free"})) == ["skipped", "skipped", "failed"]
    assert not calls
    assert statuses(metric.mark(CASE, GOOD)) == ["skipped", "failed", "passed"]
    assert len(calls) == 1


def test_a_check_that_raises_is_neither_zero_nor_a_pass():
    marking = Metric([Equals(field="label"), Function(function=broken)]).mark(CASE, GOOD)
    assert (marking.score, marking.passed) == (None, False)
    assert "KeyError: 'oops'" in marking.feedback


def test_a_failed_gate_decides_even_if_another_check_raised():
    assert Metric([Function(function=broken), GATE]).mark(CASE, {"reply": "free"}).score == 0


def test_an_interrupt_passes_through():
    def interrupt(case, answer):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Metric([Function(function=interrupt)]).mark(CASE, GOOD)


def test_a_threshold_passes_a_partial_score_and_keeps_it():
    marking = Metric([Function(function=lambda c, a: (0.6, "meh"), threshold=0.5)]).mark(CASE, GOOD)
    assert (marking.score, marking.passed, marking.feedback) == (0.6, True, "")


def test_a_rule_in_the_settings_replaces_the_check_s_own():
    marking = Metric([Contains(field="reply", phrases="Bye", rule="Say goodbye.")]).mark(CASE, GOOD)
    assert marking.failures[0].rule == "Say goodbye."


def test_duplicate_labels_are_numbered():
    metric = Metric([Equals(field="label")] * 3)
    assert [check.label for check in metric.checks] == ["equals:label", "equals:label#2", "equals:label#3"]


@pytest.mark.parametrize(
    ("when", "applies"),
    [
        ({"urgent": True, "order.status": "sent"}, True),
        ({"urgent": True, "order.status": "lost"}, False),
        ({"tags": "vip"}, True),
        ({"tags": ["new", "angry"]}, True),
        ({"label": ["other", "refund"]}, True),
        ({"urgent": 1}, False),
        ({"urgent": "TRUE"}, True),
        ({"absent": False}, False),
        ({"absent": None}, True),
    ],
)
def test_when(when, applies):
    marking = Metric([Equals(field="label", when=when)]).mark(CASE, GOOD)
    assert statuses(marking) == ["passed" if applies else "not_applicable"]


@pytest.mark.parametrize("case", [{}, {"allowed": None}, {"allowed": 0}, {"allowed": "no"}])
def test_a_gate_is_not_dropped_because_its_flag_is_unclear(case):
    metric = Metric([Excludes(field="reply", phrases="free", gate=True, when={"allowed": False})])
    assert metric.mark(case, {"reply": "free"}).score is None
    assert "it should be true or false" in metric.problems_with(case)[0]


def test_a_malformed_answer_fails_each_applicable_check_with_one_note_and_breaks_no_gate():
    metric = Metric([GATE, Equals(field="label"), Contains(expected="must"), Judged()])
    marking = metric.mark_malformed(CASE, "cut off")
    assert statuses(marking) == ["skipped", "failed", "not_applicable", "failed"]
    assert (marking.score, marking.feedback, marking.failed_gates) == (0, "cut off", frozenset())
    assert marking.feedback_on(["reply"]) == "cut off"


def test_a_malformed_answer_fails_under_gates_alone():
    marking = Metric([GATE]).mark_malformed(CASE, "cut off")
    assert (marking.passed, marking.feedback) == (False, "cut off")


def test_problems_come_only_from_checks_that_apply():
    metric = Metric([Equals(field="a"), Equals(field="b", when={"urgent": False})])
    assert metric.problems_with(CASE) == ["the case has no a, which equals:a needs"]


@pytest.mark.parametrize("checks", [[], [Equals(weight=-1)], [Equals(threshold=2)]])
def test_senseless_settings_are_refused(checks):
    with pytest.raises(ValueError, match=r"at least one|should be"):
        Metric(checks)


def test_marking_does_not_import_dspy():
    program = "import sys, metrics as m; m.Metric([m.Equals()]).mark({}, {}); sys.exit('dspy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
