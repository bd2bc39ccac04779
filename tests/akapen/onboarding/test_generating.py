import hashlib
import json

import pytest

import akapen
from akapen.cases import read_table
from tests.support.desk import SIZES, cases
from tests.support.server import Fault, text_of


def case(text, label="refund"):
    return {"text": text, "label": label, "solution_criteria": ["Names the label"]}


def inventive(body):
    texts = (hashlib.sha256(f"{text_of(body)}{n}".encode()).hexdigest() for n in range(5))
    return json.dumps({"cases": list(map(case, texts))})


@pytest.fixture
def writer(desk):
    desk.reflection.script = inventive
    return desk.reflection


def test_cases_are_marked_and_can_join_the_project(desk, writer, akapen_cli):
    made = akapen_cli("data", "generate", desk, "--count", 12, "--json").json
    rows = read_table(made["output"])
    assert len(rows) == made["cases"] == 12
    assert all(row["tags"] == ["model-written"] and row["written_by"] == "openai/big" for row in rows)
    assert made["tokens"] == writer.tokens
    assert akapen.split_data(desk, made["output"]).added["train"] == 12


def test_the_model_sees_train_cases_only(desk, writer):
    akapen.generate_data(desk, count=60)
    sent = "".join(map(text_of, writer.requests))
    assert "train-case" in sent
    assert "test-case" not in sent and "val-case" not in sent


def test_invalid_cases_and_copies_from_any_split_are_dropped(desk, writer):
    copies = [case(cases(split, count)[0]["text"].upper()) for split, count in SIZES.items()]
    fresh = "My kettle arrived with a cracked lid and I would like the money back"
    bad = [case("a", "refnd"), case(""), {"text": "b"}, "c", {**case("d"), "solution_criteria": []}]
    good = [case(fresh, "Refund"), case(fresh + "!"), {**case("Hi there"), "must_pass": True}]
    writer.script = lambda body: json.dumps({"cases": [*copies, *bad, *good]})
    made = akapen.generate_data(desk, count=2)
    rows = read_table(made.output)
    assert [(row["text"], row["label"]) for row in rows] == [(fresh, "refund"), ("Hi there", "refund")]
    assert made.dropped == {"invalid": 5, "duplicate": 4}
    assert "must_pass" not in rows[1]


def test_hard_cases_come_in_each_kind(desk, writer):
    made = akapen.generate_data(desk, count=10, hard=["all"])
    assert made.kinds == dict.fromkeys(["empty", "long", "mixed", "contradictory", "injection"], 2)
    assert sum("hard:injection" in row["tags"] for row in read_table(made.output)) == 2
    assert sum("aimed at the bot" in text_of(body) for body in writer.requests) == 1


def test_a_cap_holds_and_what_was_paid_for_is_kept(desk, writer):
    made = akapen.generate_data(desk, count=100, max_tokens=8000)
    assert (made.stopped_by, made.cases) == ("max_tokens", 5 * len(writer.requests))
    assert 0 < writer.tokens <= 8000


@pytest.mark.parametrize(("reply", "cause"), [("Sorry.", "JSON object"), (Fault(401), "reflection model")])
def test_a_useless_model_ends_soon_with_the_cause_and_no_file(reply, cause, desk, writer):
    writer.script = lambda body: reply
    with pytest.raises(akapen.RunError, match=cause):
        akapen.generate_data(desk, count=5)
    assert len(writer.requests) <= 3
    assert not (desk.folder / "generated.jsonl").exists()


def test_an_existing_file_is_refused_before_any_call(desk, writer):
    with pytest.raises(akapen.InputError, match="already exists"):
        akapen.generate_data(desk, output=desk.folder / "train.jsonl")
    assert writer.requests == []


def test_a_project_with_no_cases_yet_gets_its_first(desk, writer):
    for split in SIZES:
        (desk.folder / f"{split}.jsonl").unlink()
    made = akapen.generate_data(desk, count=10)
    assert akapen.split_data(desk, made.output).cases == {"train": 4, "val": 2, "test": 4}


def test_fields_that_checks_read_are_asked_for(desk, writer):
    desk.change_cases("train", lambda row: {**row, "words": ["a"], "email": "a@example.com"})
    desk.set(
        checks=[{"type": "contains", "field": "label", "expected": "words"}], data={"train": "train.jsonl"}
    )
    writer.script = lambda body: json.dumps({"cases": [case("lacks"), {**case("has it"), "words": ["x"]}]})
    assert [row["words"] for row in read_table(akapen.generate_data(desk, count=1).output)] == [["x"]]
    assert "example.com" not in text_of(writer.requests[0])
