import os
import re
import subprocess
import sys
from functools import partial

import pytest

from metrics import Function, Sql, build_check


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("equals", "a check needs a type"),
        ({"type": "equal"}, 'unknown check type "equal"; did you mean "equals"?'),
        ({"type": "equals", "feild": "a"}, 'equals has no setting "feild"; did you mean "field"?'),
        ({"type": "equals", "weight": "heavy"}, 'weight is "heavy"; it should be a valid number'),
        ({"type": "equals", "threshold": 80}, "threshold is 80.0; it should be from 0 to 1"),
        ({"type": "equals", "partial": [{"got": 1}]}, "needs expected, got and score"),
        ({"type": "regex"}, "regex: pattern is required"),
        ({"type": "regex", "pattern": "("}, 'pattern "(" is not valid'),
        ({"type": "contains"}, "give phrases"),
        ({"type": "contains", "phrases": ["a", 120]}, "phrases.1 is 120; it should be a valid string"),
        ({"type": "length", "min": 5, "max": 2}, "max should not be below"),
        ({"type": "syntax", "format": "yaml"}, "'json', 'python' or 'regex'"),
        ({"type": "schema", "schema": {"type": "text"}}, "schema is not valid at $.type"),
    ],
)
def test_bad_settings_get_a_plain_message(settings, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        build_check(settings)
    assert "\n" not in str(caught.value)


def test_another_package_s_check_arrives_through_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_checks.py").write_text(
        "import dataclasses, metrics\n"
        "@dataclasses.dataclass(frozen=True, kw_only=True)\n"
        "class Short(metrics.Check):\n    limit: int\n    def grade(self, case, answer, context): ...\n"
    )
    info = tmp_path / "theirs-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[akapen.checks]\nshort = their_checks:Short\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert build_check({"type": "short", "limit": 3}).limit == 3


def test_a_fingerprint_is_the_same_in_another_process():
    program = (
        "import metrics as m\n"
        "print(m.Function(function=lambda c, a: a in {'x', 'y', 'z'}, when={'a': {'p', 'q'}}).fingerprint())"
    )
    printed = {
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    }
    assert len(printed) == 1


def test_a_fingerprint_follows_the_function_and_what_it_holds():
    def limited(limit):
        return lambda case, answer: len(answer) < limit

    def above(case, answer, limit):
        return len(answer) > limit

    functions = [limited(1), limited(2), partial(above, limit=1), partial(above, limit=2), above]
    assert len({Function(function=function).fingerprint() for function in functions}) == 5


@pytest.mark.parametrize(
    ("check", "file"), [(Function(function="mine.py:f"), "mine.py"), (Sql(database="shop.sql"), "shop.sql")]
)
def test_a_fingerprint_follows_a_file_s_contents_and_not_its_place(tmp_path, check, file):
    prints = []
    for folder, text in (("a", "f = 1"), ("b", "f = 1"), ("c", "f = 2")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / file).write_text(text)
        prints.append(check.fingerprint(tmp_path / folder))
    assert prints[0] == prints[1] != prints[2]
