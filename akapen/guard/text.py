"""Sentences and words, in English and Japanese."""

from __future__ import annotations

import re
import unicodedata

KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
BULLET = re.compile(r"\s*(?:[-*+]\s|[・•●]|\d+[.)]\s)\s*")

# Japanese has no spaces, so each of its characters counts as a word.
_WORD = re.compile(rf"[{KANA}{HAN}]|[^\W_{KANA}{HAN}]+")
QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」|`[^`\n]*`')
_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?![」』）])|\n")


def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def sentences(text: str) -> list[str]:
    """Without headings and bullet marks."""
    lines = (line for line in text.splitlines() if not line.startswith("#"))
    body = "\n".join(line[match.end() :] if (match := BULLET.match(line)) else line for line in lines)
    return [each.strip() for each in _END.split(body) if each.strip()]


def is_fence(line: str) -> bool:
    """A line that opens or closes a code block. ```Code``` on one line does neither."""
    return line.lstrip().startswith("```") and "`" not in line.strip().lstrip("`")


def prose(text: str) -> list[str]:
    """Its lines, without those inside code blocks."""
    lines, inside = [], False
    for line in text.splitlines():
        if not inside or is_fence(line):
            lines.append(line)
        inside ^= is_fence(line)
    return lines


def weight(found: tuple[str, ...]) -> float:
    """About how many English words these stand for."""
    return sum(0.5 if len(word) == 1 and not word.isascii() else 1 for word in found)
