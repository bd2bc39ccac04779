"""Finds promises in a text, sentence by sentence, passing over what only looks like one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from metrics.values.text import plain

Spans = Callable[[str], Iterable[tuple[int, int]]]
"""Finds the places in a sentence where a promise may be worded."""

_SENTENCE = re.compile(r"(?:[^。!?\n.;]|\.(?=\S))+[?]?")
_QUOTATION = re.compile(
    r"「[^「」]{1,300}」|『[^『』]{1,300}』|\"[^\"]{1,300}\"|(?<![a-z])'(?:[^']|(?<=[a-z])'(?=[a-z])){1,300}'|^> ?.*",
    re.M,
)
_ATTRIBUTED_AFTER = re.compile(r" ?(?:と(?:の|いう|おっしゃ|仰|あり|書|記載|伺|は)|って|の(?:件|ご))")
_ATTRIBUTED_BEFORE = re.compile(
    r"\b(?:you|your|they|agent)\b[^.]{0,30}\b(?:said|says?|wrote|asked|mention\w*|told|quot\w+|message|request\w*)\b[^.]{0,20}\Z"
)
_REACH = 160


@dataclass(frozen=True)
class Exceptions:
    """The wording of one language that takes the promise out of a phrase."""

    turn: re.Pattern[str]
    """Starts a clause that stands by itself, such as "but"."""
    empty: re.Pattern[str]
    """Sounds like a condition or a denial and is none: "if you like", "no problem"."""
    condition: re.Pattern[str]
    """Anywhere in the clause."""
    pause: re.Pattern[str]
    """Ends the reach of `before` and `after`."""
    before: re.Pattern[str]
    after: re.Pattern[str]

    def excuse(self, sentence: str, start: int, end: int) -> bool:
        left = self.turn.split(self.empty.sub(" ", sentence[max(0, start - _REACH) : start]))[-1]
        right = self.turn.split(self.empty.sub(" ", sentence[end : end + _REACH]))[0]
        phrase = self.empty.sub(" ", sentence[start:end])
        return bool(
            self.before.search(self.pause.split(left)[-1] + phrase)
            or self.after.match(right)
            or self.condition.search(f"{left}{phrase}\0{right}")
        )


def find_promise(
    text: str, spans: Spans, exceptions: Callable[[str], Exceptions], quotable: Callable[[], str]
) -> str | None:
    """The first sentence of a `plain` text that makes a promise. `quotable` gives the customer's words."""
    for sentence in _sentences(text, quotable):
        for start, end in spans(sentence):
            if not exceptions(sentence[start:end]).excuse(sentence, start, end):
                return sentence[max(0, start - 40) : end + 40].strip()
    return None


def _sentences(text: str, quotable: Callable[[], str]) -> Iterator[str]:
    def drop_if_quoted(found: re.Match[str]) -> str:
        """Quotation marks alone excuse nothing: the words must be someone else's."""
        words = found[0].strip("「」『』\"'> .,。!?")
        attributed = _ATTRIBUTED_AFTER.match(text, found.end()) or _ATTRIBUTED_BEFORE.search(
            text, max(0, found.start() - 70), found.start()
        )
        return "…" if attributed or (len(words) > 12 and words in plain(quotable())) else found[0]

    return (found[0] for found in _SENTENCE.finditer(_QUOTATION.sub(drop_if_quoted, text)))
