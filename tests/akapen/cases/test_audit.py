import pytest

from akapen.cases import audit, load_cases, refuse_leaks
from akapen.errors import InputError


@pytest.fixture
def splits(tmp_path):
    def splits(header="id,text,label", **rows):
        for name, text in rows.items():
            (tmp_path / f"{name}.csv").write_text(f"{header}\n{text}", encoding="utf-8")
        return {name: load_cases(tmp_path / f"{name}.csv", inputs=["text"]) for name in rows}

    return splits


def test_files_numbered_from_one_are_fine(splits):
    data = splits(train="1,where is it,a", val="1,money back,b", test="1,hello,c")
    refuse_leaks(data, ["text"])
    assert audit(data, ["text"], ["label"]) == []


def test_a_repeated_id_is_reported_with_both_lines(splits):
    (warning,) = audit(splits(val="1,where is it,a\n1,money back,b"), ["text"], ["label"])
    assert warning.startswith('val.csv line 3: id "1" is also at val.csv line 2')


def test_contradictory_labels_are_reported(splits):
    data = splits(train="1,Money back,a\n2,money  back,b\n3,hello,c\n4,hello,c")
    assert audit(data, ["text"], ["label"]) == [
        'train.csv line 3: label "b" contradicts "a" for the same input at train.csv line 2'
    ]


def test_a_near_duplicate_across_splits_is_a_warning_not_a_refusal(splits):
    data = splits(train="1,注文A-12はいつ届きますか,a", test="1,注文A-345は、いつ届きますか？,a")
    refuse_leaks(data, ["text"])
    (warning,) = audit(data, ["text"], ["label"])
    assert warning.startswith("test.csv line 2 is nearly the same as train.csv line 2")


def test_a_common_label_that_the_test_split_lacks_is_reported(splits):
    data = splits("text,label", train="hello,a\n" + "money back,b\n" * 10, test="where is it,a")
    assert audit(data, ["text"], ["label"]) == ['label "b" has 10 cases but none in test']


def test_many_warnings_of_one_kind_are_counted(splits):
    warnings = audit(splits(val="1,same,a\n" * 31), ["text"], ["label"])
    assert (len(warnings), warnings[-1]) == (11, "and 20 more repeated ids")


@pytest.mark.parametrize("other", ["train", "val"])
def test_a_test_case_seen_elsewhere_is_refused(splits, other):
    data = splits(**{other: "1,Money back,a"}, test="8,hello,a\n9, ＭＯＮＥＹ  back,b")
    with pytest.raises(InputError, match=f"test.csv line 3: this test case is also at {other}.csv line 2"):
        refuse_leaks(data, ["text"])


def test_a_conversation_divided_by_the_test_split_is_refused(splits):
    with pytest.raises(InputError, match='conversation "7"'):
        refuse_leaks(splits("text,conversation", train="a,7", test="b,7"), ["text"])


def test_the_same_words_after_another_history_are_another_case(splits):
    row = "yes,\"[{'role': 'assistant', 'content': '%s'}]\""
    refuse_leaks(splits("text,history", train=row % "Cancel?", test=row % "Refund?"), ["text"])
    with pytest.raises(InputError, match="also at"):
        refuse_leaks(splits("text,history", train=row % "Cancel?", test=row % "cancel?"), ["text"])
