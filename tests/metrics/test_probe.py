from metrics import Contains, Equals, Excludes, Function, Judge, Length, Metric, Regex, Schema
from metrics.probe import probe

OUTPUTS = {"label": {"enum": ["a", "b", "c"]}, "reply": {"type": "string"}}
CASES = [{"text": f"Where is A-{n}?", "label": "abc"[n % 3], "must": [f"A-{n}"]} for n in range(30)]
LABEL = Equals(field="label")
QUOTES = Contains(field="reply", expected="must")


def findings(*checks, cases=CASES, outputs=OUTPUTS, **options):
    def judge(*_):
        raise SystemExit("the probe called a judge")

    return probe(Metric(checks, judge=judge), cases, ["text"], outputs, **options)


def of_kind(kind, found):
    return [finding for finding in found if finding.kind == kind]


def test_sound_checks_give_no_findings():
    assert findings(LABEL, QUOTES, Judge(field="reply", criterion="Helpful")) == []
    assert findings(LABEL, outputs={"label": OUTPUTS["label"]}) == []


def test_a_constant_answer_scores_well_on_lopsided_labels():
    cases = [{"label": "c"}] * 9 + [{"label": "a"}]
    (finding,) = findings(LABEL, cases=cases, outputs={"label": OUTPUTS["label"]})
    assert finding.message.startswith("one constant answer scores 0.90 on 10 cases")


def test_weak_checks_on_text_are_found_beside_a_hard_label():
    messages = [
        finding.message.partition(" passes every check on reply")[0] for finding in findings(LABEL, QUOTES)
    ]
    assert messages == ["the input echoed", "the required phrases strung together"]


def test_an_empty_answer_that_passes_is_found():
    found = findings(Length(field="reply", max=5), Excludes(field="reply", phrases="free"))
    assert [finding.message.partition(";")[0] for finding in found] == [
        "an empty answer scores 1.00 on 30 cases"
    ]


def test_a_judge_of_little_weight_does_not_excuse_weak_checks():
    assert not of_kind("scores_well", findings(QUOTES, Judge(field="reply", criterion="Helpful")))
    assert of_kind("scores_well", findings(QUOTES, Judge(field="reply", criterion="Helpful", weight=0.1)))


def test_checks_that_cannot_fail_are_found():
    found = findings(
        LABEL,
        Regex(field="reply", pattern=".*"),
        Regex(field="reply", pattern="secret", must_match=False),
        Schema(schema={}),
        Function(function=lambda case, answer: True, name="yes"),
        Equals(field="label", threshold=0, name="lenient"),
    )
    assert [finding.check for finding in of_kind("never_fails", found)] == [
        "regex:reply",
        "schema",
        "yes",
        "lenient",
    ]


def test_a_check_that_never_applies_is_found_but_not_one_for_a_rare_case():
    cases = [*CASES * 100, {**CASES[0], "rare": True}]
    rare = Excludes(field="reply", phrases="free", when={"rare": True})
    found = findings(rare, Contains(field="reply", expected="typo"), cases=cases)
    assert [finding.check for finding in of_kind("never_applies", found)] == ["contains:reply"]
    assert not of_kind("never_fails", found)


def test_a_misspelt_field_is_found():
    assert "not an output (label, reply)" in findings(Contains(field="replay", phrases="Hi"))[0].message


def test_a_check_that_raises_on_an_empty_answer_is_found():
    (finding,) = of_kind(
        "unscored", findings(Function(function=lambda case, answer: answer["reply"][0] == "D"))
    )
    assert "an empty answer" in finding.message
    assert "IndexError" in finding.message


def test_answers_pass_through_read():
    found = findings(QUOTES, read=lambda answer: {"reply": "nothing useful"})
    assert not of_kind("scores_well", found)
