from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import akapen
from akapen.lab import junit
from tests.support.desk import PROMPT, task
from tests.support.server import Fault, text_of


def use(lab, name):
    lab.write("prompt.md", (lab.folder / name).read_text())


@pytest.mark.parametrize(("least", "status"), [("0.6", 0), ("60%", 0), ("0.7", 100), ("70%", 100)])
def test_fail_under_decides_the_exit_status(lab, akapen_cli, least, status):
    assert akapen_cli("eval", lab, "--prompt", "half.md", "--fail-under", least).status == status


@pytest.mark.parametrize(
    ("least", "hint"), [("80", "write 0.8"), ("nan", "from 0 to 1"), ("-1", "from 0 to 1")]
)
def test_a_threshold_that_is_no_score_is_refused_before_any_call(lab, akapen_cli, least, hint):
    ran = akapen_cli("eval", lab, "--fail-under", least)
    assert (ran.status, lab.calls) == (2, 0)
    assert hint in ran.err


def test_a_threshold_notices_a_model_that_changed_behind_its_name(lab):
    akapen.evaluate(lab.folder, prompt="good.md")
    lab.task.script = lambda body: '{"label": "other"}'
    assert akapen.evaluate(lab.folder, prompt="good.md").score == 1
    assert akapen.evaluate(lab.folder, prompt="good.md", fail_under=0.9).missed


def test_one_unscored_case_misses_every_threshold_and_is_a_junit_error(lab, tmp_path):
    lab.task.script = lambda body: Fault(400) if "aaa" in text_of(body) else task(body)
    file = tmp_path / "out" / "junit.xml"
    run = akapen.evaluate(lab.folder, prompt="half.md", fail_under=0.1, fail_on_regression=True, junit=file)
    assert run.missed == ["half.md has unscored cases (1 of 9)."] * 2
    cases, thresholds = ElementTree.parse(file).getroot()
    assert [cases.get(name) for name in ("tests", "failures", "errors")] == ["9", "3", "1"]
    assert thresholds.get("failures") == "2"


def test_a_regression_stays_one_on_a_second_try_and_after_a_plain_eval(lab, akapen_cli):
    use(lab, "good.md")
    akapen_cli("eval", lab)
    use(lab, "half.md")
    akapen_cli("eval", lab)
    assert [akapen_cli("eval", lab, "--fail-on-regression").status for _ in range(2)] == [100, 100]
    assert akapen_cli("eval", lab, "--fail-on-regression", "--tolerance", "40%").status == 0
    use(lab, "good.md")
    assert akapen_cli("eval", lab, "--fail-on-regression").status == 0


def test_the_baseline_may_be_a_file_or_a_run(lab):
    good = akapen.evaluate(lab.folder, prompt="good.md")
    for baseline in ("good.md", good.id):
        [missed] = akapen.evaluate(lab.folder, prompt="half.md", fail_on_regression=baseline).missed
        assert "66.7% against 100.0%" in missed and "val1" in missed
    assert not akapen.evaluate(lab.folder, prompt="half.md", fail_on_regression=True).missed


def test_a_broken_must_pass_case_is_a_regression_though_the_score_rose(lab):
    lab.change_cases("val", lambda case: case | {"must_pass": case["id"] == "val2"})
    lab.task.script = lambda body: (
        '{"label": "refund"}' if "ccc" in text_of(body) and "parcel means" in text_of(body) else task(body)
    )
    [missed] = akapen.evaluate(lab.folder, prompt="good.md", fail_on_regression=True).missed
    assert "must-pass cases broken: 1 (val2)" in missed


def test_a_regression_check_without_a_comparable_baseline_never_passes(lab, akapen_cli):
    assert akapen_cli("eval", lab, "--fail-on-regression").status == 2
    akapen_cli("eval", lab)
    lab.set(checks=[{"type": "equals", "field": "label", "name": "renamed"}])
    assert "akapen rescore" in akapen_cli("eval", lab, "--fail-on-regression").err
    akapen_cli("rescore", lab)
    assert akapen_cli("eval", lab, "--fail-on-regression").status == 0
    lab.change_cases("val", lambda case: case | {"text": case["text"] + " again"})
    assert akapen_cli("eval", lab, "--fail-on-regression").status == 100


def test_the_pytest_helper_fails_with_the_notes(lab):
    assert akapen.assert_passes(lab.folder, prompt="good.md", fail_under=1).score == 1
    with pytest.raises(AssertionError, match=r"(?s)must reach 80\.0%.*val0"):
        akapen.assert_passes(lab.folder, fail_under=0.8)
    with pytest.raises(akapen.InputError, match="cannot fail"):
        akapen.assert_passes(lab.folder)


def test_junit_does_not_overwrite_a_file_given_by_mistake(lab, akapen_cli):
    assert akapen_cli("eval", lab, "--junit", lab.folder / "prompt.md").status == 2
    assert (lab.folder / "prompt.md").read_text() == PROMPT


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters() | st.sampled_from('\x00\x1b\ud800\uffff<&"]>')))
def test_any_text_makes_valid_xml(text):
    root = ElementTree.Element("root")
    junit._add(root, "failure", f"a{text}z", message=text)
    [read] = ElementTree.fromstring(ElementTree.tostring(root, encoding="utf-8"))
    assert (read.text[0], read.text[-1], len(read.get("message"))) == ("a", "z", len(text))
