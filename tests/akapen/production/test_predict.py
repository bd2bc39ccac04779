from pathlib import Path

import pytest

import akapen
from akapen.cases import read_table, write_table
from tests.support.desk import PROMPT, RULES, SIZES, task
from tests.support.server import Fault, text_of

ROWS = [
    {"id": "7", "Text": "money please", "label": "stale", "zip": "00123", "predicted_label": "x"},
    {"id": "7", "Text": "parcel is late\nagain", "label": "", "zip": "NA", "predicted_label": ""},
    {"id": "8", "Text": "=1+1", "label": "", "zip": " 1 ", "predicted_label": ""},
    {"id": "8", "Text": "=1+1", "label": "", "zip": " 1 ", "predicted_label": ""},
]


@pytest.fixture
def inbox(desk, tmp_path):
    desk.write("prompt.md", PROMPT + "\n".join(RULES.values()))
    write_table(tmp_path / "inbox.csv", [{"text": f"money {n}"} for n in range(20)])
    return tmp_path / "inbox.csv"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_every_row_and_column_stays_and_no_labels_or_judge_are_needed(desk, inbox, akapen_cli, suffix):
    for split in SIZES:
        (desk.folder / f"{split}.jsonl").unlink()
    desk.set(checks=[{"type": "judge", "criterion": "Is it right?"}])
    write_table(table := inbox.with_suffix(f".{suffix}"), ROWS)
    before = table.read_bytes()
    done = akapen_cli("predict", desk, table, "--json").json
    assert (done["rows"], done["answered"], done["output"]) == (
        4,
        4,
        str(table.with_name(f"inbox.answers.{suffix}")),
    )
    written = read_table(done["output"])
    assert [dict(list(row.items())[:5]) for row in written] == ROWS
    assert [row["predicted_label_2"] for row in written] == ["refund", "delivery", "other", "other"]
    assert table.read_bytes() == before


def test_a_capped_run_leaves_its_answers_and_resumes_unpaid(desk, inbox, akapen_cli):
    desk.set_model("task", max_tokens=20)
    stopped = akapen_cli("predict", desk, inbox, "--max-tokens", 2500)
    assert stopped.status == 1 and "max_tokens" in stopped.err and "--resume" in stopped.err
    assert 0 < desk.task.tokens <= 2500
    output = inbox.with_name("inbox.answers.csv")
    assert {row["prediction_error"] for row in read_table(output)} == {"", "not answered yet"}
    assert akapen_cli("predict", desk, inbox, "--max-tokens", 99999, "--resume").status == 0
    assert [row["predicted_label"] for row in read_table(output)] == ["refund"] * 20
    assert len(desk.task.requests) == 20


def test_bad_answers_are_marked_and_only_lost_ones_are_asked_again(desk, inbox, akapen_cli):
    odd = {"money 3": Fault(400), "money 4": "no JSON", "money 5": '{"label": "invented"}'}
    desk.task.script = lambda body: next((r for key, r in odd.items() if key in text_of(body)), task(body))
    assert "inbox.csv line 5" in akapen_cli("predict", desk, inbox).err
    desk.task.script = task
    done = akapen.predict(desk, inbox, resume=True, progress=False)
    assert (done.answered, done.failed, len(desk.task.requests)) == (18, 2, 21)
    errors = [row["prediction_error"] for row in read_table(done.output)]
    assert not errors[3] and "JSON" in errors[4] and "invented" in errors[5]


def test_no_file_of_the_users_is_replaced(desk, inbox, akapen_cli):
    assert "the table itself" in akapen_cli("predict", desk, inbox, "--output", inbox, "--force").err
    assert (
        "own files"
        in akapen_cli("predict", desk, inbox, "--output", desk.folder / "val.jsonl", "--force").err
    )
    assert not desk.calls
    assert akapen_cli("predict", desk, inbox).status == akapen_cli("predict", desk, inbox).status == 0
    inbox.with_name("inbox.answers.csv").write_text("corrected by a person")
    assert "--force" in akapen_cli("predict", desk, inbox).err
    assert akapen_cli("predict", desk, inbox, "--force").status == 0


def test_a_signed_number_stays_a_number_and_a_formula_stays_text(desk, inbox):
    inbox.write_text("text,amount\n=money(),-5.50\n")
    written = Path(akapen.predict(desk, inbox, progress=False).output).read_text(encoding="utf-8-sig")
    assert written.splitlines()[1].startswith("'=money(),-5.50,")
