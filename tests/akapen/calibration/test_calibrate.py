import itertools
import json
import subprocess
import sys

import pytest

import akapen
from akapen.calibration import require_trustworthy, standing, warnings
from akapen.cases import write_table
from benchmarks import judge as benchmark
from tests.support.server import Fault


def measure(shop, labels=None, **options):
    options = {"repeats": 0, "progress": False} | options
    return akapen.calibrate(shop.folder, labels=labels or shop.table(), **options).summary()


def stands(shop):
    [judge] = standing(akapen.Project(shop.folder))
    return judge


def test_figures_and_disagreements_follow_from_the_labels(shop, akapen_cli):
    odd = [{"text": "odd", "answer": "please [red]shut up", "label": "no"}]
    labels = shop.table(19, extra=odd)
    result = akapen_cli("calibrate", shop, "--labels", labels, "--repeats", 0, "--json").json
    assert result["confusion"] == {
        "both_pass": 9,
        "only_judge_fails": 0,
        "only_judge_passes": 1,
        "both_fail": 10,
    }
    assert result["binary_agreement"]["value"] == result["exact_agreement"]["value"] == 0.95
    assert result["kappa"]["value"] == pytest.approx(0.9)
    assert result["headline"].startswith("polite vs people: kappa 0.90")
    [disagreement] = result["disagreements"]
    assert (disagreement["source"], disagreement["reason"]) == ("labels.csv line 21", "As I read it.")
    assert "please [red]shut up" in akapen_cli("calibrate", shop, "--labels", labels).out
    assert not shop.desk.calls


def test_the_judge_never_sees_the_label(shop):
    measure(shop, shop.table(4, yes="合格", no="不合格"))
    assert "合格" not in json.dumps(shop.judge.requests, ensure_ascii=False)


def test_a_rerun_is_free_and_repeats_are_new_samples(shop):
    turns = itertools.count()
    shop.passes = lambda text: ("please" in text) == (next(turns) < 20)
    first = measure(shop, repeats=1, repeat_cases=5)
    assert len(shop.judge.requests) == 25
    assert first["self_agreement"] == {"binary": 0.0, "exact": 0.0, "cases": 5, "askings": 2}
    assert measure(shop, repeats=1, repeat_cases=5)["self_agreement"] == first["self_agreement"]
    assert len(shop.judge.requests) == 25


@pytest.mark.parametrize("name", ["l.xlsx", "l.tsv", "l.jsonl"])
def test_every_format_gives_the_same_result(shop, name):
    assert measure(shop, shop.table(6, name, yes="○", no="×"))["confusion"]["both_pass"] == 3


def test_rows_that_say_nothing_of_the_judge_are_left_out(shop):
    script = shop.judge.script
    shop.judge.script = lambda body: "Hmm." if "garbled" in str(body) else script(body)
    extra = [
        {"text": "a", "answer": "", "label": "no"},
        {"text": "b", "answer": "please", "label": ""},
        {"text": "c", "answer": "garbled", "label": "no"},
        {"text": "case 0", "answer": "go away", "label": "NG"},
    ]
    result = measure(shop, shop.table(6, extra=extra))
    assert [result[key] for key in ("cases", "not_asked", "unlabelled", "unscored")] == [6, 1, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,answer,label\na,b,maybe\n", 'l.csv line 2: "maybe" is not a grade'),
        ("text,answer,label\na,b,yes\na,b,no\n", "line 3: the same answer has another grade at l.csv line 2"),
        ("text,answer,label\na,b,\n", 'the column "label" is empty'),
        ("text,answer,who\na,b,c\n", "line 1: no column holds the grades"),
        ("text,said,label\na,b,yes\n", "line 1: no column holds the answers"),
        ("answer,label\nb,yes\n", 'no column is named "text"'),
        ("text,answer,label,score\na,b,yes,3\n", "say which with --column"),
        ("text,answer,label\n", "holds no answers"),
    ],
)
def test_a_bad_table_is_refused_before_any_call(shop, akapen_cli, text, message):
    shop.desk.write("l.csv", text)
    ran = akapen_cli("calibrate", shop, "--labels", shop.folder / "l.csv")
    assert (ran.status, shop.judge.requests) == (2, [])
    assert message in ran.err


