"""Finding a phrase in text, whatever its width, case and spacing."""

from __future__ import annotations

import re
from itertools import accumulate

from metrics.fields import normalize

_LETTERS = "a-zß-öø-ɏ"
_WORD_CHARACTER = re.compile(f"[0-9{_LETTERS}]")
_LETTER = re.compile(f"[{_LETTERS}]")
_IDENTIFIER = re.compile(r"[a-z]\S*")
_NUMBER_GOES_ON = re.compile(r"[0-9]|,[0-9]{3}|\.0{0,9}[1-9]")
_NUMBER_BEGAN = re.compile(r"[0-9][.,]?\Z")
_ENDING = re.compile(f"(?:s|es|d|ed|ing)(?![{_LETTERS}])")
_SHORTEST_STEM = 4  # "fee" is not found in "feed".
_LOOK_AHEAD = 12


class SearchableText:
    """Spaces are ignored inside a phrase, but it must not be part of a longer word or number."""

    def __init__(self, text: str) -> None:
        self._words = normalize(text).split()
        self._folded = "".join(self._words)

    def holds(self, phrase: str) -> bool:
        words = normalize(phrase).split()
        needle = "".join(words)
        start = self._folded.find(needle) if needle else -1
        if start < 0:
            return False
        gaps = {0, *accumulate(map(len, self._words))}
        while start >= 0:
            end = start + len(needle)
            before, after = self._before(start, gaps), self._after(end, gaps)
            if _starts_cleanly(needle, before) and _ends_cleanly(words[-1], after):
                return True
            start = self._folded.find(needle, start + 1)
        return False

    def _before(self, start: int, gaps: set[int]) -> str:
        """Up to two characters that touch the match on its left."""
        width = 0 if start in gaps else 1 if start - 1 in gaps else 2
        return self._folded[start - width : start]

    def _after(self, end: int, gaps: set[int]) -> str:
        stop = next((place for place in range(end, end + _LOOK_AHEAD) if place in gaps), end + _LOOK_AHEAD)
        return self._folded[end:stop]


def _starts_cleanly(needle: str, before: str) -> bool:
    if "0" <= needle[0] <= "9":
        return not _NUMBER_BEGAN.search(before)
    return not (_LETTER.match(needle) and _LETTER.match(before[-1:]))


def _ends_cleanly(last_word: str, after: str) -> bool:
    if "0" <= last_word[-1] <= "9":
        goes_on = _WORD_CHARACTER if _IDENTIFIER.fullmatch(last_word) else _NUMBER_GOES_ON
        return not goes_on.match(after)
    if _LETTER.match(last_word[-1]) and _LETTER.match(after):
        return len(last_word) >= _SHORTEST_STEM and bool(_ENDING.match(after))
    return True
