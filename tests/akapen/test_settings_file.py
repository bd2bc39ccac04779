import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akapen.errors import InputError
from akapen.settings_file import SettingsFile

CLEAN = """\
prompt: prompt.md
data:
  train: train.jsonl
inputs: [text]
outputs:
  label: {type: string, description: "種類：　一つ"}
checks:
  - type: equals
    field: label
models:
  task: {name: openai/llama3:8b, api_base: http://127.0.0.1:8000/v1}
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")

    def read(text, encoding="utf-8"):
        (folder / "akapen.yaml").write_bytes(text.encode(encoding))
        return SettingsFile(folder).settings

    return read


@pytest.mark.parametrize(
    ("plain", "typed"),
    [
        ("\n", "\r\n"),
        ("\n", "\u3000\n"),
        ("  ", "\t"),
        ("  ", "\u3000"),
        ("  ", "\xa0\xa0"),
        (": ", ":\u3000"),
        (": ", "："),
        (": ", ":\t"),
        ("{type: string", "{type：string"),
        ("{type: string", "{type:string"),
        ("- ", "-\u3000"),
        ("prompt: ", "```yaml\nprompt: "),
        ("prompt.md", "prompt.md\u3000"),
    ],
)
def test_settings_as_people_type_them_read_as_clean_ones(plain, typed, read):
    assert read(CLEAN.replace(plain, typed)) == read(CLEAN)


def test_text_in_a_block_is_not_retyped(read):
    text = CLEAN.replace("inputs: ", "inputs：").replace(
        "field: label", "rule: |\n      注意：これ\u3000です"
    )
    assert read(text, "cp932").checks[0]["rule"] == "注意：これ\u3000です\n"


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("[yes, no, on, off, NO]", ["yes", "no", "on", "off", "NO"]),
        ("[010, 089, 100]", ["010", "089", "100"]),
        ("[1.1, 1.10, 1e3, 2027-01-02]", ["1.1", "1.10", "1e3", "2027-01-02"]),
        ("[1, 2.5, true, null]", [1, 2.5, True, None]),
        ("[1, true], type: string", ["1", "true"]),
    ],
)
def test_labels_are_read_as_they_were_typed(typed, labels, read):
    assert read(CLEAN.replace("type: string", f"enum: {typed}")).outputs["label"]["enum"] == labels


def test_a_heading_that_looks_like_a_number_keeps_its_digits(read):
    assert read(CLEAN + "locked: [1.10]\nmax_chars: 0100").locked == ["1.10"]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "aliases expand past the limit"),
        ("a: &a [*a]", "refers to itself"),
        ("a: " + "[" * 600, "nested deeper"),
        ("#" * 200_001, "longer than the limit"),
        (CLEAN.replace("    field", "\tfield"), "line 9: is indented with a tab"),
        (CLEAN + "inputs: [label]", 'line 12: "inputs" is already set on line 4'),
        (CLEAN + "locked: {{a}}", "line 12: text that begins with {{"),
        (CLEAN + "locked: !!python/name:os.getcwd", "line 12: a value that begins with !"),
        (CLEAN + "a: \x01", r"line 12: has the control character U\+0001"),
        (CLEAN + "lokced: [a]", 'line 12: unknown key "lokced"; did you mean "locked"'),
        ("", "line 1: expected settings"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_gets_its_line_and_cause(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_modest_alias_works(read):
    text = CLEAN.replace("task: ", "task: &m ") + "  judge: {<<: *m, timeout: 5}"
    assert read(text).models.judge.name == "openai/llama3:8b"


@pytest.mark.parametrize("key", ["sk-madeup-0123456789abcdef", "hf_madeUpmadeUpmadeUpmadeUp"])
@pytest.mark.parametrize(
    "setting",
    ["api_key_env: {0}", "api_key: {0}", "api_key:{0}", "api_key: {0}, api_key: {0}", "{0}", "api_key: *{0}"],
)
def test_a_pasted_key_is_refused_and_not_echoed(setting, key, read):
    with pytest.raises(InputError, match="line 11") as caught:
        read(CLEAN.replace("task: {", "task: {" + setting.format(key) + ", "))
    assert key[5:] not in str(caught.value)


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "AZURE_GPT4_EASTUS2_API_KEY", "my_key"])
def test_the_name_of_a_variable_is_accepted(name, read):
    assert read(CLEAN.replace("task: {", f"task: {{api_key_env: {name}, ")).models.task.api_key_env == name


PIECES = [
    *"\n\t\r \u3000：:-[]{},#\"'|>?=%",
    "&a ",
    "*a",
    "<<: ",
    "!!int ",
    "!!map ",
    "!!str ",
    "0x_",
    "---\n",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(PIECES)), max_size=4))
def test_a_mangled_file_is_read_or_refused_with_a_line(read, edits):
    text = CLEAN
    for at, piece in edits:
        text = text[:at] + piece + text[at:]
    try:
        assert read(text).checks
    except InputError as error:
        assert str(error).startswith("akapen.yaml line ")
