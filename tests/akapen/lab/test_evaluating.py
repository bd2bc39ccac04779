import itertools
import json

import pytest

import akapen
from akapen.candidate import Demo
from tests.support.desk import POLICY, PROMPT, task
from tests.support.server import text_of


def test_several_prompts_share_one_table_with_tags_and_failures(lab, akapen_cli):
    prompts = ("--prompt", "prompt.md", "--prompt", "good.md")
    first, second = akapen_cli("eval", lab, *prompts, "--json").json["versions"]
    assert (first["score"], second["score"]) == (pytest.approx(1 / 3), 1)
    assert (first["tags"]["about-refund"]["score"], second["tags"]["about-refund"]["score"]) == (0, 1)
    assert sum(len(kind["cases"]) for kind in first["failures"]) == 6
    assert second["against_first"]["verdict"] == "improved"
    assert second["usage"]["input_tokens"] > first["usage"]["input_tokens"] > 0
    rows = [line.split() for line in akapen_cli("eval", lab, *prompts).out.splitlines()]
    assert ["score", "33.3%", "100.0%"] in rows
    assert len(lab.task.requests) == 18


def test_files_that_differ_only_in_locked_text_are_each_sent_and_pointed_out(lab):
    lab.write("altered.md", PROMPT.replace("Never", "Always"))
    lab.write("lacking.md", PROMPT.replace(POLICY, ""))
    run = akapen.evaluate(lab.folder, prompt=["prompt.md", "altered.md", "lacking.md"])
    assert len({body["messages"][0]["content"] for body in lab.task.requests}) == 3
    altered, lacking = run.summary()["notes"]
    assert altered.startswith("altered.md") and 'alters "Refund policy"' in altered
    assert lacking.startswith("lacking.md") and 'lacks "Refund policy"' in lacking
    assert "Note: altered.md" in str(run)


def test_another_prompt_file_keeps_the_seeds_demos(lab):
    project = akapen.Project(lab.folder)
    project.seed = project.seed.with_demos(
        "prompt", [Demo("d", {"text": "a shown case"}, {"label": "other"})]
    )
    akapen.evaluate(project, prompt="half.md")
    assert ["a shown case" in text_of(body) for body in lab.task.requests] == [True] * 9


def test_repeats_are_separate_calls_and_name_the_unstable_case(lab):
    labels = itertools.cycle(["refund", "other"])
    lab.task.script = lambda body: (
        json.dumps({"label": next(labels)}) if "aaa" in text_of(body) else task(body)
    )
    run = akapen.evaluate(lab.folder, repeats=3)
    summary = run.summary()
    assert (len(lab.task.requests), summary["cases"], summary["unscored"]) == (27, 9, 0)
    assert summary["agreement"]["unstable"] == ["val0"]
    assert summary["agreement"]["same_answer"] == pytest.approx(8 / 9)
    assert "some repeats only: 1 (val0)" in str(run)


def test_a_cap_leaves_cases_unscored_so_that_no_threshold_passes(lab, akapen_cli):
    lab.set_model("task", max_tokens=20)
    ran = akapen_cli("eval", lab, "--split", "test", "--max-tokens", 1500, "--fail-under", 0, "--json")
    assert (ran.status, ran.json["stopped_by"]) == (100, "max_tokens")
    assert 0 < ran.json["unscored"] == 30 - len(lab.task.requests)
    assert lab.task.tokens <= 1500


def test_a_cap_too_low_for_one_answer_fails(lab, akapen_cli):
    ran = akapen_cli("eval", lab, "--max-tokens", 5)
    assert (ran.status, lab.calls) == (1, 0)
    assert "max_tokens is too low" in ran.err


def test_malformed_answers_show_beside_the_gate_that_they_skipped(lab):
    lab.set(checks=[{"type": "length", "field": "label", "min": 1, "gate": True, "name": "said"}])
    lab.task.script = lambda body: "no JSON" if "money" in text_of(body) else task(body)
    run = akapen.evaluate(lab.folder)
    summary = run.summary()
    assert summary["malformed"] == summary["checks"]["said"]["malformed"] == 3
    assert summary["tags"]["about-refund"]["malformed"] == 3
    assert "6/6 (100.0%), 3 skipped" in str(run)
    assert "Malformed answers: 3" in str(run)


def test_a_checks_own_figures_count_what_malformed_answers_missed(desk, serve):
    judge = serve(lambda body: "never asked")
    desk.set(
        outputs={"found": {"type": "array", "items": {"type": "string"}}},
        checks=[{"type": "items", "criterion": "It is named.", "name": "found"}],
        data={"val": "val.jsonl"},
    )
    desk.set_model("judge", **judge.model())
    desk.change_cases("val", lambda case: case | {"found": ["a", "b"] if case["label"] == "refund" else []})
    desk.task.script = lambda body: "no JSON" if "money" in text_of(body) else '{"found": []}'
    run = akapen.evaluate(desk.folder)
    (desk.folder / "akapen.yaml").unlink()
    assert run.summary()["checks"]["found"]["figures"] == {"per_case_rate": pytest.approx(2 / 3), "misses": 6}
    assert "per case rate" in str(run)
    assert any("has not been measured" in note for note in run.notes)


def test_a_notebook_shows_a_cases_markup_as_text(lab):
    lab.change_cases("val", lambda case: case | {"tags": ["<script>x</script>"]})
    page = akapen.evaluate(lab.folder)._repr_html_()
    assert "&lt;script&gt;x" in page
    assert "<script>" not in page
