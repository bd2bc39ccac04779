import akapen
from tests.support.desk import cases, write_cases

HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello!"}]


def sent(desk, prompt, case, **settings):
    desk.write("prompt.md", prompt)
    write_cases(desk.folder / "val.jsonl", [cases("val", 1)[0] | case])
    desk.set(locked=[], data={"val": "val.jsonl"}, **settings)
    desk.task.script = lambda body: "refund"
    return akapen.evaluate(desk, progress=False), desk.task.requests[-1]


def test_without_the_contract_nothing_is_added(desk):
    run, request = sent(desk, "Sort it.", {"text": "money", "history": HISTORY}, contract=False)
    assert request["messages"] == [
        {"role": "system", "content": "Sort it."},
        *HISTORY,
        {"role": "user", "content": "money"},
    ]
    assert "response_format" not in request and run.score == 1


def test_a_prompt_that_holds_the_case_is_the_only_turn_and_braces_in_it_stay_text(desk):
    _, request = sent(desk, "Sort {{ text }}.", {"text": "{{text}} \\1"}, contract=False)
    assert request["messages"] == [{"role": "user", "content": "Sort {{text}} \\1."}]


def test_history_named_as_an_input_is_still_sent_once(desk):
    case, inputs = {"text": "money", "history": HISTORY}, ["text", "history"]
    _, request = sent(desk, "Sort it.", case, inputs=inputs)
    assert request["messages"][1:-1] == HISTORY and str(request).count("Hello!") == 1
    _, request = sent(desk, "So far: {{history}}", case, inputs=inputs)
    assert len(request["messages"]) == 2 and str(request).count("Hello!") == 1
