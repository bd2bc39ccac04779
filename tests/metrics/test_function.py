import sys

import numpy as np
import pytest

from metrics import Function, Grade, Metric
from metrics.loading import load_object


def mark(function, case=None):
    return Metric([Function(function=function)]).mark(case or {}, {"answer": "a"})


@pytest.mark.parametrize(
    ("result", "score"),
    [(True, 1), (False, 0), (0.25, 0.25), ((0.5, "half"), 0.5), (np.True_, 1), (Grade(0.1), 0.1)],
)
def test_a_function_returns_a_bool_a_score_or_a_score_and_note(result, score):
    assert mark(lambda case, answer: result).score == score


@pytest.mark.parametrize("result", [None, "yes", 7, -0.1, float("nan"), ("note", 1)])
def test_any_other_result_is_unscored(result):
    assert mark(lambda case, answer: result).score is None


def test_the_function_s_note_is_the_feedback():
    assert mark(lambda case, answer: (False, "too rude")).feedback == "too rude"


def test_a_function_cannot_change_the_case():
    case = {"items": [1]}
    assert mark(lambda case, answer: case["items"].pop(), case).score == 1
    assert case == {"items": [1]}


def test_a_users_metrics_file_collides_with_nothing(tmp_path):
    path = list(sys.path)
    for folder, score in (("one", 0.25), ("two", 0.75)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "metrics.py").write_text(
            "from __future__ import annotations\nimport dataclasses\nfrom metrics import Grade\n"
            "@dataclasses.dataclass\nclass Row:\n    a: int\n"
            f"def rate(case, answer): return Grade({score})\n",
            encoding="utf-8-sig",
        )
        metric = Metric([Function(function="metrics.py:rate")], folder=tmp_path / folder)
        assert metric.mark({}, {}).score == score
    assert sys.path == path
    assert sys.modules["metrics"].Metric is Metric


def test_an_installed_module_is_loaded_by_name(tmp_path):
    assert load_object("metrics:Metric.mark", tmp_path) is Metric.mark


@pytest.mark.parametrize(
    ("spec", "source", "message"),
    [
        ("mine.py", "", "should be FILE.py:NAME"),
        ("other.py:f", "", "there is no file"),
        ("mine.py:f", "g = 1", "mine.py defines no f"),
        ("mine.py:f", "f = 1", "not a function"),
        ("mine.py:f", "\n1 / 0", "mine.py line 2 could not be loaded: ZeroDivisionError"),
        ("mine.py:f", "\n\ndef f(:", "mine.py line 3 could not be loaded: SyntaxError"),
        ("mine.py:f", "raise SystemExit", "SystemExit"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_refused_before_any_marking(tmp_path, spec, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(ValueError, match=message):
        Metric([Function(function=spec)], folder=tmp_path)
