import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import akapen
from tests.support.desk import PROMPT, cases, write_cases

LEAVES_A_CHILD = "sleep 60 &\necho $! >> children\n"


def use(desk, script, count=2, **bot):
    desk.write("bot.sh", script)
    write_cases(desk.folder / "val.jsonl", cases("val", count))
    desk.set(bot={"command": "sh bot.sh", **bot}, models={})


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def children_end(desk):
    def has_ended(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
        except OSError:
            return True

    pids = (desk.folder / "children").read_text().split()
    assert pids
    deadline = time.monotonic() + 20
    eventually(lambda: all(map(has_ended, pids)) or time.monotonic() > deadline)
    return all(map(has_ended, pids))


@pytest.mark.parametrize("reply", ["refund", '{"label": "refund"}'])
def test_the_case_arrives_as_json_and_never_meets_a_shell(desk, reply):
    use(desk, f"cat > given\necho '{reply}'")
    write_cases(desk.folder / "val.jsonl", [{"text": "$(touch ran) é", "label": "refund"}])
    run = akapen.evaluate(desk, progress=False)
    assert (run.score, run.cost) == (1, None)
    given = json.loads((desk.folder / "given").read_text())
    assert given == {"prompt": PROMPT, "inputs": {"text": "$(touch ran) é"}, "history": [], "demos": []}


@pytest.mark.parametrize(
    ("ending", "timeout", "message"),
    [
        ("echo oops >&2; exit 3", 60, "status 3: oops"),
        ("sleep 60", 1, "over 1 seconds"),
        ("yes", 60, "10 MB"),
    ],
)
def test_a_failed_command_is_unscored_and_leaves_no_process(desk, ending, timeout, message):
    use(desk, LEAVES_A_CHILD + ending, count=1, timeout=timeout)
    with pytest.raises(akapen.RunError, match=message):
        akapen.evaluate(desk, progress=False)
    assert children_end(desk)


def test_no_process_is_left_when_akapen_is_killed(desk):
    use(desk, "sleep 0.3\n" + LEAVES_A_CHILD + "wait", count=1)
    with subprocess.Popen(
        [sys.executable, "-m", "akapen", "eval", desk], stderr=subprocess.DEVNULL
    ) as process:
        children = desk.folder / "children"
        eventually(lambda: children.exists() and children.read_text())
        process.kill()
    assert children_end(desk)


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ({"command": "./missing"}, "is not found"),
        ({"command": "sh bot.sh | tee log"}, "without a shell"),
        ({"command": "sh 'bot.sh"}, "No closing quotation"),
        ({"command": "sh", "function": "a.py:b"}, "not both"),
    ],
)
def test_a_command_that_cannot_run_is_refused(desk, bot, message):
    desk.set(bot=bot)
    with pytest.raises(akapen.InputError, match=rf"akapen\.yaml line \d+: .*{message}"):
        akapen.validate(desk)


def test_the_script_is_fingerprinted_and_arguments_are_not_recorded(desk):
    use(desk, "echo a", command="sh bot.sh --key secret-1")
    before = akapen.Project(desk).fingerprints()["bot"]
    desk.write("bot.sh", "echo b")
    project = akapen.Project(desk)
    assert project.fingerprints()["bot"] != before and "secret-1" not in str(project.recorded_settings())
