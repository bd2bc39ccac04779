import csv
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import akapen
from akapen.cases import Case, write_table
from akapen.onboarding.columns import Column
from akapen.onboarding.outputs import propose_output
from akapen.onboarding.roles import assign_roles
from tests.support.server import text_of

LABELS = ["refund", "delivery", "other"]


def prose(seed, words=9, letters="abcdefghijklmnop"):
    draw = random.Random(str(seed))
    return " ".join("".join(draw.choices(letters, k=5)) for _ in range(words))


def rows(count=30, **columns):
    """A column is a list of labels, or a number of words."""
    return [
        {
            name: kind[n % len(kind)] if isinstance(kind, list) else prose((name, n), kind)
            for name, kind in columns.items()
        }
        for n in range(count)
    ]


def roles(columns, **options):
    found = assign_roles("t.csv", [Case(str(n), row) for n, row in enumerate(rows(**columns))], **options)
    return found.inputs, [column.name for column in found.outputs]


@pytest.fixture
def sheet(tmp_path):
    def write(table, name="tickets.csv"):
        write_table(tmp_path / name, table)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["tickets.csv", "tickets.xlsx", "tickets.jsonl"])
def test_a_sheet_is_scored_with_no_editing_and_the_bot_sees_no_answer(
    name, sheet, serve, akapen_cli, tmp_path
):
    table = rows(Message=9, Category=LABELS, agent_reply=12)
    server, folder = serve(lambda body: '{"Category": "refund"}'), tmp_path / "p"
    made = akapen_cli("init", folder, "--from", sheet(table, name), "--model", "m", "--api-base", server.url)
    assert "not used: agent_reply" in made.out
    assert akapen_cli("eval", folder, "--json").json["score"] == pytest.approx(1 / 3)
    sent = "".join(map(text_of, server.requests))
    assert sum(row["Message"] in sent for row in table) == 6
    assert not any(row["agent_reply"] in sent for row in table)


def test_a_shift_jis_sheet_makes_a_japanese_project(tmp_path):
    with (tmp_path / "t.csv").open("w", encoding="cp932", newline="") as file:
        body = [[prose(n, 5, "のにはをたがで注文返品配送"), ["返品", "配送"][n % 2]] for n in range(20)]
        csv.writer(file).writerows([["お問い合わせ内容", "分類"], *body])
    made = akapen.init_from(tmp_path / "p", tmp_path / "t.csv")
    assert (made.settings["language"], made.settings["inputs"]) == ("ja", ["お問い合わせ内容"])
    assert made.settings["outputs"] == {"分類": {"enum": ["返品", "配送"]}}
    assert "needs a task model" in made.validation.warnings[0]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"label": LABELS, "text": 9}, (["text"], ["label"])),
        ({"answer": 30, "question": 5}, (["question"], ["answer"])),
        ({"body": 9, "team": LABELS}, (["body"], ["team"])),
        ({"name": 2, "text": 9, "channel": ["a", "b"], "Intent": LABELS}, (["text"], ["Intent"])),
        ({"text": 9, "predicted_label": LABELS, "label": LABELS}, (["text"], ["label"])),
        ({"text": 9, "resolution": 20, "category": LABELS, "reply": 20}, (["text"], ["category"])),
    ],
)
def test_plain_tables_are_guessed(columns, expected):
    assert roles(columns) == expected


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"question": 9, "query": 9}, "--inputs"),
        ({"topic": LABELS, "poem": 30}, "--inputs poem"),
        ({"product": 3, "description": 30}, "--outputs product"),
        ({"diff": 30, "comment": 9, "category": LABELS}, "--inputs diff or --inputs comment"),
        ({"reply": 9, "label": LABELS}, "--inputs NAME"),
        ({"text": 9, "team": LABELS, "channel": ["a", "b"]}, "--outputs team or --outputs channel"),
    ],
)
def test_a_doubtful_table_gets_a_question_and_no_guess(columns, option):
    with pytest.raises(akapen.InputError, match=f"cannot tell.*{option}"):
        roles(columns)


ANSWERS = ["label", "Answer", "expected_output", "reply text", "agent message", "回答内容", "gold", "col_7"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from([*ANSWERS, "text", "本文"]), st.sampled_from([1, 9, 40, LABELS]), min_size=1
    )
)
def test_no_answer_column_is_ever_guessed_to_be_an_input(columns):
    try:
        inputs, _ = roles(columns)
    except akapen.InputError as error:
        assert "t.csv" in str(error)
    else:
        assert inputs in (["text"], ["本文"])


