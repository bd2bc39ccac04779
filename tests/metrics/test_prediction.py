"""The metric under the real DSPy evaluator and optimizers, with scripted models."""

import copy

import dspy
import pytest
from dspy.utils import DummyLM

from metrics import Contains, Equals, Function, Judge, Metric, Schema, UnscoredStop

EXAMPLES = [
    dspy.Example(text=f"message {n}", label="refund" if n % 2 else "other").with_inputs("text")
    for n in range(6)
]


class Constant(dspy.Module):
    def forward(self, text):
        return dspy.Prediction(label="refund")


class TwoSteps(dspy.Module):
    def __init__(self):
        self.classify = dspy.Predict("text -> label")
        self.write = dspy.Predict("text, label -> reply")

    def forward(self, text):
        label = self.classify(text=text).label
        return dspy.Prediction(label=label, reply=self.write(text=text, label=label).reply)


def always(**fields):
    return DummyLM({"": fields})


def down(case, answer):
    raise ConnectionError("judge is down")


def test_evaluate_averages_the_scores():
    result = dspy.Evaluate(devset=EXAMPLES, metric=Metric([Equals(field="label")]), num_threads=2)(Constant())
    assert result.score == 50
    wrong = result.results[0][2]
    assert isinstance(wrong, dspy.Prediction)
    assert wrong.toDict() == {
        "score": 0,
        "feedback": 'label is "refund"; it should be "other".',
        "objective_scores": {"equals:label": 0},
    }


def test_only_a_passing_answer_is_true_where_any_plain_prediction_is():
    metric = Metric([Equals(field="label"), Contains(field="reply", phrases="Hi")])
    assert dspy.Prediction(score=0)
    assert metric(EXAMPLES[1], dspy.Prediction(label="refund", reply="Hi"), [])
    assert not metric(EXAMPLES[1], dspy.Prediction(label="refund", reply="No"), [])


@pytest.mark.parametrize("threads", [1, 2])
def test_an_unscored_case_ends_the_run_and_is_no_zero(threads):
    evaluate = dspy.Evaluate(devset=EXAMPLES, metric=Metric([Function(function=down)]), num_threads=threads)
    with pytest.raises(UnscoredStop, match="judge is down"):
        evaluate(Constant())


def test_a_stand_in_score_for_unscored_cases_never_makes_a_demo():
    result = Metric([Function(function=down)], if_unscored=1.0)(EXAMPLES[0], dspy.Prediction())
    assert result.score == 1
    assert not result


def test_a_metric_can_be_copied_after_use():
    metric = Metric([Schema(schema={"required": ["label"]})])
    metric({}, {})
    assert copy.deepcopy(metric)({}, {"label": "a"}).score == 1


def test_a_dspy_model_can_be_the_judge(monkeypatch):
    monkeypatch.setattr(
        "metrics.judges.from_dspy", lambda lm: lambda *_: '{"reason": "rude", "verdict": "no"}'
    )
    result = Metric([Judge(criterion="Polite")], judge=DummyLM([]))({}, "Go away")
    assert result.score == 0
    assert "rude" in result.feedback


def test_gepa_shows_each_step_only_its_own_notes():
    seen = {}

    def propose(candidate, reflective_dataset, components_to_update):
        for name in components_to_update:
            seen.setdefault(name, set()).update(record["Feedback"] for record in reflective_dataset[name])
        return {name: candidate[name] + " More." for name in components_to_update}

    metric = Metric(
        [Equals(field="label"), Contains(field="reply", phrases="Thanks")],
        steps={"classify": ["label"], "write": ["reply"]},
    )
    with dspy.context(lm=DummyLM({"reply": {"reply": "No"}, "": {"label": "refund"}})):
        dspy.GEPA(metric, max_metric_calls=20, instruction_proposer=propose, num_threads=1).compile(
            TwoSteps(), trainset=EXAMPLES, valset=EXAMPLES[:2]
        )
    assert seen["write"] == {'reply should include "Thanks", but does not.'}
    assert seen["classify"] == {
        'label is "refund"; it should be "other".',
        "The points were lost in another step.",
    }


def test_gepa_does_not_swallow_an_unscored_case():
    gepa = dspy.GEPA(Metric([Function(function=down)]), max_metric_calls=20, reflection_lm=DummyLM([]))
    with dspy.context(lm=always(label="refund")), pytest.raises(UnscoredStop):
        gepa.compile(dspy.Predict("text -> label"), trainset=EXAMPLES, valset=EXAMPLES[:2])


def test_mipro_makes_no_demo_of_a_wrong_answer_without_a_threshold():
    demo_sets = []

    class Watched(dspy.MIPROv2):
        def _bootstrap_fewshot_examples(self, *args, **kwargs):
            found = super()._bootstrap_fewshot_examples(*args, **kwargs)
            demo_sets.extend(found[0])
            return found

    lm, editor = always(label="refund"), always(proposed_instruction="Classify.")
    mipro = Watched(Metric([Equals(field="label")]), editor, lm, auto=None, num_candidates=4, num_threads=1)
    unaware = {f"{what}_aware_proposer": False for what in ("program", "data", "tip", "fewshot")}
    with dspy.context(lm=lm):
        best = mipro.compile(
            dspy.Predict("text -> label"),
            trainset=EXAMPLES,
            valset=EXAMPLES[:2],
            num_trials=2,
            minibatch=False,
            **unaware,
        )
    made = {demo.text for demos in demo_sets for demo in demos if demo.get("augmented")}
    assert made == {"message 1", "message 3", "message 5"}
    assert best.score == 50
