"""What the date and amount checks share: where the right value and the customer's own come from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from metrics.check import Check, Fields
from metrics.fields import MISSING, lookup

_OR = re.compile(
    r"[ ,、(]{0,3}(?:or(?: (?:on|by|maybe|perhaps|possibly|else)){0,2}|maybe|perhaps|possibly|/|"
    r"(?:です|になる)?(?:か|または|又は|もしくは|あるいは|ないし))[ ,、]{0,2}(?:the )?"
)
_DENIED_BEFORE = re.compile(
    r"(?:(?:not|n't) (?:(?:be able to |be |been )?(?:be|arrived?|deliver(?:ed)?|ship(?:ped)?|come|received?|"
    r"there|ready|make)(?: it)? )?(?:on |by )?|instead of |rather than )\Z"
)
_DENIED_AFTER = re.compile(
    r"(?:では|じゃ|で)(?:なく|な[いか]|ありません|ございません)|"
    r"(?:(?:まで)?には?|の)(?:届きません|間に合いません|(?:お届け|配達|配送)[はが]?(?:でき|いたし)(?:ません|かね))"
)


@dataclass(frozen=True, kw_only=True)
class ValueCheck(Check):
    """Base of the checks that compare a value in the answer's text with the right one."""

    expected: str
    """Dotted path of the right value. A case in which it is absent or null is not applicable."""
    expected_in: Literal["case", "answer"] = "case"
    """With `answer`, the text is compared with a structured field of the same answer."""
    required: bool = True
    """Whether a text that gives no value fails."""
    may_repeat: tuple[str, ...] | None = None
    """Dotted paths into the case whose values the text may repeat. By default, all but its labels."""

    @property
    def subject(self) -> str:
        return self.expected.rpartition(".")[2]

    @property
    def place(self) -> str:
        return self.field.rpartition(".")[2]

    def repeatable(self, case: Fields) -> Iterator[tuple[str, Any]]:
        """The case's own texts and numbers, each with the name of its field."""
        if self.may_repeat is not None:
            for path in self.may_repeat:
                yield from _leaves(path, lookup(case, path), lists=True)
            return
        for name, value in case.items():
            # A reference answer, or a list such as `must_not_include`, is not the customer's.
            if name not in ("id", self.field):
                yield from _leaves(name, value, lists=False)


def _leaves(name: str, value: Any, *, lists: bool) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _leaves(str(key), each, lists=lists)
    elif isinstance(value, list | tuple):
        for each in value:
            if lists or isinstance(each, Mapping):
                yield from _leaves(name, each, lists=lists)
    elif not is_blank(value):
        yield name, value


def is_blank(value: Any) -> bool:
    """Absent, null, or an empty cell of a spreadsheet."""
    return value is MISSING or value is None or (isinstance(value, str) and not value.strip())


def are_alternatives(text: str, end_of_first: int, start_of_second: int) -> bool:
    return _OR.fullmatch(text, end_of_first, start_of_second) is not None


def is_denied(text: str, start: int, end: int) -> bool:
    """Whether the text says that the value is not this one: "not $150", 11月8日ではなく."""
    lead = text[max(0, start - 36) : start]
    if ("not " in lead or "n't " in lead or lead.endswith(("of ", "than "))) and _DENIED_BEFORE.search(lead):
        return True
    return _DENIED_AFTER.match(text, end) is not None
