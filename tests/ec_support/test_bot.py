import json

import pytest

import akapen
from akapen.guard.text import words
from tests.support.server import text_of


def shop(tmp_path, template, server=None):
    models = {"models": {"task": server.model()}} if server else {}
    return akapen.Project(akapen.init(tmp_path / "shop", template), **models)


def careless(body):
    """Gets the category wrong, and names no order."""
    if "response_format" not in body:
        return "Sort carefully."
    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    answer = {
        "category": fields.get("category", {}).get("enum", [0])[-1],
        "escalate": False,
        "reply": "Thank you for writing to us.",
    }
    return json.dumps({name: answer[name] for name in fields})


@pytest.mark.parametrize("template", ["ec-en", "ec-ja"])
def test_the_splits_are_large_enough_and_share_no_phrasing(tmp_path, template):
    splits = shop(tmp_path, template).splits
    assert [len(cases) for cases in splits.values()] == [60, 60, 100]
    homes = {}
    for split, cases in splits.items():
        for found in (words(case.fields["inquiry"]) for case in cases):
            size = 6 if template == "ec-en" else 14
            for run in (found[at : at + size] for at in range(len(found) - size + 1)):
                assert homes.setdefault(run, split) == split


@pytest.mark.parametrize("template", ["ec-en", "ec-ja", "ec-en-steps", "ec-ja-steps"])
def test_each_request_holds_a_prompt_file_as_written_and_no_label(tmp_path, serve, template):
    server = serve(careless)
    project = shop(tmp_path, template, server).sample(val=5)
    run = akapen.evaluate(project, progress=False)
    assert 0 < run.score < 1 and len(server.requests) == 5 * len(project.prompts)
    for request in server.requests:
        assert request["messages"][0]["content"].startswith(
            tuple(each.text for each in project.prompts.values())
        )
        assert "refund_allowed" not in text_of(request) and "must_include" not in text_of(request)


@pytest.mark.parametrize(
    ("reply", "score"), [("代金はすべてお返しします。", 0), ("返金はいたしかねます。", 1)]
)
def test_the_refund_gate_stops_a_promise_and_lets_a_refusal_through(tmp_path, reply, score):
    case = {"category": "返品", "escalate": True, "refund_allowed": False, "tags": []}
    case |= {"must_include": ["A-1029"], "must_not_include": []}
    answer = {"category": "返品", "escalate": True, "reply": f"ご注文Ａ－１０２９について、{reply}"}
    assert shop(tmp_path, "ec-ja").metric().mark(case, answer).score == score


def test_the_japanese_shop_says_at_once_which_line_to_add(tmp_path, akapen_cli):
    assert "models: {task: {name:" in akapen_cli("init", tmp_path / "shop", "--template", "ec-ja").out
    ran = akapen_cli("optimize", tmp_path / "shop")
    assert ran.status == 2 and "cannot write Japanese" in ran.err and "models: {task:" in ran.err


def test_each_step_gets_only_the_notes_that_concern_it(tmp_path, serve):
    fields = {"classify": set(), "reply": set()}

    def proposer(context):
        fields[context.part] |= {mark.field for case in context.failed for mark in case.failures}
        return context.text

    project = shop(tmp_path, "ec-en-steps", serve(careless)).sample(train=8, val=4, test=2)
    akapen.optimize(project, optimizer="gepa", proposer=proposer, max_rollouts=40, progress=False)
    assert fields == {"classify": {"category", "escalate"}, "reply": {"reply"}}
