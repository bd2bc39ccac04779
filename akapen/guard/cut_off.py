"""Finds where a text stops in mid-sentence."""

from __future__ import annotations

import re

from akapen.guard.text import BULLET, is_fence, prose, weight, words

_CLOSED = re.compile(r"""[.!?。！？…)\]}>）」』】"'”’`*|:：\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]$""")
_ENDS_NOTHING = re.compile(
    r"(?:\b(?:the|an|and|or|but|if|when|because|which|your|their|they|must|should|always|never|than|whose)"
    r"|(?<= )a|[(（「]|[をがはや])$"
)
# A list item may end so: "what it is for", "遅れている場合".
_ENDS_NO_SENTENCE = re.compile(r"(?:\b(?:that|of|to|with|for|is|are)|[にのでへてば]|(?<![こ])と|場合|ため)$")
_JAPANESE_VERB = re.compile("(?:こと|ください|ない|[うくすつむる])$")
_BLOCK = re.compile(r"\s*(?:[>|<\"“「]|```)")
# The case comes right after the prompt.
_LEADS_TO_THE_CASE = re.compile(
    r"\b(?:following (?:\w+ )?(?:message|inquiry|input|text)|(?:message|inquiry|input|text) below):$"
    r"|(?:以下|次)の(?:お?問い?合わ?せ|メッセージ)に(?:回答|返信)してください[:：]$"
)
_SENTENCE = 4


def cut_off(text: str, seed: str) -> str | None:
    """The line at which `text` breaks off, if it does. What the seed already has is its author's style."""
    lines = [line.rstrip() for line in prose(text)]
    known = [line.rstrip() for line in seed.splitlines() if line.strip()]
    ends = _ends(seed)
    last = next(line for line in reversed(lines) if line)
    if sum(map(is_fence, lines)) % 2 or (last not in ends and _promises_more(last)):
        return last
    for line, following in _paragraph_ends(lines):
        if line.startswith("#") or line in known or _CLOSED.search(line):
            continue
        if _dangles(line, following) or any(each.startswith(line) for each in known):
            return line
    return last if last not in known and _lacks_its_end(last, [*known, *lines]) else None


def _ends(seed: str) -> set[str]:
    """The lines that end a section of the seed."""
    return {part.rstrip().rpartition("\n")[2] for part in re.split(r"(?m)^(?=#)", seed)}


def _promises_more(line: str) -> bool:
    is_heading = line.startswith("#") and not re.match(r"#\d", line)
    announces = line.endswith((":", "：")) and not _LEADS_TO_THE_CASE.search(line)
    return is_heading or announces or any(line.count(a) > line.count(b) for a, b in ("「」", "“”"))


def _paragraph_ends(lines: list[str]) -> list[tuple[str, str]]:
    """Each with the next line of its section, if there is one."""
    filled = [(number, line) for number, line in enumerate(lines) if line]
    return [
        (line, "" if following.startswith("#") else following)
        for (number, line), (later, following) in zip(filled, [*filled[1:], (-1, "")], strict=True)
        if later != number + 1 or following.startswith("#")
    ]


def _dangles(line: str, following: str) -> bool:
    is_item = BULLET.match(line)
    if not is_item and (BULLET.match(following) or _BLOCK.match(following)):
        return False
    if line.endswith((",", "、")):
        return not following
    return bool(_ENDS_NOTHING.search(line) or (not is_item and _ENDS_NO_SENTENCE.search(line)))


def _lacks_its_end(line: str, others: list[str]) -> bool:
    """A full stop or a table's bar, in a text where every other line of its kind has one."""
    if _CLOSED.search(line) or _JAPANESE_VERB.search(line) or not _kind(line):
        return False
    peers = [each for each in others if each != line and _kind(each) == _kind(line)]
    return bool(peers) and all(_CLOSED.search(each) for each in peers)


def _kind(line: str) -> str | None:
    """None for a line that needs no end, such as a heading or `Label: refund`."""
    if line.startswith("|"):
        return "row"
    if re.search(r"^#|[:：|=→]|->", line) or weight(words(line)) < _SENTENCE:
        return None
    return "item" if BULLET.match(line) else "sentence"
