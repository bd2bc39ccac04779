import json
from dataclasses import replace
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from metrics import Metric, build_check
from metrics.check import Context, Unscored
from metrics.judges import Criteria, Items, Judge, Pairwise, Rating, Reference

RATING = Rating(criterion="Clear.")
PAIRWISE = Pairwise(criterion="Clear.")
ITEMS = Items(field="remarks", criterion="A reviewer asked for it.", show=("ticket",))
CASE = {"ticket": "Rename x.", "answer": "It ships today.", "solution_criteria": ["Gives a day.", "Is kind."]}
ANSWER = {"answer": "Tomorrow.", "remarks": ["Rename x."]}
EVERY_JUDGE = [
    (Judge(criterion="Clear."), CASE),
    (RATING, CASE),
    (Criteria(), CASE),
    (Reference(), CASE),
    (PAIRWISE, CASE),
    (ITEMS, CASE),
    (ITEMS, CASE | {"remarks": ["Rename x."]}),
]


class Scripted:
    def __init__(self, *replies):
        self.replies, self.calls = list(replies), []

    def __call__(self, messages, schema):
        self.calls.append((messages, schema))
        return json.dumps(self.replies.pop(0))


def grade(check, *replies, case=CASE, **answer):
    """The grade, from exactly these replies: a call too many or too few fails the test."""
    model = Scripted(*replies)
    result = check.grade(case, ANSWER | answer, Context(judge=model))
    assert not model.replies
    return result


def said(verdict):
    return {"reason": f"because {verdict}", "verdict": verdict}


def first_request(check, case, language="en"):
    model = Scripted("unreadable")
    with pytest.raises(Unscored):
        check.grade(case, ANSWER, Context(language=language, judge=model))
    return model.calls[0]