def test_options_overrule_the_guess_but_cannot_show_the_answer():
    columns = {"text": 9, "Plan": ["a", "b"], "label": LABELS, "team": LABELS}
    assert roles(columns, inputs=["text", "plan"], outputs=["team"]) == (["text", "Plan"], ["team"])
    with pytest.raises(akapen.InputError, match="both an input and an output"):
        roles(columns, inputs=["text", "team"], outputs=["Team"])
    with pytest.raises(akapen.InputError, match='did you mean "team"'):
        roles(columns, outputs=["teem"])


def test_placeholders_are_inputs_unless_they_name_an_answer():
    columns = {"Customer Name": 2, "text": 9, "label": LABELS}
    assert roles(columns, placeholders=["customer_name"]) == (["customer_name", "text"], ["label"])
    with pytest.raises(akapen.InputError, match="may hold the answer"):
        roles(columns, placeholders=["text", "label"])


@pytest.mark.parametrize(
    ("values", "schema"),
    [
        (["Refund", "refund ", "refund ", "A-", "A"], {"enum": ["A", "A-", "refund"]}),
        (["TRUE", "いいえ", "はい"], {"type": "boolean"}),
        (["1", 2.0, "10"], {"enum": [1, 2, 10]}),
        (["a", "b", "a, b"], {"type": "array", "items": {"enum": ["a", "b"]}}),
        (["Food, drink", "Toys"], {"enum": ["Food, drink", "Toys"]}),
    ],
)
def test_a_column_of_labels_gets_its_schema(values, schema):
    assert propose_output(Column("label", values * 5)).schema == schema


def test_labels_that_yaml_might_misread_stay_text(sheet, tmp_path):
    labels = ["010", "1.10", "a: b", "no", "null", "on", "yes"]
    akapen.init_from(tmp_path / "p", sheet(rows(text=9, label=labels)))
    assert akapen.Project(tmp_path / "p").settings.outputs == {"label": {"enum": labels}}


def test_unlabelled_rows_are_left_out_and_counted(sheet, tmp_path):
    made = akapen.init_from(tmp_path / "p", sheet(rows(text=9, label=["a", "b", ""])))
    assert sum(made.validation.cases.values()) == 20
    assert "Rows left out as label is empty: 10, from tickets.csv line 4 on" in made.assumed


def test_free_text_gets_a_judge(sheet, tmp_path):
    made = akapen.init_from(tmp_path / "p", sheet(rows(question=9, answer=20)), model="openai/m")
    assert made.settings["checks"] == [{"type": "reference", "field": "answer"}]
    assert made.settings["models"]["judge"]["name"] == "openai/m"


def test_a_large_table_leaves_validation_small_enough_to_search(sheet, tmp_path):
    made = akapen.init_from(tmp_path / "p", sheet(rows(1200, text=9, label=LABELS)))
    assert made.validation.cases == {"train": 740, "val": 60, "test": 400}


def test_a_table_without_a_header_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("".join(f"{prose(n)},{LABELS[n % 3]}\n" for n in range(30)))
    with pytest.raises(akapen.InputError, match="header seems to be missing"):
        akapen.init_from(tmp_path / "p", tmp_path / "t.csv")


def test_nothing_is_overwritten_or_half_made(sheet, tmp_path):
    table, folder = sheet(rows(text=9, label=LABELS)), tmp_path / "p"
    folder.mkdir()
    (folder / "prompt.md").write_text("mine")
    with pytest.raises(akapen.InputError, match=r"already has prompt\.md"):
        akapen.init_from(folder, table)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("prompt.md", "mine")]


def test_a_prompt_that_is_already_in_the_folder_is_used_as_it_is(sheet, tmp_path):
    (tmp_path / "prompt.md").write_text("Sort {{text}}.", encoding="utf-16")
    akapen.init_from(tmp_path, sheet(rows(text=9, label=LABELS)), prompt=tmp_path / "prompt.md")
    assert (tmp_path / "prompt.md").read_text(encoding="utf-16") == "Sort {{text}}."
    assert akapen.validate(tmp_path).cases["test"] == 12


@pytest.mark.parametrize("option", ["--api-key-env", "--api-key"])
@pytest.mark.parametrize("key", ["sk-madeup-0123456789abcdef", "gsk_madeUp0123456789abcdefXYZ"])
def test_a_key_given_for_its_variable_is_neither_shown_nor_saved(option, key, akapen_cli, tmp_path):
    ran = akapen_cli("init", tmp_path / "p", "--model", "openai/m", option, key)
    assert (ran.status, key in ran.out + ran.err, (tmp_path / "p").exists()) == (2, False, False)


def test_a_template_takes_a_model(akapen_cli, tmp_path):
    options = ["--template", "review-comments", "--model", "org/m", "--api-base", "http://127.0.0.1:1/v1"]
    assert json.loads(akapen_cli("init", tmp_path, *options, "--json").out) == {"folder": str(tmp_path)}
    assert akapen.Project(tmp_path).settings.models.task.name == "openai/org/m"
