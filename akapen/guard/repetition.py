"""Finds a rule that is said twice. The same words under two different conditions are two rules."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from akapen.guard.text import BULLET, prose, sentences, weight, words
from akapen.prompt import Prompt

_SHORTEST_RULE = 3
# Examples may well share a line such as `Label: refund`.
_EXAMPLE = re.compile(r"^\s*>|^\W*\w+\**[:：]|[{}|]|</\w+>")
_CONDITION = re.compile(r"\b(?:if|when|for|unless)\b|場合|とき|なら", re.IGNORECASE)


def repeated_rule(text: str, prompt: Prompt) -> str | None:
    allowed = Counter(words(each) for each in sentences(prompt.text))
    seen = Counter(("", words(each)) for each in sentences(prompt.locked))
    for condition, rule in _rules(text, set(prompt.text.splitlines())):
        key = words(rule)
        seen[condition, key] += 1
        times = seen[condition, key] + (seen["", key] if condition else 0)
        if weight(key) >= _SHORTEST_RULE and times > max(1, allowed[key]):
            return rule
    return None


def _rules(text: str, seed_lines: set[str]) -> Iterator[tuple[str, str]]:
    """Each sentence, after what it comes under: a new heading, an outer list item or an "if"."""
    heading = outer = ""
    for line in prose(text):
        if line.startswith("#"):
            heading = "" if line in seed_lines else line
            continue
        is_nested = line[:1].isspace() and BULLET.match(line)
        outer = outer if is_nested else line
        condition = heading + (outer if is_nested else "")
        for sentence in () if _EXAMPLE.search(line) else sentences(line):
            yield condition, sentence
            if condition in ("", heading) and _CONDITION.search(sentence):
                condition += sentence + " "
