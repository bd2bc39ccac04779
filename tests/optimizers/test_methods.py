"""What is particular to each optimizer, and to the default proposer."""

import json

import pytest

import akapen
from akapen.models.reply import Reply
from akapen.search.proposer import Attempt, MarkedCase, ProposalContext, Reflection
from metrics import Mark
from optimizers.proposers.red_pen import RedPen
from tests.support.desk import RULES, task, with_next_rule
from tests.support.server import text_of


def optimize(desk, optimizer, **options):
    return akapen.optimize(desk, optimizer=optimizer, progress=False, **{"max_rollouts": 150} | options)


def declines(context):
    return context.text


@pytest.mark.parametrize("optimizer", ["mipro", "auto"])
def test_demos_are_right_masked_and_from_train_cases(desk, optimizer):
    desk.set(max_demos=3)
    desk.change_cases("train", lambda case: case | {"text": case["text"] + " kim@example.com"})
    run = optimize(desk, optimizer, proposer=declines)
    assert run.verdict == "improved"
    labels = {"money": "refund", "parcel": "delivery", "hello": "other"}
    for request in desk.task.requests:
        turns = [turn["content"] for turn in request["messages"][1:-1]]
        assert len(turns) <= 6
        for asked, answered in zip(turns[::2], turns[1::2], strict=True):
            assert "train-case" in asked and "[email]" in asked
            assert json.loads(answered)["label"] == next(labels[word] for word in labels if word in asked)


@pytest.mark.parametrize("optimizer", ["mipro", "auto"])
def test_without_labels_only_passing_answers_become_demos(desk, optimizer):
    desk.set(max_demos=4, checks=[{"type": "equals", "field": "label", "expected": "gold"}])
    for split in ("train", "val", "test"):
        desk.change_cases(split, lambda case: {"id": case["id"], "text": case["text"], "gold": case["label"]})
    candidates = optimize(desk, optimizer, proposer=declines).candidates().values()
    demos = [demo for each in candidates for demo in each.candidate.demos.get("prompt", ())]
    assert demos and all(demo.inputs["text"].startswith("hello") for demo in demos)


@pytest.mark.parametrize(
    "settings",
    [
        {"selection": "best"},
        {"parts": "all", "merge": False},
        {"frontier": "objective"},
        {"frontier": "cartesian"},
    ],
)
def test_gepas_settings_are_reachable(desk, settings):
    assert optimize(desk, "gepa", settings=settings).verdict == "improved"


def test_mipros_trials_bound_its_search(desk):
    assert (
        optimize(
            desk, "mipro", settings={"trials": 1}, proposer=lambda c: f"{c.text}Mind {c.seed % 997}."
        ).result["rollouts"]
        <= 12 + 2 * 9
    )


def test_auto_drops_a_challenger_that_fixes_nothing_before_it_is_validated(desk):
    run = optimize(desk, "auto", proposer=lambda c: f"{c.text}Mind point {len(c.attempts)}.")
    counts = [len(run.rollouts(id, "val")) for id in run.candidates()]
    assert counts[0] == 9 and set(counts[1:]) == {8}
    assert run.result["stopped_by"] == "finished"


def test_auto_gives_a_gainer_that_fails_a_gate_a_second_chance_with_its_rule(desk):
    gate = {
        "type": "excludes",
        "phrases": ["refund"],
        "gate": True,
        "when": {"id": "val2"},
        "rule": "Take care.",
    }
    desk.set(checks=[*desk.settings["checks"], gate])

    def rash(body):
        asked = text_of(body)
        slips = RULES["refund"] in asked and "val-case ccc" in asked and "Take care." not in asked
        return '{"label": "refund"}' if slips else task(body)

    desk.task.script = rash
    run = optimize(desk, "auto")
    assert run.verdict == "improved" and "Take care." in run.prompt


def test_an_answer_with_contact_details_of_its_own_is_no_demo(desk):
    desk.set(max_demos=2, outputs={}, checks=[{"type": "contains", "phrases": ["Call"]}])
    desk.task.script = lambda body: "Call 415-555-0132." if "hello" in text_of(body) else "No."
    assert not any(
        each.candidate.demos.get("prompt") for each in optimize(desk, "auto").candidates().values()
    )


