import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akapen.cases import limits, load_cases, read_table, write_table
from akapen.errors import InputError

LABEL = {"label": {"enum": ["refund", "delivery", "order_status"]}}
CLEAN = [{"text": "a, b", "label": "refund"}, {"text": "c", "label": "delivery"}]
OBJECTS = [json.dumps(row) for row in CLEAN]


@pytest.fixture
def load(tmp_path):
    def load(text, name="val.csv", inputs=("text",), outputs=LABEL, **options):
        (tmp_path / name).write_bytes(text.encode())
        return load_cases(tmp_path / name, inputs=inputs, outputs=outputs, **options)

    return load


def fields(cases):
    return [case.fields for case in cases]


@pytest.mark.parametrize(
    "text",
    [
        'text,label\n"a, b",refund\nc,delivery',
        '\ufefftext,label\r\n"a, b",refund\r\nc,delivery\r\n',
        'text,label\r"a, b",refund\rc,delivery\r',
        "text;label\na, b;refund\nc;delivery\n",
        "sep=;\ntext;label\na, b;refund\nc;delivery\n",
        "text\tlabel\na, b\trefund\nc\tdelivery\n",
        'Tickets\nExported,today\n\ntext,label\n"a, b",refund\n,\n\nc,delivery\n,\n',
        ' Text ,ＬＡＢＥＬ\n"a, b", Refund \nc,ＤＥＬＩＶＥＲＹ\n',
        'text, label\n"a, b", "refund"\nc, "delivery"\n',
        ',text,label,,\n0,"a, b",refund,,\n1,c,delivery,,\n',
        'text,label\n"a, b",refund\ntext,label\nc,delivery\n',
    ],
)
def test_a_csv_as_people_save_it_equals_the_clean_one(load, text):
    assert fields(load(text)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "\r\n\r\n".join(OBJECTS),
        json.dumps(CLEAN, indent=2),
        "```json\n// cases\n" + "\n".join(OBJECTS) + "\n```\n",
        json.dumps({"version": 1, "cases": CLEAN}),
        "[" + ",".join(OBJECTS) + ",]",
        "\n".join(OBJECTS).replace("text", "Text ").replace("refund", "REFUND"),
    ],
)
def test_json_in_its_usual_shapes_equals_the_clean_one(load, text):
    assert fields(load(text, "val.json")) == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "val.csv",
            'text,label\n"a\nb",refund\nc,Refnd',
            'line 4: label "Refnd" is not one of refund, delivery',
        ),
        ("val.csv", "body,label\na,refund", 'line 1: no column is named "text"; the header has "body"'),
        ("val.csv", "text,label\na,b,refund", 'line 2: "refund" is beyond the last column'),
        ("val.csv", 'text,label\n"a,refund\nb,refund', "line 2: a quoted cell is not closed"),
        ("val.csv", "text,label\na,refund\nb,", "line 3: label is empty"),
        ("val.csv", "text,text\na,b", 'line 1: two columns are named "text"'),
        ("val.csv", "Text,TEXT\na,b", 'line 1: "Text" and "TEXT" name the same field'),
        ("val.csv", "text,must_pass\na,maybe", 'line 2: must_pass "maybe" is not true or false'),
        ("val.csv", "text,history\na,hello", 'line 2: history "hello" is not a JSON list'),
        ("val.csv", "text,o,o.id\na,1,2", 'line 2: "o" is given both whole and as dotted columns'),
        ("val.csv", "text,o\na,[1]\nb,{oops", 'line 3: o "{oops" is not valid JSON'),
        ("val.jsonl", '{"text": "a"}\n{"text": "b"\n{"text": "c"}', "line 2: is not valid JSON"),
        ("val.jsonl", '{"text": "a"}\n{"body": "b"}', 'line 2: the input "text" is missing'),
        ("val.jsonl", '{"text": "a", "text": "b"}', 'line 1: the key "text" is given twice'),
        ("val.jsonl", '"a"', "line 1: a case is an object"),
        ("val.jsonl", '{"text": "\\ud83d"}', "line 1: holds half of a character"),
        (
            "val.jsonl",
            '{"text": "a", "history": [{"role": "system"}]}',
            'line 1: history turn 1: role "system"',
        ),
        (
            "val.json",
            '{"cases": [\n{"text": "a"},\n{"text": "b", "label": 3}]}',
            "line 3: label 3 is not one of",
        ),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(load, name, text, message):
    with pytest.raises(InputError, match=re.escape(f"{name} {message}")):
        load(text, name)


@pytest.mark.parametrize(
    ("schema", "cell", "value"),
    [
        ({"type": "boolean"}, "TRUE", True),
        ({"type": "boolean"}, "いいえ", False),
        ({"type": "integer"}, "１，２００円", 1200),
        ({"type": "integer"}, "3.0", 3),
        ({"type": "number"}, "1.234,5", 1234.5),
        ({"type": ["number", "null"]}, "", None),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "4", 4),
        ({"type": "string"}, "[1]", "[1]"),
        ({"type": "string"}, "00123", "00123"),
        ({"type": "string", "format": "date"}, "2027/1/5", "2027-01-05"),
        ({"type": "string", "format": "date"}, "Jan 5, 2027", "2027-01-05"),
        ({"enum": [1, 2]}, "2", 2),
        ({"enum": ["order_status"]}, "Order Status", "order_status"),
        ({"enum": ["A", "A-"]}, "a-", "A-"),
        ({"type": "array", "items": {"enum": ["a", "b"]}}, "A、 b", ["a", "b"]),
        ({"type": "array", "items": {"type": "integer"}}, "['1', 2]", [1, 2]),
        ({"type": "array"}, "", []),
        ({"properties": {"ok": {"type": "boolean"}}}, '{"OK": "はい"}', {"ok": True}),
        ({"$defs": {"n": {"type": "integer"}}, "$ref": "#/$defs/n"}, "7", 7),
    ],
)
def test_an_expected_value_takes_the_type_of_its_output(load, schema, cell, value):
    (case,) = load(f"text\tout\na\t{cell}\n", "val.tsv", outputs={"out": schema})
    assert repr(case.fields["out"]) == repr(value)


