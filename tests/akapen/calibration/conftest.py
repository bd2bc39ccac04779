import json

import pytest

from akapen.cases import write_table


def judged_text(body):
    return body["messages"][-1]["content"].split("<answer>")[1]


class Shop:
    """A free-text bot that is polite except about parcels, and a judge that looks for "please"."""

    check = {"type": "judge", "name": "polite", "criterion": "The reply is polite."}  # noqa: RUF012

    def __init__(self, desk, serve):
        self.desk, self.folder = desk, desk.folder
        self.passes = lambda text: "please" in text
        self.judge = serve(self._verdict)
        desk.task.script = self._reply
        desk.set(outputs={}, checks=[self.check])
        desk.set_model("judge", **self.judge.model("judge"))

    def __fspath__(self):
        return str(self.folder)

    def _verdict(self, body):
        return json.dumps(
            {"reason": "As I read it.", "verdict": "yes" if self.passes(judged_text(body)) else "no"}
        )

    @staticmethod
    def _reply(body):
        text = body["messages"][-1]["content"]
        rude = "parcel" in text and "A parcel means" not in body["messages"][0]["content"]
        return "=1+1 go away" if rude else "please wait"

    def table(self, count=20, name="labels.csv", yes="yes", no="no", extra=()):
        rows = [
            {
                "text": f"case {n}",
                "answer": "please wait" if n % 2 else "go away",
                "label": yes if n % 2 else no,
            }
            for n in range(count)
        ]
        write_table(self.folder / name, [*rows, *extra])
        return self.folder / name


@pytest.fixture
def shop(desk, serve):
    return Shop(desk, serve)
