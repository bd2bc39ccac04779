"""Tells English, Japanese and anything else apart."""

from __future__ import annotations

import re

from akapen.guard.text import HAN, KANA, QUOTED, weight, words

_NAME = re.compile(r"(?<![A-Za-z0-9_])[A-Za-z0-9]++_[A-Za-z0-9_]+")
# Without any of these, Latin letters are labels and values, such as `true / false`.
_ENGLISH = re.compile(
    "the|a|an|to|of|in|on|for|with|and|or|if|when|is|are|be|do|not|it|you|your|always|never|every|each|only"
)
# Frequent in other languages of the Latin script, and no words of English.
_FOREIGN = re.compile(
    "le|la|les|des|du|et|est|une|vous|pour|avec|dans|el|los|las|del|que|y|por|para|con|una|siempre"
    "|der|das|und|ist|sie|nicht|mit|ein|eine|immer|il|di|che|não|uma|het|een"
)
_ENOUGH = 4


def language_of(text: str) -> str | None:
    """`en`, `ja`, `zh` or `other`; None if there is too little to tell. Quotations do not count."""
    found = tuple(word for word in words(_NAME.sub(" ", QUOTED.sub(" ", text))) if word.isalpha())
    eastern = tuple(word for word in found if re.match(f"[{KANA}{HAN}]", word))
    latin = [word for word in found if "a" <= word[0] < "\u0250"]
    if weight(found) < _ENOUGH:
        return None
    kana = sum(bool(re.match("[\u3040-\u309f]", word)) for word in eastern)
    # Japanese labels in an English sentence have few hiragana; English names in a Japanese one leave many.
    if kana > len(latin) or (weight(eastern) > len(latin) * 2 and kana):
        return "ja"
    if weight(eastern) > len(latin) * 2:
        return "zh" if re.search("[的请是们这个为务户]", text) else "ja"
    if len(latin) < len(found) - len(latin) - len(eastern):
        return "other"
    foreign = sum(bool(_FOREIGN.fullmatch(word)) for word in latin)
    if foreign > max(1, len(latin) / 8):
        return "other"
    return "en" if any(map(_ENGLISH.fullmatch, latin)) else None