@pytest.mark.parametrize(
    ("schema", "cell", "cause"),
    [
        ({"type": "number"}, "1.234", "ambiguous"),
        ({"type": "number"}, "nan", "not a number"),
        ({"type": "integer", "maximum": 5}, "6", "maximum of 5"),
        ({"type": "string", "format": "date"}, "01/02/2027", "day or the month first"),
        ({"enum": ["US", "us"]}, "Us", "could be"),
        ({"enum": ["A", "B"]}, "A-", "not one of"),
        ({"properties": {"a": {"$ref": "other.json"}}}, '{"a":1}', "not inside it"),
    ],
)
def test_a_doubtful_expected_value_is_refused(load, schema, cell, cause):
    with pytest.raises(InputError, match=cause):
        load(f"text;out\na;{cell}\n", outputs={"out": schema})


def test_a_point_among_decimal_commas_is_ambiguous(load):
    with pytest.raises(InputError, match=r"line 3: n .15.000. is ambiguous"):
        load("text\tn\na\t3,25\nb\t15.000\n", "val.tsv", outputs={"n": {"type": "number"}})


def test_a_row_of_sums_is_not_a_case(load):
    assert len(load("id,text,n\n1,a,2\n2,b,3\n合計,,5\n")) == 2
    assert len(load("text,n\na,2\nb,3\nTotal,5\n")) == 3


def test_other_cells_stay_text(load):
    cases = load("text,code,note,order.zip\n[1],00123,NA,00123\ntrue,7,null,10001\n")
    assert fields(cases) == [
        {"text": "[1]", "code": "00123", "note": "NA", "order": {"zip": "00123"}},
        {"text": "true", "code": "7", "note": "null", "order": {"zip": "10001"}},
    ]


def test_dotted_columns_nest_under_the_projects_spelling(load):
    cases = load("text,Order.Order ID,items.0,items.1,No.\na,A-1,x,y,1\nb,,z,,2\n", known=["order.order_id"])
    assert fields(cases) == [
        {"text": "a", "order": {"order_id": "A-1"}, "items": ["x", "y"], "No.": "1"},
        {"text": "b", "order": None, "items": ["z"], "No.": "2"},
    ]


def test_reserved_fields_are_read_from_cells(load):
    turns = [{"role": "user", "content": "hi"}]
    (case,) = load(f"ID\ttext\tTags\tMust Pass\thistory\n007\ta\tx; y\tはい\t{json.dumps(turns)}", "val.tsv")
    assert (case.id, case.tags, case.must_pass, case.fields["history"]) == ("007", ["x", "y"], True, turns)


def test_tsv_without_quoting_keeps_its_quotes(load):
    assert load('text\tlabel\n"Hi" he said\trefund\n', "val.tsv")[0].fields["text"] == '"Hi" he said'


def test_derived_ids_survive_moving_rows_and_changing_format(load):
    before = load("\n".join(OBJECTS), "val.jsonl")
    after = load('label,text\nrefund,new\ndelivery,c\nrefund,"a, b"')
    assert [case.id for case in before] == [after[2].id, after[1].id]


def test_no_two_cases_share_an_id(load):
    cases = load("id,text\n1,a\n1,b\n1#2,c\n,d\n,d\n")
    assert len({case.id for case in cases}) == 5


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize(("name", "form"), [("val.jsonl", '{"text": %s}'), ("val.csv", "text\n%s")])
def test_deep_nesting_is_refused(load, name, form, depth):
    with pytest.raises(InputError, match="nested deeper than the limit"):
        load(form % ("[" * depth + "]" * depth), name)


@pytest.mark.parametrize(("name", "form"), [("val.jsonl", '{"text": "%s"}'), ("val.csv", "text\n%s")])
def test_a_long_case_loads_and_one_past_the_limit_is_refused(load, name, form):
    assert len(load(form % ("x" * 200_000), name)[0].fields["text"]) == 200_000
    with pytest.raises(InputError, match="longer than the limit"):
        load(form % ("x" * (limits.MAX_CASE_CHARS + 1)), name)


@pytest.mark.parametrize("dotted", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("project", ["ec-en", "ec-ja"])
def test_the_shops_cases_mean_the_same_as_a_table(tmp_path, project, suffix, dotted):
    source = Path(__file__).parents[3] / "data" / project / "val.jsonl"
    rows = read_table(source)
    for row in rows if dotted else ():
        row.update({f"order.{key}": value for key, value in (row.pop("order") or {}).items()})
    write_table(tmp_path / f"val.{suffix}", rows)
    options = {"inputs": ["inquiry", "order", "received"], "outputs": {"escalate": {"type": "boolean"}}}
    assert fields(load_cases(tmp_path / f"val.{suffix}", **options)) == fields(load_cases(source, **options))


PIECES = ["text", "label", "refund", "id", "history", "tags", "a.b", "0", "null", *',;\t\n\r"{}[]:. あ\0']


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["", "text,label\n", "text,a.b,tags\n", '{"text":']),
    st.lists(st.sampled_from(PIECES), max_size=20),
    st.sampled_from(["csv", "tsv", "json", "jsonl"]),
)
def test_any_text_gives_cases_or_an_input_error(tmp_path_factory, start, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_bytes((start + "".join(pieces)).encode())
    try:
        cases = load_cases(path, inputs=["text"], outputs=LABEL)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert all("text" in case.fields for case in cases)
