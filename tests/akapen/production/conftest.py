import pytest

import akapen
from tests.support.desk import RULES


class Teach:
    """An optimizer that adds the desk's rules, and as many demos as it may."""

    def __init__(self, text=None):
        self.text = text or (lambda old: old.rstrip() + "\n" + "\n".join(RULES.values()) + "\n")

    def run(self, search):
        candidate = search.seed
        for part in search.parts:
            candidate = candidate.with_text(part, self.text(candidate.texts[part]))
        if search.max_demos:
            demos = [
                search.labelled_demos(case)[search.parts[0]] for case in search.train[: search.max_demos]
            ]
            candidate = candidate.with_demos(search.parts[0], demos)
        search.evaluate(candidate, search.val)


@pytest.fixture
def taught(desk):
    return lambda text=None: akapen.optimize(desk, optimizer=Teach(text), progress=False)
