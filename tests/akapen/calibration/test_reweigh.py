import json
from dataclasses import replace

import pytest

from akapen import Equals, Judge, Metric, NoPromise
from akapen.calibration import mechanical_only
from akapen.cases import Case
from akapen.rollout import Answer, Rollout
from metrics import Marking

CASE = Case("1", {"a": "x", "b": "x"})
MECHANICAL = [Equals(field="a", weight=3), Equals(field="b")]
JUDGE = Judge(criterion="c", name="j")


def says(verdict):
    return lambda *_: json.dumps({"reason": "r", "verdict": verdict})


def without_judges(checks, answer, verdict="no"):
    metric = Metric(checks, judge=says(verdict))
    marking = metric.mark(CASE.fields, answer.fields)
    if answer.malformed:
        marking = metric.mark_malformed(CASE.fields, answer.malformed)
    rollout = Rollout("c", "test", CASE, answer, Marking(None, ()) if answer.error else marking)
    weights = {check.label: check.weight for check in metric.checks}
    judged = [check.label for check in metric.checks if check.needs_judge]
    return mechanical_only([rollout], weights, judged, metric.checks)[0]


@pytest.mark.parametrize("verdict", ["yes", "no", "unreadable"])
@pytest.mark.parametrize("gate", [False, True])
def test_the_result_is_that_of_a_metric_without_the_judge(verdict, gate):
    answer = Answer({"a": "x", "b": "y", "answer": "text"})
    rollout = without_judges([*MECHANICAL, replace(JUDGE, gate=gate)], answer, verdict)
    assert rollout.marking == Metric(MECHANICAL).mark(CASE.fields, answer.fields)
    assert rollout.score == 0.75


def test_a_malformed_answer_still_fails_and_a_lost_one_stays_unscored():
    rollout = without_judges([Equals(field="a", gate=True), JUDGE], Answer(malformed="cut off"))
    assert (rollout.score, rollout.passed) == (0, False)
    assert without_judges([*MECHANICAL, JUDGE], Answer(error="down")).score is None


def test_with_judges_alone_there_is_no_mechanical_result():
    assert without_judges([JUDGE], Answer({"answer": "text"})).score is None


@pytest.mark.parametrize(("text", "score"), [("We will refund you in full.", 0), ("Hello.", 1)])
def test_a_stacked_gate_keeps_its_patterns_and_loses_its_judge(text, score):
    checks = [*MECHANICAL, NoPromise(judge=True, gate=True)]
    assert without_judges(checks, Answer({"a": "x", "b": "x", "answer": text}), "yes").score == score
