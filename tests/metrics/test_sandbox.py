"""Code and Sql, in the real sandbox."""

import socket
import sqlite3
from contextlib import closing

import pytest

from metrics import Code, Context, Metric, Sql
from metrics.sandbox.bubblewrap import require_sandbox

TESTS = "assert double(2) == 4\ndef test_zero():\n    assert double(0) == 0"
DOUBLE = "def double(x): return 2 * x\n"
SHOP = "CREATE TABLE orders (id, amount); INSERT INTO orders VALUES (1, 0.1), (2, 0.2), (3, 0.2);"


@pytest.fixture(scope="module")
def sandbox():
    try:
        require_sandbox()
    except ValueError as error:
        pytest.skip(str(error))


@pytest.fixture
def run(sandbox):
    return lambda code, tests=TESTS, **limits: Code(**limits).grade(
        {"tests": tests}, {"answer": code}, Context()
    )


@pytest.fixture
def query(sandbox, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript(SHOP)

    def mark(reference, answer, **settings):
        check = Sql(database="shop.db", **settings)
        return Metric([check], folder=tmp_path).mark({"answer": reference}, {"answer": answer})

    return mark


def test_without_a_sandbox_the_check_refuses_and_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="apt install bubblewrap"):
        Metric([Code()])


@pytest.mark.parametrize(
    "tests",
    ["x = 1", "assert (", 5, "def test_a(tmp_path): pass", "class TestA:\n    def test_a(self): pass"],
)
def test_tests_that_would_not_run_are_a_problem_with_the_case(tests):
    assert "cannot be run" in Code().problem_with({"tests": tests})


def test_fenced_code_passes_whatever_it_prints(run):
    assert run(f"Sure:\n```python\n{DOUBLE}print('{{}}')\n```").score == 1


def test_the_note_names_each_failing_test_and_its_error(run):
    result = run("def double(x): return x * x // x")
    assert "assert double(2) == 4: AssertionError: got 2, expected 4" in result.note
    assert "test_zero: ZeroDivisionError" in result.note


def test_the_score_is_the_share_of_tests_passed(run):
    tests = ["def check(f):\n    assert f(1) == 2", "check(double)", "assert double(3) == 7"]
    assert run(DOUBLE, tests).score == 0.5


def test_asserts_under_a_main_guard_are_run(run):
    assert run(DOUBLE, 'if __name__ == "__main__":\n    assert double(1) == 3').score == 0


@pytest.mark.parametrize("code", ["import sys; sys.exit(0)", "import os\ndef double(x): os._exit(0)"])
def test_leaving_early_is_no_pass(run, code):
    assert run(code).score == 0


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def double(x):\n    while True: pass", "limit of 1 s"),
        ("data = bytearray(300 * 2**20)", "MemoryError"),
        ("while True: print('x' * 1000)", "limit on output"),
    ],
)
def test_limits_on_time_memory_and_output(run, code, cause):
    result = run(code, seconds=1, memory_mb=128, output_kb=16)
    assert result.score == 0
    assert cause in result.note


def test_code_has_a_scratch_folder_and_neither_keys_nor_the_users_files(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MADE_UP_KEY", "made-up")
    (mine := tmp_path / "mine.txt").write_text("mine")
    tests = [
        "assert open('scratch.txt', 'w').write('x') == 1",
        "assert 'MADE_UP_KEY' not in os.environ",
        f"assert not os.path.exists({str(mine)!r})",
        "assert not os.access(os.path.dirname(os.__file__), os.W_OK)",
    ]
    assert run("import os", tests).details == {"passed": 4, "tests": 4}
    assert run(f"{DOUBLE}open({str(mine)!r}, 'w')").score == 0
    assert mine.read_text() == "mine"


def test_code_reaches_a_server_only_if_the_network_is_allowed(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"{DOUBLE}import socket; socket.create_connection({server.getsockname()}, 2)"
        assert run(code).score == 0
        assert run(code, network=True).score == 1


def test_rows_are_compared_and_not_the_query_s_text(query):
    assert (
        query("SELECT 0.3", "```sql\nselect sum(amount) as total from orders where id < 3;\n```").score == 1
    )


def test_repeated_rows_count(query):
    marking = query("SELECT amount FROM orders", "SELECT DISTINCT amount FROM orders")
    assert marking.feedback == "answer misses 1 rows, such as [0.2]."


@pytest.mark.parametrize(
    ("reference", "ordered", "score"),
    [
        ("SELECT id FROM orders ORDER BY id", None, 0),
        ("SELECT id FROM orders ORDER BY id", False, 1),
        ("SELECT id FROM (SELECT id FROM orders ORDER BY id) WHERE id != 'order by'", None, 1),
        ("SELECT id FROM orders", True, 0),
    ],
)
def test_order_counts_where_the_reference_sorts(query, reference, ordered, score):
    assert query(reference, "SELECT id FROM orders ORDER BY id DESC", ordered=ordered).score == score


@pytest.mark.parametrize(
    "answer", ["DELETE FROM orders RETURNING id", "SELECT 1; DROP TABLE orders", "-- none"]
)
def test_only_one_reading_query_runs(query, tmp_path, answer):
    before = (tmp_path / "shop.db").read_bytes()
    assert query("SELECT id FROM orders", answer).failures[0].kind == "does not run"
    assert (tmp_path / "shop.db").read_bytes() == before


def test_an_endless_query_fails(query):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    assert "limit of 1 s" in query("SELECT 1", endless, seconds=1).feedback


def test_a_broken_reference_is_unscored(query):
    marking = query("SELECT nope FROM orders", "SELECT 1")
    assert marking.score is None
    assert "no such column: nope" in marking.feedback


def test_a_database_with_unsaved_changes_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL;" + SHOP)
        with pytest.raises(ValueError, match=r"live\.db-wal"):
            Metric([Sql(database="live.db")], folder=tmp_path)
