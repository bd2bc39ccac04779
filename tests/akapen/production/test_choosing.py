import pytest

import akapen
from tests.support.desk import PROMPT


def evaluated(desk, **options):
    return akapen.evaluate(desk, progress=False, **options)


def test_export_follows_the_project_through_adopting_editing_and_changing_the_model(desk, taught):
    search = taught()
    evaluated(desk)
    assert akapen.export(desk).run == search.id
    akapen.adopt(desk)
    evaluated(desk)
    assert akapen.export(desk).run == search.id
    desk.set_model("task", name="openai/on-premises")
    evaluated(desk)
    assert akapen.export(desk, format="messages").content["settings"]["model"] == "on-premises"
    desk.write("prompt.md", edited := f"{search.prompt}Be kind.\n")
    evaluated(desk)
    desk.write("draft.md", f"{PROMPT}A draft.\n")
    evaluated(desk, prompt="draft.md")
    assert akapen.export(desk).text == edited


def test_export_warns_of_a_missed_threshold_and_of_prompts_left_out(desk):
    desk.write("draft.md", f"{PROMPT}A draft.\n")
    run = evaluated(desk, prompt=["draft.md", "prompt.md"], fail_under=0.9)
    warnings = "\n".join(akapen.export(desk, run=run).warnings)
    assert "this is the first, draft.md" in warnings and "threshold was missed" in warnings


def test_a_verdict_that_rescoring_overturned_is_not_adopted(desk, taught):
    taught()
    desk.change_cases("test", lambda case: case | {"label": "other"})
    akapen.rescore(desk)
    latest = akapen.rescore(desk)
    with pytest.raises(akapen.InputError, match=f"{latest.id} is not adopted: its verdict is worse"):
        akapen.adopt(desk)
    assert akapen.export(desk).warnings == ["the verdict on this prompt is worse"]


def test_rescoring_an_older_search_does_not_make_it_the_latest(desk, taught):
    older, newer = taught(), taught()
    akapen.rescore(desk, older.id)
    assert akapen.adopt(desk).run == newer.id
