"""The amount of money in the answer's text, compared by value with the right one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any, ClassVar

from metrics.check import Context, Fields, Grade, Language, Unscored
from metrics.fields import excerpt, lookup, missing_text, say, text_of
from metrics.values.amount_roles import roles_of
from metrics.values.amounts import AmountMention, find_amounts, read_amount
from metrics.values.base import ValueCheck, are_alternatives, is_blank, is_denied
from metrics.values.currencies import currencies_named
from metrics.values.text import plain

# What the text did wrong, in English and Japanese.
_FAULTS = {
    "no_amount": ("gives no amount", "に金額がありません"),
    "wrong_amount": ("gives {said} as the amount", "の金額 {said} は誤りです"),
    "wrong_currency": ("gives {said}, in the wrong currency", "の {said} は通貨が違います"),
    "several_amounts": (
        "also gives {said}, which is neither a part of the total nor the customer's own",
        "に、内訳でもお客様の挙げた額でもない別の金額 {said} があります",
    ),
    "hedged_amount": ("offers {said} as alternatives", "が {said} と複数の候補を挙げています"),
}
_MONEY_FIELD = re.compile(
    "amount|price|total|cost|fee|tax|shipping|discount|paid|refund|額|価|料|代", re.IGNORECASE
)
_SPAN = re.compile(r" ?[~-] ?| to |から")


@dataclass(frozen=True, kw_only=True)
class Amount(ValueCheck):
    """Passes a text that gives the expected amount, and no other but its parts or the customer's own."""

    type: ClassVar[str] = "amount"

    currency: str = ""
    """An ISO code. By default, that of the expected value or of a `currency` field beside it, if any."""

    def problem_with(self, case: Fields) -> str | None:
        value = lookup(case, self.expected)
        if self.expected_in == "answer" or is_blank(value) or read_amount(value):
            return None
        return f"{self.expected} holds {excerpt(value)}; it should be one amount, such as 128.00 or 12,800円"

    def grade(self, case: Fields, answer: Fields, context: Context) -> Grade | None:
        source = case if self.expected_in == "case" else answer
        value = lookup(source, self.expected)
        expected = read_amount(value)
        if not expected and self.expected_in == "case":
            if is_blank(value):
                return None
            raise Unscored(self.problem_with(case))
        if (written := text_of(answer, self.field)) is None:
            return missing_text(self.field, context.language)
        text = plain(written)
        mentions = [each for each in find_amounts(text) if not is_denied(text, each.start, each.end)]
        if not expected:
            return self._without_field(value, text, mentions, case, context.language)
        named = self.currency or lookup(source, self.expected.removesuffix(self.subject) + "currency")
        currencies = currencies_named(named) if named and isinstance(named, str) else expected.currencies
        fault = self._fault(text, mentions, case, expected.value, currencies)
        return self._failure(*fault, expected.value, currencies, context.language) if fault else Grade(1.0)

    def _fault(
        self,
        text: str,
        mentions: list[AmountMention],
        case: Fields,
        total: Decimal,
        currencies: tuple[str, ...],
    ) -> tuple[str, str] | None:
        """The kind of failure and the words at fault."""
        right = [each for each in mentions if each.value == total]
        for each in right:
            if currencies and each.currencies and set(currencies).isdisjoint(each.currencies):
                return "wrong_currency", text[each.start : each.end]
        if len(right) < len(mentions):
            for first, second in pairwise(mentions):
                if (first.value == total) != (second.value == total) and _is_choice(text, first, second):
                    return "hedged_amount", text[first.start : second.end]
            if stray := self._stray(text, mentions, case, total):
                return "several_amounts" if right else "wrong_amount", text[stray.start : stray.end]
        return None if right or not self.required else ("no_amount", "")

    def _stray(
        self, text: str, mentions: list[AmountMention], case: Fields, total: Decimal | None
    ) -> AmountMention | None:
        """An amount that competes with the right one."""
        roles = list(roles_of(text, mentions))
        known = self._known(case)
        right = {role for each, role in roles if each.value == total}
        others = [(each, role) for each, role in roles if each.value != total]
        if right and right <= {"part", "discount"}:  # Given only as a fee, it singles nothing out.
            return next((each for each, _ in others if each.value not in known), None)
        signed = (-each.value if role == "discount" else each.value for each, role in others)
        if "total" in right and sum(signed) == total:  # Whatever the parts are called, they add up.
            return None
        if rival := next(
            (each for each, role in others if role == "total" and each.value not in known), None
        ):
            return rival
        unnamed = [each for each, role in others if role == "unnamed" and each.value not in known]
        if not unnamed or not right or total is None:
            return next(iter(unnamed), None)
        room = total + sum(each.value for each, role in others if role == "discount")
        items = sum(each.value for each, role in others if role == "unnamed")
        fees = sum(each.value for each, role in others if role == "part")
        adds_up = room in (items, items + fees) or (
            "total" in right and sum(each.value for each in unnamed) <= room
        )
        return None if adds_up else unnamed[0]

    def _known(self, case: Fields) -> set[Decimal]:
        known: set[Decimal] = set()
        for name, value in self.repeatable(case):
            if isinstance(value, str):
                known.update(each.value for each in find_amounts(plain(value)))
            if (self.may_repeat or _MONEY_FIELD.search(name)) and (amount := read_amount(value)):
                known.add(amount.value)
        return known

    def _without_field(
        self, value: Any, text: str, mentions: list[AmountMention], case: Fields, language: Language
    ) -> Grade:
        """The answer's own field holds no amount, so its text must give none either."""
        if is_blank(value) and not self.required and not self._stray(text, mentions, case, None):
            return Grade(1.0)
        note = say(
            language,
            en=f"{self.expected} holds {excerpt(value)}; it should be the amount that {self.field} gives.",
            ja=f"{self.expected} が金額ではありません（{excerpt(value)}）。"
            f"{self.field} と同じ金額を書いてください。",
        )
        return Grade(0.0, note, kind="field_not_an_amount", rule=self._rule("", language))

    def _failure(
        self, kind: str, said: str, total: Decimal, currencies: tuple[str, ...], language: Language
    ) -> Grade:
        en, ja = (fault.format(said=excerpt(said)) for fault in _FAULTS[kind])
        places = 0 if total == total.to_integral() else max(2, -int(total.normalize().as_tuple().exponent))
        amount = " ".join([f"{total:,.{places}f}", *currencies[:1]])
        note = say(
            language,
            en=f"{self.field} {en}; it should give {amount} ({self.expected}).",
            ja=f"{self.field} {ja}。正しくは {amount} です（{self.expected}）。",
        )
        return Grade(0.0, note, kind=kind, rule=self._rule(kind, language))

    def _rule(self, kind: str, language: Language) -> str:
        subject, place = self.subject, self.place
        if self.expected_in == "answer":
            en = f"Give the same amount in the {place} and in {subject}."
            ja = f"{place} と {subject} には同じ金額を書いてください。"
        elif kind == "no_amount":
            en = f"When the {subject} is given, state it in the {place} with its currency."
            ja = f"{subject} があるときは、その金額を通貨単位とともに {place} に書いてください。"
        elif kind == "wrong_currency":
            en = f"State the {subject} in the {place} in its own currency."
            ja = f"{place} には {subject} を元の通貨のまま書いてください。"
        else:
            en = f"Copy the {subject} exactly into the {place}, and give no other sum of money."
            ja = f"{place} には {subject} の金額をそのまま書き、ほかの金額は書かないでください。"
        return say(language, en=en, ja=ja)


def _is_choice(text: str, first: AmountMention, second: AmountMention) -> bool:
    """Whether two amounts are alternatives or the ends of a span. $140 - $12 is a subtraction."""
    if _SPAN.fullmatch(text, first.end, second.start):
        return first.value < second.value
    return are_alternatives(text, first.end, second.start)
