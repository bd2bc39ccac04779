from collections import Counter

import pytest

import akapen
from akapen.cases import read_table, write_table
from tests.support.desk import cases, write_cases

NEW = [
    {"text": text, "label": label}
    for label in ("refund", "other")
    for text in (f"{label} {word * 3}" for word in ("apple", "brick", "cloud", "dough", "flint"))
]


def homes(folder):
    splits = akapen.Project(folder).splits
    return {case.fields["text"]: split for split, members in splits.items() for case in members}


@pytest.fixture
def batch(tmp_path):
    def write(rows):
        write_table(tmp_path / "new.csv", rows)
        return tmp_path / "new.csv"

    return write


def test_new_cases_are_dealt_while_old_ones_stay_and_are_backed_up(desk, batch, akapen_cli):
    before, test = homes(desk), (desk.folder / "test.jsonl").read_bytes()
    dealt = akapen_cli("data", "split", desk, "--from", batch(NEW), "--json").json
    assert sum(dealt["added"].values()) == 10
    assert before.items() < homes(desk).items()
    assert (desk.folder / "test.jsonl.bak").read_bytes() == test


def test_the_same_sheet_again_changes_nothing_but_a_corrected_label(desk, batch):
    akapen.split_data(desk, batch(NEW))
    before = homes(desk)
    assert akapen.split_data(desk, batch(NEW)).backups == []
    dealt = akapen.split_data(desk, batch([{**NEW[0], "label": "delivery"}, *NEW[1:]]))
    assert (sum(dealt.added.values()), sum(dealt.updated.values()), homes(desk)) == (0, 1, before)


def test_what_was_added_to_a_case_by_hand_survives_the_old_sheet(desk, batch):
    desk.change_cases("val", lambda row: {**row, "must_pass": True})
    first, *rest = cases("val", 9)
    dealt = akapen.split_data(desk, batch([{**first, "label": "other"}, *rest]))
    val = akapen.Project(desk).cases("val")
    assert (dealt.updated["val"], val[0].fields["label"]) == (1, "other")
    assert [case.must_pass for case in val] == [True] * 9


def test_splits_that_do_not_exist_yet_are_made_in_the_projects_format(desk, batch):
    desk.set(data={"train": "a.csv", "val": "b.xlsx", "test": "c.jsonl"}, encoding="utf-16")
    dealt = akapen.split_data(desk, batch(NEW), shares={"train": 3, "val": 1, "test": 1})
    assert dealt.cases == Counter(homes(desk).values()) == {"train": 6, "val": 2, "test": 2}


def test_a_bad_row_is_named_and_no_file_changes(desk, batch):
    before = homes(desk)
    with pytest.raises(akapen.InputError, match=r'new\.csv line 12: label "refnd" is not one of'):
        akapen.split_data(desk, batch([*NEW, {"text": "x", "label": "refnd"}]))
    assert homes(desk) == before


def test_model_written_cases_stay_out_of_a_real_test_split_unless_asked(desk, batch):
    written = [{**row, "written_by": "m"} for row in NEW]
    assert akapen.split_data(desk, batch(written[:5])).added == {"train": 5, "val": 0, "test": 0}
    akapen.split_data(desk, batch(written[5:]), shares={"test": 1})
    assert any("test cases are model-written" in each for each in akapen.validate(desk).warnings)


def test_a_sample_is_stratified_seeded_and_never_overwrites(desk, akapen_cli, tmp_path):
    def draw(name, *more):
        return akapen_cli("data", "sample", desk, "--size", 9, "--output", tmp_path / name, *more, "--json")

    assert draw("a.xlsx").json["strata"] == {"refund": 3, "delivery": 3, "other": 3}
    draw("b.csv"), draw("c.csv", "--seed", 1)
    assert read_table(tmp_path / "a.xlsx") == read_table(tmp_path / "b.csv") != read_table(tmp_path / "c.csv")
    assert "already exists" in draw("a.xlsx").err


def test_a_table_is_sampled_without_a_project(tmp_path):
    write_cases(tmp_path / "all.jsonl", cases("x", 30))
    options = {"table": tmp_path / "all.jsonl", "size": 6}
    assert set(akapen.sample_data(output=tmp_path / "s.csv", **options).strata.values()) == {2}
    with pytest.raises(akapen.InputError, match='"team", which no case has'):
        akapen.sample_data(output=tmp_path / "t.csv", by=["team"], **options)
