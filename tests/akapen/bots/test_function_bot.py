import pytest

import akapen
from tests.support.desk import POLICY, PROMPT, RULES

OWN = f"""
def answer(prompt, text):
    rules = {RULES!r}
    label = {{"money": "refund", "parcel": "delivery"}}.get(text.split()[0], "other")
    return label if rules.get(label, "") in prompt and {POLICY!r} in prompt else "other"
"""
HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello!"}]


def use(desk, source, **settings):
    desk.write("bot.py", source)
    desk.set(bot={"function": "bot.py:answer"}, **settings)


def test_a_function_with_its_own_model_is_optimized_without_a_task_model(desk, akapen_cli, caplog):
    use(desk, OWN, models={"reflection": desk.reflection.model(price={"input": 1, "output": 1})})
    result = akapen_cli("optimize", desk, "--max-rollouts", 100, "--json").json
    assert result["verdict"] == "improved" and POLICY in result["prompt"]
    assert result["cost"] is None and result["spend"]["reflection"]["cost"] > 0
    assert "Not metered" in caplog.text and not desk.task.requests
    assert "use --format text" in akapen_cli("export", desk, "--format", "messages").err
    for cap in ("--max-cost", "--max-tokens"):
        refused = akapen_cli("optimize", desk, cap, 1000)
        assert refused.status == 2 and "cap cannot be kept" in refused.err


@pytest.mark.parametrize(("kind", "wait"), [("def", ""), ("async def", "await")])
def test_ask_is_metered_and_the_case_cannot_be_changed(desk, kind, wait):
    source = f"""
{kind} answer(prompt, inputs, history, demos, ask):
    history.append({{"role": "user", "content": inputs["text"]}})
    return {wait} ask([{{"role": "system", "content": prompt + str(len(demos))}}, *history])
"""
    use(desk, source)
    desk.write("prompt.demos.jsonl", '{"inputs": {"text": "a"}, "outputs": {"label": "other"}}')
    desk.set_model("task", price={"input": 1, "output": 1})
    desk.change_cases("val", lambda case: case | {"history": HISTORY})
    run = akapen.evaluate(desk, progress=False)
    assert run.score == pytest.approx(1 / 3) and run.cost == pytest.approx(desk.task.tokens / 1e6)
    assert desk.task.requests[0]["messages"][:3] == [{"role": "system", "content": PROMPT + "1"}, *HISTORY]
    assert all(each.case.history == HISTORY for each in run.after)


def test_a_fallback_after_a_failed_call_is_not_scored(desk):
    from tests.support.server import Fault

    source = "def answer(prompt, text, ask):\n try: return ask(text)\n except Exception: return 'other'"
    use(desk, source)
    desk.task.script = lambda body: Fault(400) if "hello" in str(body) else "refund"
    assert akapen.evaluate(desk, progress=False).summary()["unscored"] == 3


def test_a_crash_is_unscored_and_a_wrong_shape_fails(desk):
    source = """
import sys
def answer(prompt, text):
    if "aaa" in text: sys.exit(3)
    return {"lable": "other"} if "bbb" in text else None if "ccc" in text else {"label": "other"}
"""
    use(desk, source)
    first, second, third, *_ = akapen.evaluate(desk, progress=False).after
    assert (first.score, second.score, third.score) == (None, 0, 0)
    assert "should have label" in second.note


@pytest.mark.parametrize(
    ("parameters", "settings", "message"),
    [
        ("text", {}, "needs a parameter `prompt`"),
        ("prompt, label", {}, "takes label, which is none of"),
        ("prompt, text", {"max_demos": 2}, "takes no demos"),
    ],
)
def test_a_function_that_cannot_serve_is_refused(desk, parameters, settings, message):
    use(desk, f"def answer({parameters}): ...", **settings)
    with pytest.raises(akapen.InputError, match=message):
        akapen.validate(desk)


def test_the_source_is_in_the_fingerprint(desk):
    use(desk, OWN)
    before = akapen.Project(desk).fingerprints()
    use(desk, OWN + "# edited")
    after = akapen.Project(desk).fingerprints()
    assert [name for name in before if before[name] != after[name]] == ["bot"]
