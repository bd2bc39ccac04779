"""Commands one after another, as in daily use."""

import hashlib
import json
import os

import pytest

import akapen
from akapen.cases import read_table, write_table
from tests.support.desk import PROMPT, RULES, cases
from tests.support.server import text_of


def writes_a_case(body):
    text = hashlib.sha256(text_of(body).encode()).hexdigest()
    return json.dumps({"cases": [{"text": text, "label": "refund", "solution_criteria": ["Says so"]}]})


@pytest.fixture
def judged(desk, serve):
    desk.judge = serve(lambda body: json.dumps({"reason": "So it reads.", "verdict": "yes"}))
    desk.set_model("judge", **desk.judge.model("judge"))
    desk.set(checks=[*desk.settings["checks"], {"type": "judge", "field": "label", "criterion": "Apt?"}])
    return desk


def test_runs_without_scores_are_listed_but_are_nobodys_default(judged, akapen_cli, tmp_path):
    scored = akapen.evaluate(judged, progress=False)
    write_table(tmp_path / "inbox.csv", [{"text": "money please"}])
    assert "Answered 1 of 1 row in" in akapen_cli("predict", judged, tmp_path / "inbox.csv").out
    judged.reflection.script = writes_a_case
    made = akapen.generate_data(judged, count=1, progress=False)
    assert akapen.write_sheet(judged, tmp_path / "sheet.csv")["run"] == scored.id
    assert akapen.export(judged).run == scored.id
    assert akapen.rescore(judged).result["source"] == scored.id
    assert "no prompt to export" in akapen_cli("export", judged, "--run", made.run).err
    listed = akapen_cli("runs", judged).out
    assert "Wrote 1 case to generated.jsonl." in listed and "Answered 1 of 1 row of inbox.csv." in listed
    assert listed.count("The judge of judge:label has not been measured") == 1
    akapen.evaluate(judged, progress=False)
    assert akapen_cli("runs", judged).out.count("has not been measured") == 1


def test_a_judge_at_chance_is_pointed_out_wherever_its_marks_count(judged, akapen_cli, tmp_path):
    judged.set(max_demos=1)
    akapen.optimize(judged, optimizer=OneDemo(), progress=False)
    akapen.write_sheet(judged, sheet := tmp_path / "sheet.csv")
    write_table(sheet, [row | {"grade": ["yes", "no"][n % 2]} for n, row in enumerate(read_table(sheet))])
    akapen.calibrate(judged, labels=sheet, repeats=0, progress=False)
    assert "Disagreements" in akapen_cli("runs", "show", judged).out
    assert akapen_cli("calibrate", judged).out.count("no better than chance") == 1
    for command in ("validate", "rescore", "adopt", "eval"):
        said = " ".join(akapen_cli(command, judged).out.split())
        assert "no better than chance" in said and "has not been measured" not in said, command


def test_a_capped_prediction_asks_for_a_higher_cap(desk, akapen_cli):
    ran = akapen_cli("predict", desk, "val.jsonl", "--max-tokens", 10)
    assert ran.status == 1 and "--resume and a higher cap" in ran.err


def test_calibration_keeps_a_token_cap(judged, akapen_cli):
    akapen.evaluate(judged, progress=False)
    before = judged.calls
    ran = akapen_cli("calibrate", judged, "--second-judge", "reflection", "--max-tokens", 10)
    assert ran.status == 1 and "stopped by max_tokens" in ran.err and judged.calls == before


@pytest.mark.parametrize("command", ["data generate", "calibrate", "predict", "rescore"])
def test_a_private_project_refuses_in_every_command(judged, serve, akapen_cli, monkeypatch, command):
    akapen.evaluate(judged, progress=False)
    options = {"calibrate": ["--second-judge", "reflection"], "predict": ["val.jsonl"]}.get(command, [])
    before, proxy = judged.calls + len(judged.judge.requests), serve(lambda body: "{}")
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", proxy.url.removesuffix("/v1"))
    judged.set(private=True)
    ran = akapen_cli(*command.split(), judged, *options)
    assert ran.status == 2 and "this project is private" in ran.err
    assert judged.calls + len(judged.judge.requests) == before and not proxy.requests


def test_init_and_validate_name_an_encoding_other_than_utf8(desk, akapen_cli, tmp_path):
    rows = "".join(f"{case['text']} です,{case['label']}\n" for case in cases("all", 30))
    (table := tmp_path / "all.csv").write_text(f"text,label\n{rows}", encoding="cp932")
    made = akapen_cli("init", tmp_path / "new", "--from", table).out
    assert "all.csv was read as Shift_JIS (cp932); if its text looks wrong, give --encoding" in made
    assert "was read as" not in akapen_cli("validate", tmp_path / "new").out
    (desk.folder / "prompt.md").write_text(PROMPT, encoding="utf-16")
    desk.set(data=desk.settings["data"] | {"train": str(table)})
    said = akapen_cli("validate", desk).out
    assert "prompt.md was read as UTF-16" in said and "all.csv was read as Shift_JIS" in said


def test_predict_takes_the_encoding_of_its_own_table(desk, akapen_cli, tmp_path):
    (table := tmp_path / "inbox.csv").write_text("text\ndon’t\n", encoding="cp1252")
    output = akapen_cli("predict", desk, table, "--encoding", "cp1252", "--json").json["output"]
    assert read_table(output)[0]["text"] == "don’t"


def test_many_tags_give_a_short_table_of_the_worst(desk, akapen_cli):
    def tagged(case):
        return case | {"tags": [f"{'zz' if case['label'] == 'refund' else 'aa'}-{case['id']}"]}

    desk.write("prompt.md", PROMPT + RULES["delivery"])
    desk.change_cases("test", tagged)
    shown = akapen_cli("eval", desk, "--split", "test").out
    assert (shown.count("zz-"), shown.count("aa-")) == (10, 2) and "And 18 tags" in shown
    assert len(akapen.Run(desk).summary()["tags"]) == 30


class OneDemo:
    """Tries the first train case as a demo."""

    def run(self, search):
        [part] = search.parts
        demos = [search.labelled_demos(search.train[0])[part]]
        search.evaluate(search.seed.with_demos(part, demos), search.val)


def test_a_second_search_does_not_show_the_adopted_demos_as_its_own(desk, akapen_cli):
    desk.set(max_demos=1)
    assert "Demos: 1 (train0)." in str(akapen.optimize(desk, optimizer=OneDemo(), progress=False))
    assert "Next: akapen adopt" in akapen_cli("optimize", desk, "--resume").out
    assert "with 1 demo (improved)" in akapen_cli("adopt", desk).out
    second = str(akapen.optimize(desk, optimizer=OneDemo(), progress=False))
    assert "Demos" not in second and "The seed stays, and scores 66.7% on 30 unseen" in second
    assert "Next:" not in akapen_cli("optimize", desk, "--resume").out
