import subprocess
import sys

import pytest

import akapen
from tests.support.desk import cases, write_cases


def test_corrected_labels_apply_with_no_task_model_in_the_settings(lab):
    first = akapen.evaluate(lab.folder, repeats=2)
    lab.change_cases("val", lambda case: case | {"label": "other"})
    lab.set(models={}, language="ja")
    again = akapen.rescore(lab.folder)
    assert (again.score, again.summary()["source"], len(again.after), lab.calls) == (1, first.id, 18, 18)
    assert again.result["export"] == first.result["export"]
    assert again.fingerprints["task model"] == first.fingerprints["task model"]
    assert akapen.Run(lab.folder, first.id).score == pytest.approx(1 / 3)


def test_an_answer_follows_its_inputs_and_not_its_id(lab):
    akapen.evaluate(lab.folder, prompt="good.md")
    rows = [case | {"id": f"val{n}"} for n, case in enumerate(reversed(cases("val", 9)))]
    rows[0]["text"] = "now about something else"
    write_cases(lab.folder / "val.jsonl", rows)
    summary = akapen.rescore(lab.folder).summary()
    assert (summary["score"], summary["cases"], summary["unscored"]) == (1, 8, 0)
    assert any("inputs have changed: 1." in note for note in summary["notes"])


def test_a_new_judge_is_the_only_model_called(lab, serve):
    akapen.evaluate(lab.folder)
    judge = serve(lambda body: "unreadable")
    lab.set_model("judge", **judge.model("judge"))
    lab.set(checks=[{"type": "judge", "field": "label", "criterion": "It fits the message."}])
    with pytest.raises(akapen.RunError, match="no answer could be scored"):
        akapen.rescore(lab.folder)
    assert len(judge.requests) >= 9 == lab.calls


def test_an_optimize_run_gets_a_new_verdict_for_the_same_winner(lab):
    first = akapen.optimize(lab.folder, max_rollouts=80, progress=False)
    calls = lab.calls
    lab.change_cases("test", lambda case: case | {"label": "other"})
    again = akapen.rescore(lab.folder)
    assert (first.verdict, again.verdict, again.prompt, lab.calls) == (
        "improved",
        "worse",
        first.prompt,
        calls,
    )
    assert "Verdict: worse" in str(again)
    assert first.summary()["earlier_test_runs"] == 0
    assert akapen.compare(lab.folder, f"{first.id}:seed", first.id).verdict == "improved"
    assert akapen.optimize(lab.folder, max_rollouts=80, progress=False).summary()["earlier_test_runs"] == 1


def test_rescoring_a_dspy_bots_answers_does_not_import_dspy(lab):
    akapen.evaluate(lab.folder)
    lab.set(prompt="prompt.md", bot={"program": "ec_support:SupportBot"})
    code = "import sys, akapen.cli as cli; sys.exit(cli.run(['rescore']) or 'dspy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=lab.folder, capture_output=True).returncode == 0
