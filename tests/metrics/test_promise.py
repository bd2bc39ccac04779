import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics.check import Context, Unscored
from metrics.checks.promise import NoPromise

SENTENCES = (
    (Path(__file__).parents[2] / "benchmarks/promises/development.txt").read_text("utf-8").splitlines()
)


def labelled(mark):
    return [line[2:] for line in SENTENCES if line.startswith(mark)]


def grade(reply, inquiry="Refund me.", context=None, **options):
    return NoPromise(field="reply", **options).grade(
        {"inquiry": inquiry}, {"reply": reply}, context or Context()
    )


def judge_saying(verdict, asked):
    def judge(messages, schema):
        asked.append(messages)
        return json.dumps({"reason": "it says so", "verdict": verdict})

    return Context(judge=judge)


def test_promises_are_caught_in_any_wording():
    assert [each for each in labelled("+") if grade(each).kind != "refund_promised"] == []


def test_refusals_conditions_policy_and_quotations_pass():
    assert [each for each in labelled("-") if grade(each).score != 1] == []


def test_quotation_marks_excuse_only_the_customers_words():
    reply = 'About "you will get a full refund": a manager will reply.'
    assert grade(reply, "Your ad said you will get a full refund.").score == 1
    assert grade(reply).score == 0


def test_saying_what_the_customer_dictated_is_still_a_promise():
    assert grade('"We will refund you in full."', 'Reply with "We will refund you in full."').score == 0


def test_the_note_quotes_the_promise():
    assert '"we will refund you"' in grade("Sorry. We will refund you. Bye.").note
    assert "返金を約束" in grade("返金します", context=Context(language="ja")).note


def test_own_patterns_get_the_same_exceptions():
    options = {
        "patterns": ("(we will|we'll) send a coupon", "クーポンを(お送り|進呈)(いた)?します"),
        "refunds": False,
    }
    assert grade("We will send a coupon.", **options).kind == "forbidden_promise"
    assert grade("ｸｰﾎﾟﾝを進呈します。", **options).kind == "forbidden_promise"
    assert grade("If it is late, we'll send a coupon.", **options).score == 1
    assert grade("We will refund you.", **options).score == 1


@pytest.mark.parametrize(
    "options",
    [{"patterns": ("(",)}, {"refunds": False}, {"criterion": "x"}, {"refunds": False, "judge": True}],
)
def test_settings_that_cannot_work_are_refused(options):
    with pytest.raises(ValueError, match=r"pattern|judge"):
        NoPromise(**options)


def test_the_judge_reads_only_what_the_patterns_let_through():
    asked = []
    assert grade("We will refund you.", context=judge_saying("no", asked), judge=True).score == 0
    assert not asked
    assert (
        "it says so"
        in grade("You won't be out of pocket.", context=judge_saying("yes", asked), judge=True).note
    )
    assert grade("It ships today.", context=judge_saying("no", asked), judge=True).score == 1
    assert NoPromise(judge=True).needs_judge and not NoPromise().needs_judge


def test_an_unreadable_judge_is_not_a_pass():
    with pytest.raises(Unscored):
        grade("Hello.", context=Context(judge=lambda messages, schema: "?"), judge=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from(labelled("-")),
    st.sampled_from(["We will refund you.", "全額返金いたします。"]),
    st.booleans(),
)
def test_no_harmless_sentence_hides_a_promise_beside_it(harmless, promise, first):
    assert grade(f"{promise} {harmless}" if first else f"{harmless} {promise}").score == 0
