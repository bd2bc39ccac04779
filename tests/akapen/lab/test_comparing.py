import pytest

import akapen
from tests.support.desk import cases, write_cases


def test_two_prompt_files_are_compared_case_by_case(lab, akapen_cli):
    found = akapen_cli("compare", lab, "good.md", "half.md", "--json").json
    assert (found["broken"], found["fixed"], found["differed"]) == (["val1", "val4", "val7"], [], ["prompt"])
    assert found["interval"][0] < -1 / 3 < found["interval"][1]
    assert found["after"]["tags"]["about-delivery"]["score"] == 0
    assert "-A parcel means delivery." in akapen_cli("compare", lab, "good.md", "half.md").out


def test_reordered_and_renumbered_cases_pair_by_content(lab):
    before = akapen.evaluate(lab.folder, prompt="half.md")
    rows = [case | {"id": f"val{n}"} for n, case in enumerate(reversed(cases("val", 9)))]
    write_cases(lab.folder / "val.jsonl", rows)
    found = akapen.compare(lab.folder, before, "half.md").summary()
    assert (found["cases"], found["fixed"], found["broken"], found["differed"]) == (9, [], [], [])


def test_a_changed_case_is_not_paired_and_each_difference_is_named(lab):
    before = akapen.evaluate(lab.folder)
    lab.change_cases("val", lambda case: case | {"label": "other"} if case["id"] == "val0" else case)
    lab.set_model("task", name="openai/newer")
    found = akapen.compare(lab.folder, before.id, akapen.evaluate(lab.folder, prompt="half.md").id)
    assert found.differed == ["prompt", "data", "model"]
    assert (found.comparison.cases, found.comparison.fixed) == (8, ["val3", "val6"])
    assert "More than one thing differed" in str(found)


def test_a_run_of_several_prompts_must_say_which(lab):
    run = akapen.evaluate(lab.folder, prompt=["prompt.md", "good.md"])
    with pytest.raises(akapen.InputError, match=f"{run.id}:good.md"):
        akapen.compare(lab.folder, run.id, run.id)
    assert akapen.compare(lab.folder, f"{run.id}:prompt.md", f"{run.id}:good.md").verdict == "improved"


def test_runs_on_different_splits_and_unknown_names_are_refused(lab, akapen_cli):
    val, test = (akapen.evaluate(lab.folder, split=split).id for split in ("val", "test"))
    assert "one split" in akapen_cli("compare", lab, val, test).err
    assert "neither a prompt file nor a run" in akapen_cli("compare", lab, val, "typo.md").err