def test_an_outage_is_no_finding_about_the_judge(shop, impatient):
    script = shop.judge.script
    shop.judge.script = lambda body: script(body) if len(shop.judge.requests) < 5 else Fault(400)
    with pytest.raises(akapen.RunError):
        measure(shop, concurrency=1)
    assert stands(shop).state == "unmeasured"


def test_a_result_lapses_with_criterion_model_or_language_but_not_with_name_or_weight(shop):
    assert "has not been measured;" in warnings(akapen.Project(shop.folder))[0]
    run = measure(shop)["run"]
    shop.desk.set(checks=[shop.check | {"name": "kind", "weight": 3}])
    assert (stands(shop).state, stands(shop).kappa, stands(shop).run) == ("measured", 1.0, run)
    assert warnings(akapen.Project(shop.folder)) == []
    shop.desk.set(checks=[shop.check])
    for changed, overrides in {
        "criterion or settings": {"checks": [shop.check | {"criterion": "It is kind."}]},
        "model": {"models": {"judge": shop.judge.model("other")}},
        "language": {"language": "ja"},
    }.items():
        [judge] = standing(akapen.Project(shop.folder, **overrides))
        assert (judge.state, judge.kappa, judge.lapsed) == ("unmeasured", None, changed)


def test_a_judge_at_chance_is_not_climbed(shop):
    require_trustworthy(akapen.Project(shop.folder))
    shop.passes = lambda _: True
    measure(shop, shop.table(40))
    with pytest.raises(akapen.InputError, match=r"no better than chance.*Reword"):
        require_trustworthy(akapen.Project(shop.folder))
    watched = [shop.check | {"weight": 0}, {"type": "length", "max": 99}]
    require_trustworthy(akapen.Project(shop.folder, checks=watched))


def test_optimize_refuses_a_judge_at_chance_before_any_call(shop, akapen_cli):
    shop.passes = lambda _: True
    measure(shop, shop.table(40))
    ran = akapen_cli("optimize", shop)
    assert ran.status == 2 and "no better than chance" in ran.err
    assert shop.desk.calls == 0


def test_a_verdict_on_an_unmeasured_judge_says_so_beside_the_mechanical_one(shop, akapen_cli):
    shop.desk.set(checks=[shop.check, {"type": "length", "max": 99}])
    shop.desk.reflection.script = lambda body: "A parcel means more care."
    result = akapen_cli("optimize", shop, "--json").json
    assert result["verdict"] == "improved" and "has not been measured" in result["notes"][0]
    assert result["mechanical"]["verdict"] == "no_demonstrated_gain"
    measure(shop)
    assert "mechanical" not in akapen_cli("optimize", shop, "--json").json


def test_too_few_labels_are_named_as_the_cause(shop):
    measure(shop, shop.table(2))
    with pytest.raises(akapen.InputError, match="label more"):
        require_trustworthy(akapen.Project(shop.folder))
    measure(shop, shop.table(20))
    assert stands(shop).state == "measured"


def test_a_judge_that_is_the_task_model_is_pointed_out(shop, akapen_cli):
    assert not stands(shop).is_task_model
    shop.desk.set_model("judge", **shop.desk.task.model())
    assert stands(shop).is_task_model
    assert "is the task model" in akapen_cli("calibrate", shop).out


def test_patterns_do_not_cover_for_a_stacked_judge_that_sees_nothing(shop):
    shop.desk.set(checks=[{"type": "no_promise", "judge": True, "gate": True}])
    shop.passes = lambda _: False
    rows = [{"answer": f"We will refund you in full. {n}", "grade": "fail"} for n in range(10)]
    write_table(shop.folder / "l.csv", rows + [{"answer": f"Hello {n}", "grade": "pass"} for n in range(10)])
    assert measure(shop, shop.folder / "l.csv")["confusion"]["only_judge_passes"] == 10
    assert stands(shop).state == "chance"


