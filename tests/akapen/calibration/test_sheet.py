import pytest

import akapen
from akapen.cases import read_table, write_table


def fill(path, grade):
    write_table(path, [row | {"grade": grade(row)} for row in read_table(path)])


def honestly(row):
    return "はい" if "please" in row["bot_answer"] else "いいえ"


@pytest.fixture
def sheet(shop):
    akapen.evaluate(shop.folder, progress=False)
    akapen.write_sheet(shop.folder, shop.folder / "sheet.csv")
    return shop.folder / "sheet.csv"


def test_a_sheet_is_blind_and_holds_no_formula(sheet):
    rows = read_table(sheet)
    assert list(rows[0]) == [
        "text",
        "bot_answer",
        "question_to_grade",
        "grade",
        "grader_comment",
        "akapen_key",
    ]
    assert [row["grade"] for row in rows] == [""] * 9
    assert "As I read it" not in sheet.read_text()
    assert ",=1+1" not in sheet.read_text()


def test_a_sheet_is_never_overwritten(shop, sheet):
    with pytest.raises(akapen.InputError, match="exists"):
        akapen.write_sheet(shop.folder, sheet)


@pytest.mark.parametrize("name", ["back.csv", "back.xlsx"])
def test_a_sheet_comes_back_sorted_and_mangled_and_costs_nothing(shop, sheet, name):
    rows = [row | {"grade": honestly(row), "bot_answer": "#NAME?"} for row in read_table(sheet)]
    write_table(shop.folder / name, rows[::-1])
    result = akapen.calibrate(shop.folder, labels=shop.folder / name, repeats=0, progress=False)
    assert (result.kappa, result.result["cases"], len(shop.judge.requests)) == (1.0, 9, 9)


def test_a_sheet_without_its_record_can_stand_on_its_own_text(shop, sheet):
    rows = [row | {"grade": honestly(row)} for row in read_table(sheet)]
    write_table(sheet, [row | {"akapen_key": "gone 123 polite"} for row in rows])
    with pytest.raises(akapen.InputError, match=r"line 2.*delete the column akapen_key"):
        akapen.calibrate(shop.folder, labels=sheet)
    write_table(sheet, [{k: v for k, v in row.items() if k != "akapen_key"} for row in rows])
    assert akapen.calibrate(shop.folder, labels=sheet, repeats=0, progress=False).kappa == 1.0


def test_peoples_grades_score_a_run_and_a_blank_is_no_zero(shop, sheet, akapen_cli):
    fill(sheet, lambda row: "" if "hello" in row["text"] else "pass")
    result = akapen_cli("calibrate", shop, "--score-with", sheet, "--json").json
    assert result["people"] == {"score": 1.0, "unscored": 3}
    assert result["judge"]["score"] == pytest.approx(2 / 3)
    assert len(shop.judge.requests) == 9


def test_people_can_overturn_a_verdict(shop, akapen_cli):
    shop.desk.write(
        "editor.py", "class Editor:\n    def propose(self, context):\n        return " + repr(BETTER)
    )
    akapen.optimize(shop.folder, proposer=f"{shop.folder}/editor.py:Editor", max_rollouts=40, progress=False)
    sheet = shop.folder / "sheet.xlsx"
    assert akapen_cli("calibrate", shop, "--sheet", sheet, "--json").json["answers"] == 40
    fill(sheet, lambda _: "ok")
    result = akapen.score_with_labels(shop.folder, sheet)
    assert (result["judge"]["verdict"], result["people"]["verdict"]) == ("improved", "no_demonstrated_gain")
    assert "no demonstrated gain" in akapen_cli("calibrate", shop, "--score-with", sheet).out
    akapen.write_sheet(shop.folder, few := shop.folder / "few.csv", cases=6)
    fill(few, honestly)
    sample = akapen.score_with_labels(shop.folder, few)
    assert (sample["cases"], sample["people"]) == (6, sample["judge"])


BETTER = "# Task\nClassify the customer's message.\nA parcel means delivery.\n\n# Format\nBe brief.\n"
