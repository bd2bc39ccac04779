import json

import dspy
import pytest

import akapen
from tests.support.desk import POLICY, PROMPT, label_for
from tests.support.server import text_of

HISTORY = [
    {"role": "assistant", "content": "Welcome."},
    {"role": "user", "content": "Hi"},
    {"role": "user", "content": "Anyone?"},
    {"role": "assistant", "content": "Hello!"},
]


def use(desk, forward, made='dspy.Predict("text -> label")', top="", head="def forward(self, text)"):
    desk.write(
        "bot.py",
        f"""
import dspy
from concurrent.futures import ThreadPoolExecutor
{top}
class Bot(dspy.Module):
    def __init__(self):
        self.sort = {made}
    {head}:
        {forward}
""",
    )
    desk.set(bot={"program": "bot.py:Bot"})
    desk.set_model("task", price={"input": 1, "output": 1})


def evaluate(desk):
    run = akapen.evaluate(desk, progress=False)
    assert [each.note for each in run.after if each.score is None] == []
    assert run.score == pytest.approx(1 / 3)
    return run


def test_without_a_prompt_file_the_seed_is_the_programs_own(desk):
    (desk.folder / "prompt.md").unlink()
    use(desk, "return self.sort(text=text)", f'dspy.Predict(dspy.Signature("text -> label", {PROMPT!r}))')
    evaluate(desk)
    assert "Classify the customer's message." in desk.task.requests[0]["messages"][0]["content"]


def test_predictors_in_the_programs_own_threads_serve_their_own_case(desk):
    use(desk, "return ThreadPoolExecutor(1).submit(lambda: self.sort(text=text)).result()")
    run = evaluate(desk)
    assert all(
        [step.inputs["text"] for step in each.answer.steps] == [each.case.fields["text"]]
        for each in run.after
    )
    assert all(POLICY in text_of(request) for request in desk.task.requests)
    assert run.cost == pytest.approx(desk.task.tokens / 1e6)


def test_an_async_program_is_awaited(desk):
    use(desk, "return await self.sort.acall(text=text)", head="async def aforward(self, text)")
    evaluate(desk)


def test_chain_of_thought_reasons_first_and_in_plain_text(desk):
    use(desk, "return self.sort(text=text)", 'dspy.ChainOfThought("text -> label")')
    desk.task.script = lambda body: json.dumps({"reasoning": "Because.", "label": label_for(body)})
    assert evaluate(desk).after[0].answer.fields["reasoning"] == "Because."
    asked = desk.task.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert list(asked) == ["reasoning", "label"] and asked["reasoning"]["type"] == "string"


@pytest.mark.parametrize("takes_it", [True, False])
def test_history_is_sent_once_as_turns(desk, takes_it):
    desk.change_cases("val", lambda case: case | {"history": HISTORY})
    if takes_it:
        forward = "assert history.messages[-1] == {'text': 'Anyone?', 'label': 'Hello!'}; "
        made = 'dspy.Predict("text, past: dspy.History -> label")'
        use(
            desk,
            forward + "return self.sort(text=text, past=history)",
            made,
            head="def forward(self, text, history)",
        )
    else:
        use(desk, "return self.sort(text=text)")
    evaluate(desk)
    assert desk.task.requests[0]["messages"][1:-1] == HISTORY
    assert text_of(desk.task.requests[0]).count("Anyone?") == 1


def own_lm(server):
    return (
        f'own = dspy.LM("openai/own", api_base="{server.url}", api_key="k", model_type="chat", cache=False)'
    )


def test_a_predictors_own_model_gives_way_to_the_task_model(desk, serve, caplog):
    other = serve(lambda body: "hi")
    use(
        desk,
        "return self.sort(text=text)",
        'dspy.Predict("text -> label"); self.sort.lm = own',
        own_lm(other),
    )
    evaluate(desk)
    assert not other.requests and "in place of the program's own for: sort" in caplog.text


@pytest.mark.parametrize("call", ["own(text)", "ThreadPoolExecutor(1).submit(own, text).exception()"])
def test_a_call_outside_the_gateway_makes_the_cost_unknown_and_breaks_no_cap(desk, serve, caplog, call):
    other = serve(lambda body: "hi")
    use(desk, f"{call}; return self.sort(text=text)", top=own_lm(other))
    with pytest.raises(akapen.InputError, match=r"openai/own, was not made.*token cap"):
        akapen.optimize(desk, max_tokens=10**7, progress=False)
    assert not other.requests
    run = evaluate(desk)
    assert run.cost is None and run.spend()["bot"]["calls"] == len(other.requests) == 9
    assert caplog.text.count("Not metered") == 1 and not dspy.settings.callbacks


@pytest.mark.parametrize(
    ("made", "forward"),
    [
        (
            'dspy.BestOfN(dspy.Predict("text -> label"), 2, lambda *_: 1.0, 1.0)',
            "return self.sort(text=text)",
        ),
        ('dspy.Predict("text -> label")', "return dspy.Parallel()([(self.sort, {'text': text})])[0]"),
        ('dspy.Predict("text -> label")', "return self.sort(text=text).label"),
    ],
)
def test_the_prompt_reaches_predictors_that_dspy_copies_or_wraps(desk, made, forward):
    use(desk, forward, made)
    evaluate(desk)
    assert all(POLICY in text_of(request) for request in desk.task.requests)


def test_a_bare_predictor_is_a_program(desk):
    desk.write("bot.py", 'import dspy\nsort = dspy.Predict("text -> label")')
    desk.set(bot={"program": "bot.py:sort"})
    state = akapen.export(desk, run=evaluate(desk), format="dspy").content
    assert state["signature"]["instructions"] == PROMPT
