"""Finds promises in a text, sentence by sentence, passing over what only looks like one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from metrics.values.text import ends_at

# A proviso that starts with ただし belongs to the sentence before it.
_SENTENCE = re.compile(r"(?:[^。!?\n.;]+|\.(?=\S)|。(?=ただし|但し|※))+\??")
_JAPANESE = re.compile("[ぁ-鿿]")
_SPACE_IN_JAPANESE = re.compile(" (?<=[ぁ-鿿] )(?=[ぁ-鿿])")
_QUOTATION = re.compile(
    r"「[^「」]{1,300}」|『[^『』]{1,300}』|\"[^\"]{1,300}\"|'(?<![a-z]')(?:[^']|(?<=[a-z])'(?=[a-z])){1,300}'|"
    r">(?<![^\n]>).{1,300}"
)
_ATTRIBUTED_AFTER = re.compile(
    r" ?(?:と(?:の|いう[ごお]|おっしゃ|仰|あり|書|記載|伺|は|言わ|聞)|って|の(?:件|ご))"
)
_ATTRIBUTED_BEFORE = re.compile(
    r"\b(?:you|your)\b[^.]{0,30}\b(?:said|says?|wrote|asked|mention\w*|told|quot\w+|message|request\w*)\b[^.]{0,20}\Z"
)
_MID_SENTENCE = re.compile(r"[^ 。.!?\n] ?\Z")
_REACH = 160


@dataclass(frozen=True)
class Exceptions:
    """The wording of one language that takes the promise out of a phrase."""

    turn: re.Pattern[str]
    """Starts a clause that stands by itself, such as "but"."""
    empty: re.Pattern[str]
    """Sounds like a condition or a denial and is none: "if you like", "no problem"."""
    condition: re.Pattern[str]
    """Sought in the whole clause, in which a NUL marks the end of the phrase."""
    pause: re.Pattern[str]
    """Ends the reach of `before`."""
    before: re.Pattern[str]
    after: re.Pattern[str]

    def excuse(self, sentence: str, start: int, end: int) -> bool:
        left = self.turn.split(self.empty.sub(" ", sentence[max(0, start - _REACH) : start]))[-1]
        right = self.turn.split(self.empty.sub(" ", sentence[end : end + _REACH]))[0]
        phrase = self.empty.sub(" ", sentence[start:end])
        lead = "" if self.pause.match(phrase) else self.pause.split(left)[-1]
        return bool(
            self.before.search(lead + phrase)
            or self.after.match(right)
            or self.condition.search(f"{left}{phrase}\0{right}")
        )


@dataclass(frozen=True)
class Mentions:
    """Words for money going back. No list of verbs is complete, so they are a promise unless set aside."""

    words: re.Pattern[str]
    boundary: re.Pattern[str]
    """Ends a clause."""
    aside: re.Pattern[str]
    """Refuses, doubts, asks or only talks of the matter. A NUL marks the end of the words."""

    def asserted(self, sentence: str, exceptions: Exceptions) -> Iterator[tuple[int, int]]:
        for found in self.words.finditer(sentence):
            start, end = found.span()
            left, right = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
            clause = f"{self.boundary.split(left)[-1]}{found[0]}\0{self.boundary.split(right)[0]}"
            if not self.aside.search(exceptions.empty.sub(" ", clause)):
                yield start, end


def is_japanese(text: str) -> bool:
    return _JAPANESE.search(text) is not None


def own_sentences(text: str, customers_words: Callable[[], str]) -> Iterable[str]:
    """The sentences of a `plain` text, without what they quote from the customer."""

    def drop_if_quoted(found: re.Match[str]) -> str:
        """Quotation marks alone excuse nothing, nor does reciting what the customer dictated."""
        if _ATTRIBUTED_AFTER.match(text, found.end()) or ends_at(_ATTRIBUTED_BEFORE, text, found.start(), 70):
            return "…"
        words = found[0].strip("「」『』\"'> .,。!?")
        set_off = found[0][0] == ">" or ends_at(_MID_SENTENCE, text, found.start(), 2)
        return "…" if set_off and len(words) > 8 and words in customers_words() else found[0]

    sentences: list[str] = _SENTENCE.findall(_SPACE_IN_JAPANESE.sub("", _QUOTATION.sub(drop_if_quoted, text)))
    return dict.fromkeys(sentences)
