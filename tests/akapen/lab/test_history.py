import pytest

import akapen
from akapen.record.store import Store
from akapen.record.writer import RunWriter
from tests.support.desk import cases, write_cases


def start(lab, kind):
    return RunWriter.start(Store(lab.folder, create=True), kind, {}, {}, {})


def test_runs_are_listed_latest_first_with_their_results(lab, akapen_cli):
    assert akapen_cli("runs", lab, "--json").json == {"runs": []}
    akapen.evaluate(lab.folder)
    start(lab, "calibrate").note(headline="The judge agrees on 9 of 10.")
    headlines = [run["headline"] for run in akapen_cli("runs", "list", lab, "--json").json["runs"]]
    assert headlines == ["The judge agrees on 9 of 10.", "prompt.md 33.3% on val"]


@pytest.mark.parametrize("kind", ["eval", "optimize", "rescore", "predict"])
@pytest.mark.parametrize("status", ["running", "interrupted"])
def test_a_run_that_ended_before_any_answer_can_be_shown(lab, akapen_cli, kind, status):
    writer = start(lab, kind)
    writer.add_notes(["Mind the gap."])
    writer.finish(status, 0)
    shown = akapen_cli("runs", "show", lab, writer.run).out
    assert "partial" in shown and "Note: Mind the gap." in shown
    assert akapen_cli("runs", "show", lab, "--json").json["notes"] == ["Mind the gap."]


def test_the_verdict_without_the_judge_stands_beside_the_verdict(lab):
    run = akapen.evaluate(lab.folder, split="test")
    run.store.write("UPDATE runs SET kind = 'optimize'")
    alone = {"verdict": "no_demonstrated_gain", "baseline": 0.5, "best": 0.6, "interval": [-0.1, 0.3]}
    ending = {"winner": run.seed.id, "passed_over": {}, "rollouts": 0, "tested": True}
    RunWriter(run.store, run.id).note(mechanical=alone, **ending)
    run = akapen.Run(lab.folder)
    assert run.summary()["mechanical"] == alone
    assert "Without the judge: no demonstrated gain. 50.0% → 60.0%" in str(run)


def test_deleting_leaves_none_of_a_runs_text_on_disk(lab, akapen_cli):
    kept = akapen.evaluate(lab.folder, split="train")
    lab.change_cases("val", lambda case: case | {"text": f"Hanako-Yamada {case['text']}" * 200})
    lab.task.script = lambda body: "Dear Hanako-Yamada"
    gone = akapen.evaluate(lab.folder)

    def on_disk():
        return any(b"Hanako-Yamada" in file.read_bytes() for file in (lab.folder / ".akapen").iterdir())

    assert on_disk()
    assert akapen_cli("runs", "delete", lab, gone.id, "--json").json == {"deleted": [gone.id], "left": 1}
    assert not on_disk()
    assert len(kept.rollouts()) == 12


@pytest.mark.parametrize("words", [(), ("",), ("2",), ("no-such-run",)])
def test_nothing_is_deleted_unless_it_is_clearly_named(lab, akapen_cli, words):
    start(lab, "eval")
    assert akapen_cli("runs", "delete", lab, *words).status == 2
    assert len(akapen.list_runs(lab.folder)) == 1


def test_uses_of_the_test_split_survive_deleting_runs_and_reordering_cases(lab, akapen_cli):
    def earlier():
        return akapen.evaluate(lab.folder, split="test").summary()["earlier_test_runs"]

    assert (earlier(), earlier()) == (0, 1)
    akapen_cli("runs", "delete", lab, "--all")
    rows = [case | {"id": f"new{n}"} for n, case in enumerate(reversed(cases("test", 32)))]
    write_cases(lab.folder / "test.jsonl", rows)
    assert earlier() == 2
    assert "already decided 2 earlier runs" in str(akapen.Run(lab.folder))
    lab.change_cases("test", lambda case: case | {"text": f"{case['text']} of a new batch"})
    assert earlier() == 0


def test_answers_are_parsed_once_but_later_writes_are_seen(lab):
    run = akapen.evaluate(lab.folder)
    assert run.rollouts()[0] is run.rollouts(run.seed.id, "val")[0]
    Store(lab.folder).write("DELETE FROM answers WHERE case_id = 'val0'")
    assert len(run.rollouts()) == 8