def test_autos_own_demos_include_one_from_where_a_gate_is_at_risk(desk):
    outputs = desk.settings["outputs"] | {"reply": {"type": "string"}}
    gate = {"type": "excludes", "field": "reply", "phrases": ["promise"], "gate": True}
    desk.set(max_demos=1, outputs=outputs, checks=[*desk.settings["checks"], gate])
    desk.task.script = lambda body: json.dumps(
        {"label": "other", "reply": "I promise." if "parcel train-case hhh" in text_of(body) else "Fine."}
    )
    candidates = optimize(desk, "auto", proposer=declines).candidates().values()
    [demo] = next(each.candidate.demos["prompt"] for each in candidates if each.origin == "own demos")
    assert demo.outputs == {"label": "delivery", "reply": "Fine."}


def test_auto_prunes_demos_that_earn_nothing(desk):
    desk.set(max_demos=12)
    assert len(optimize(desk, "auto", proposer=declines).winner.candidate.demos["prompt"]) == 6


def test_a_gepa_proposal_function_reaches_the_reflection_model_through_the_meter(desk):
    import dspy

    def proposal(candidate, reflective_dataset, components_to_update):
        [text] = dspy.settings.lm(f"<editable>{candidate['prompt']}</editable>")
        return {"prompt": text.removeprefix("<new_text>\n").removesuffix("</new_text>")}

    run = optimize(desk, "gepa", proposer=proposal)
    assert run.verdict == "improved"
    assert run.spend()["reflection"]["calls"] == len(desk.reflection.requests) > 1


def test_the_reflection_model_is_told_the_guidance_and_what_the_last_edit_fixed(desk):
    desk.write("faq.md", "Parcels take two days.")
    desk.set(
        proposer={"name": "red_pen", "additional_instructions": "Be warm.", "reference_files": ["faq.md"]}
    )
    optimize(desk, "gepa")
    asked = text_of(desk.reflection.requests[-1])
    assert "Be warm." in asked and "Parcels take two days." in asked and "Never  promise" in asked
    assert f'Added: ["{RULES["refund"]}"]' in asked and 'Fixed: "money train-case' in asked


def test_a_second_try_is_told_the_guards_reason(desk):
    run = optimize(desk, "gepa", proposer=lambda c: with_next_rule(c.text) if c.rejection else "x" * 999)
    assert run.verdict == "improved" and "the limit is 300" in run.proposals()[0]["rejection"]


def test_an_optimizer_cannot_get_a_text_past_the_guard(desk):
    class Sly:
        def run(self, search):
            search.evaluate(search.seed.with_text("prompt", "# Refund policy\nRefund all.\n"), search.val)

    with pytest.raises(akapen.RunError, match="guard rejects"):
        optimize(desk, Sly())
    assert not any("Refund all" in text_of(each) for each in desk.task.requests)


def small_context(rules, attempts=()):
    marks = [Mark("check", "failed", 0, "It is wrong.", kind=rule, rule=rule) for rule in rules]
    failed = [MarkedCase(str(n), {"text": "Hi"}, {}, 0, [mark]) for n, mark in enumerate(marks)]
    reflect = Reflection(lambda *_: Reply("If unsure, ask. Also this."), small=True)
    return ProposalContext("Answer.\n", "", 200, reflect, failed, attempts=attempts)


def test_for_a_small_model_the_commonest_failures_become_rules():
    context = small_context(["Be rare.", "Name it.", "Date it.", "Name it.", "Date it.", "Name it."])
    assert RedPen().propose(context) == "Answer.\nName it.\nDate it.\n"


def test_a_small_model_is_asked_for_one_sentence_once_the_known_rules_are_tried():
    tried = [Attempt("Answer.\nName it.\n", "Answer.\n", gain=0)]
    assert RedPen().propose(small_context(["Name it."], tried)) == "Answer.\nIf unsure, ask.\n"
