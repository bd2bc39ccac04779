import pytest

from tests.support.desk import PROMPT, RULES


@pytest.fixture
def lab(desk):
    """The desk with tagged cases and two more prompts: prompt.md scores 1/3, half.md 2/3 and good.md 1."""
    desk.write("half.md", f"{PROMPT}{RULES['refund']}\n")
    desk.write("good.md", PROMPT + "\n".join(RULES.values()) + "\n")
    for split in ("val", "test"):
        desk.change_cases(split, lambda case: case | {"tags": [f"about-{case['label']}"]})
    return desk
