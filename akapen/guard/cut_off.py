"""Finds where a text stops in mid-sentence."""

from __future__ import annotations

import re

from akapen.guard.text import BULLET, weight, words

_CLOSED = re.compile(r"""[.!?。！？…)\]}>）」』】"'”’`*|:：]$""")
_DANGLING = re.compile(
    r"(?:\b(?:the|an|and|or|but|if|when|because|that|which|of|to|with|for|your|their|must|should|always"
    r"|never|than|whose|is|are)|(?<= )a|[,、(（「]|[をがはにのでへやてば]|(?<![こ])と|場合|ため)$"
)
_SENTENCE = 4


def cut_off(text: str, seed: str) -> str | None:
    """The line at which `text` breaks off, if it does. What the seed already has is its author's style."""
    lines = [line.rstrip() for line in text.splitlines()]
    known = [line.rstrip() for line in seed.splitlines() if line.strip()]
    last = next(line for line in reversed(lines) if line)
    if sum(line.lstrip().startswith("```") for line in lines) % 2:
        return last
    if last != known[-1] and (last.startswith("#") or last.endswith((":", "："))) and last not in _ends(seed):
        return last
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        ends_paragraph = line and (not following or following.startswith("#"))
        if not ends_paragraph or line.startswith("#") or line in _ends(seed) or _CLOSED.search(line):
            continue
        if line not in known and (_DANGLING.search(line) or any(each.startswith(line) for each in known)):
            return line
    return last if last not in known and _lacks_its_full_stop(last, [*known, *lines]) else None


def _ends(seed: str) -> set[str]:
    """The lines that end a section of the seed."""
    return {part.rstrip().rpartition("\n")[2] for part in re.split(r"(?m)^(?=#)", seed)}


def _lacks_its_full_stop(line: str, others: list[str]) -> bool:
    """In a text where every other sentence of its kind has one."""

    def is_sentence(each: str) -> bool:
        is_entry = re.search(r"[:：|=→]|->", each) or each.startswith("#")
        return weight(words(each)) >= _SENTENCE and not is_entry

    if (
        _CLOSED.search(line)
        or not is_sentence(line)
        or re.search("(?:こと|ください|ます|です|する|ない)$", line)
    ):
        return False
    alike = [each for each in others if each != line and bool(BULLET.match(each)) == bool(BULLET.match(line))]
    peers = [each for each in alike if is_sentence(each)]
    return bool(peers) and all(_CLOSED.search(each) for each in peers)