def test_a_pairwise_judge_that_always_picks_the_first_place_is_found_out(shop):
    shop.desk.set(checks=[shop.check | {"type": "pairwise"}], data={})
    shop.judge.script = lambda _: '{"reason": "r", "better": "first"}'
    rows = [{"text": "t", "answer": "old", "bot_answer": f"new {n}", "grade": "win"} for n in range(8)]
    write_table(shop.folder / "l.csv", rows)
    bias = measure(shop, shop.folder / "l.csv")["position_bias"]
    assert (bias["consistent"]["value"], bias["first"]["value"]) == (0, 1)
    assert "old" in str(shop.judge.requests[0])


def test_a_rating_that_pays_for_length_is_found_out(shop):
    shop.desk.set(checks=[shop.check | {"type": "rating"}])
    shop.judge.script = lambda body: json.dumps(
        {"strengths": "s", "weaknesses": "w", "rating": str(body).count("blah")}
    )
    rows = [{"text": "t", "answer": "blah " * n, "rating": 8 if n % 2 else 2} for n in range(1, 11)]
    write_table(shop.folder / "l.csv", rows)
    result = measure(shop, shop.folder / "l.csv")
    assert result["length_bias"]["low"] > 0.5
    assert result["exact_agreement"]["value"] == 0.1


def test_a_second_judge_is_compared_on_a_run_and_people_outrank_it(shop, serve, akapen_cli):
    second = serve(lambda _: '{"reason": "All is well.", "verdict": "yes"}')
    akapen.evaluate(shop.folder, progress=False)
    by_people = measure(shop)["run"]
    model = f"{{name: openai/big, api_base: {second.url}}}"
    result = akapen_cli("calibrate", shop, "--second-judge", model, "--repeats", 0, "--json").json
    assert (result["against"], result["confusion"]["only_judge_fails"]) == ("openai/big", 3)
    assert result["disagreements"][0]["reference_reason"] == "All is well."
    assert (result["spend"]["second judge"]["calls"], result["spend"]["judge"]["calls"]) == (9, 0)
    assert stands(shop).run == by_people
    with pytest.raises(akapen.InputError, match="own model"):
        akapen.calibrate(shop.folder, second_judge=shop.judge.model("judge"))


def test_an_option_that_would_be_ignored_is_refused(shop, akapen_cli):
    ran = akapen_cli("calibrate", shop, "--labels", shop.table(), "--cases", 5)
    assert (ran.status, ran.err) == (2, "error: --cases goes with --sheet or --second-judge\n")


def test_the_benchmark_resumes_from_its_record(shop, tmp_path, capsys):
    rows = [{"source": f"s{n}", "response": "please" if n % 2 else "no", "label": n == 1} for n in range(4)]
    write_table(tmp_path / "test.jsonl", rows)
    model = ["--model", "openai/judge", "--api-base", shop.judge.url]
    for _ in range(2):
        benchmark.main([str(tmp_path), "--work", str(tmp_path / "work"), "--repeat-cases", "2", *model])
        assert json.loads(capsys.readouterr().out)["kappa"]["value"] == 0.5
        assert len(shop.judge.requests) == 6


def test_runs_can_import_the_standing_without_a_cycle():
    code = (
        "import sys, akapen.calibration; sys.exit(bool({'akapen.run', 'akapen.optimizing'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_private_project_refuses_a_hosted_second_judge(shop):
    # The project has no run, so nothing could be sent even if it were let through.
    shop.desk.set(private=True)
    with pytest.raises(akapen.InputError, match="private"):
        akapen.calibrate(shop.folder, second_judge="openai/gpt-4.1-mini")