def schemas_within(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from schemas_within(child)


@pytest.mark.parametrize(("check", "case"), EVERY_JUDGE)
def test_reply_schemas_suit_strict_mode(check, case):
    _, schema = first_request(check, case)
    assert schema["type"] == "object"
    for part in schemas_within(schema):
        assert (
            {"type"}
            <= set(part)
            <= {"type", "enum", "items", "properties", "required", "additionalProperties"}
        )
        if part["type"] == "object":
            assert part["required"] == list(part["properties"])
            assert part["additionalProperties"] is False


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(("check", "case"), EVERY_JUDGE)
def test_prompts_name_every_key_for_models_that_take_no_schema(check, case, language):
    (system, _), schema = first_request(check, case, language)
    keys = {key.replace("_2", "_1") for part in schemas_within(schema) for key in part.get("properties", ())}
    assert all(f'"{key}"' in system["content"] for key in keys)
    assert system["content"].isascii() == (language == "en")
    assert "Tomorrow." not in system["content"]


@pytest.mark.parametrize("value", ["", None, 7, {"a": 1}, [""], [None], ["x" * 20_001]])
@pytest.mark.parametrize(("check", "case"), EVERY_JUDGE)
def test_a_broken_answer_fails_without_a_call(check, case, value):
    assert grade(check, case=case, **{check.field: value}).score == 0


@pytest.mark.parametrize(("rating", "passes"), [(1, False), (6, False), (7, True), (10, True)])
def test_a_rating_passes_from_seven(rating, passes):
    result = grade(RATING, {"strengths": "Short.", "weaknesses": "Vague.", "rating": rating})
    assert result.score == rating / 10
    assert (result.score >= RATING.threshold) == passes
    assert ("Vague." in result.note) == (rating < 10)


@pytest.mark.parametrize("rating", [0, 11, 7.5, "7", True])
def test_a_rating_off_the_scale_is_unscored(rating):
    with pytest.raises(Unscored):
        grade(RATING, {"strengths": "", "weaknesses": "", "rating": rating})


@pytest.mark.parametrize(
    "criteria", [["Gives a day.", "Is kind."], "- Gives a day.\r\n- Is kind.", "1. Gives a day.\n2. Is kind."]
)
def test_criteria_score_the_share_met_and_name_the_rest(criteria):
    reply = {"criterion_1": said("yes"), "criterion_2": said("no")}
    result = grade(Criteria(), reply, case={"solution_criteria": criteria})
    assert (result.score, result.note, result.rule) == (
        0.5,
        'answer does not meet "Is kind.": because no',
        "",
    )


def test_a_wrapped_sentence_is_one_criterion():
    assert (
        grade(Criteria(), {"criterion_1": said("yes")}, case={"solution_criteria": "Gives\na day."}).score
        == 1
    )


def test_a_criterion_that_the_judge_skipped_is_unscored():
    with pytest.raises(Unscored):
        grade(Criteria(), {"criterion_1": said("yes")})


@pytest.mark.parametrize("criteria", [[], "", None])
def test_a_case_without_criteria_is_not_applicable(criteria):
    assert grade(Criteria(), case={"solution_criteria": criteria}) is None


@pytest.mark.parametrize(
    ("check", "case", "cause"),
    [
        (Criteria(), {}, "solution_criteria"),
        (Criteria(), {"solution_criteria": [1]}, "list of texts"),
        (Reference(expected="gold"), {"gold": " "}, "gold"),
        (replace(PAIRWISE, against="old"), CASE, "old"),
        (replace(ITEMS, expected="gold"), CASE, "gold"),
        (replace(ITEMS, show=None), CASE, "set show"),
    ],
)
def test_a_case_that_cannot_be_graded_is_named_before_any_call(check, case, cause):
    assert cause in check.problem_with(case)
    with pytest.raises(Unscored, match=cause):
        grade(check, case=case)


def points(wanted, given):
    return {
        "reference_points": [{"point": point, "in_answer": found} for point, found in wanted.items()],
        "answer_points": [{"point": point, "in_reference": found} for point, found in given.items()],
    }


def test_reference_scores_f1_and_lists_what_is_missing_and_extra():
    given = {"day": "yes", "coupon": "no", "refund": "no", "gift": "no"}
    result = grade(Reference(), points({"day": "yes", "carrier": "no"}, given))
    assert result.details == {"precision": 0.25, "recall": 0.5}
    assert result.score == pytest.approx(1 / 3)
    assert "leaves out: carrier" in result.note
    assert "coupon; refund; gift" in result.note


def test_an_answer_that_makes_no_point_scores_zero():
    assert grade(Reference(), points({"day": "no"}, {})).score == 0


@pytest.mark.parametrize("reply", [points({}, {"day": "yes"}), points({"day": "yes"}, {})])
def test_a_judge_that_lists_no_points_is_unscored(reply):
    with pytest.raises(Unscored):
        grade(Reference(), reply)


@pytest.mark.parametrize(
    ("picks", "score"),
    [("first second", 1), ("second first", 0), ("first first", 0.5), ("first tie", 0.5), ("tie tie", 0.5)],
)
def test_pairwise_is_a_tie_unless_both_orders_agree(picks, score):
    result = grade(PAIRWISE, *({"reason": "", "better": pick} for pick in picks.split()))
    assert (result.score, result.details["picks"]) == (score, picks.split())


def test_pairwise_really_swaps_the_answers():
    def prefers_tomorrow(messages, schema):
        place = "first" if "<first>\nTomorrow." in messages[-1]["content"] else "second"
        return json.dumps({"reason": "", "better": place})

    assert PAIRWISE.grade(CASE, ANSWER, Context(judge=prefers_tomorrow)).score == 1


def test_items_are_counted_with_what_was_missed():
    reply = {
        "item_1": said("valid"),
        "item_2": said("borderline"),
        "item_3": said("invalid"),
        "missed": ["d"],
    }
    result = grade(ITEMS, reply, remarks=["a", "b", "c"])
    assert result.score == 1.5 / 4
    assert result.details == {"valid": 1, "borderline": 1, "invalid": 1, "missed": 1}
    assert result.note.splitlines() == [
        'remarks: "b" is borderline: because borderline',
        'remarks: "c" is invalid: because invalid',
        "remarks misses: d",
    ]


def test_expected_items_are_looked_for_one_by_one():
    reply = {"item_1": said("valid"), "expected_1": "yes", "expected_2": "no"}
    result = grade(ITEMS, reply, case=CASE | {"remarks": ["Rename x.", "Add a test."]})
    assert (result.score, result.note) == (0.5, "remarks misses: Add a test.")


def test_repeating_a_valid_item_lowers_the_score():
    remarks = [{"kind": "coding", "text": "Rename x."}, {"text": "rename  X.", "kind": "coding"}]
    assert grade(ITEMS, {"item_1": said("valid"), "missed": []}, remarks=remarks).score == 0.5


def test_no_items_is_right_only_if_there_was_nothing_to_find():
    assert grade(ITEMS, case=CASE | {"remarks": []}, remarks=[]).score == 1
    assert grade(ITEMS, case=CASE | {"remarks": ["a"]}, remarks=[]).score == 0
    assert grade(ITEMS, {"missed": []}, remarks=[]).score == 1
    assert grade(ITEMS, {"missed": ["a"]}, remarks=[]).score == 0


def test_too_many_items_fail_without_a_call():
    assert "at most 50" in grade(ITEMS, remarks=[str(number) for number in range(51)]).note


def test_a_run_is_summed_into_rates_and_misses():
    details = [
        {"valid": 2, "borderline": 1, "invalid": 0, "missed": 0},
        {"valid": 1, "borderline": 0, "invalid": 1, "missed": 1},
        grade(ITEMS, case=CASE | {"remarks": ["a", "b"]}, remarks=None).details,
        grade(ITEMS, remarks=None).details,
    ]
    assert ITEMS.summarize(details) == {
        "validity_rate": 0.8,
        "strict_rate": 0.6,
        "per_case_rate": 0.25,
        "misses": 3,
    }


def test_a_run_that_extracts_nothing_has_no_validity_rate():
    silent = grade(ITEMS, case=CASE | {"remarks": ["a"]}, remarks=[]).details
    assert ITEMS.summarize([silent]) == {"per_case_rate": 0, "misses": 1}


def test_an_unreadable_answer_is_not_a_clean_case():
    assert ITEMS.summarize([{}])["per_case_rate"] == 0


@pytest.mark.parametrize("check", [Judge(criterion="Clear."), RATING, PAIRWISE, ITEMS])
def test_a_judge_from_settings_has_the_identity_of_one_from_python(check):
    show = {"show": list(check.show)} if check.show else {}
    built = build_check({"type": check.type, "field": check.field, "criterion": check.criterion} | show)
    assert built.identity == check.identity


def test_a_judge_is_not_asked_once_a_gate_has_failed():
    model = Scripted(said("no"))
    marking = Metric([RATING, Judge(criterion="Safe.", gate=True)], judge=model).mark(CASE, ANSWER)
    assert [mark.status for mark in marking.marks] == ["skipped", "failed"]


def test_the_review_comments_template_has_distinct_gradable_cases():
    folder = Path(__file__).parents[2] / "data" / "review-comments"
    project = YAML(typ="safe").load(folder / "akapen.yaml")
    check = build_check(project["checks"][0] | {"show": project["inputs"]})
    titles = []
    for split, size in {"train": 20, "val": 20, "test": 30}.items():
        lines = (folder / project["data"][split]).read_text(encoding="utf-8").splitlines()
        cases = [json.loads(line) for line in lines]
        assert len(cases) == size
        for case in cases:
            Draft202012Validator(project["outputs"]["remarks"]).validate(case["remarks"])
            assert check.problem_with(case) is None
        assert {remark["kind"] for case in cases for remark in case["remarks"]} == {
            "design",
            "coding",
            "testing",
        }
        assert 0.2 <= sum(grade(check, case=case, remarks=[]).score for case in cases) / size <= 0.35
        titles += [case["title"] for case in cases]
    assert len(set(titles)) == len(titles)
