"""Finds the amounts of money in a text: 12,800円, ¥12,800, 一万二千八百円, $128.00, "your total is 128"."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal

from metrics.values.currencies import CODES, ISO_CODES, SIGNS
from metrics.values.numbers import CARDINAL, KANJI, english, japanese
from metrics.values.text import any_of, ends_at, plain, table

_DIGITS = rf"\d{KANJI}壱弐参拾"
_NUMBER = re.compile(
    rf"[{_DIGITS}](?:[{_DIGITS}万萬億兆]|[,.](?=\d)| (?=[万億兆])|"
    r"(?<=[万億]) (?=[\d,]{1,5}(?: ?円|[万千]|$))|"
    r"(?<=[一-鿿])点(?=[〇一二三四五六七八九]{1,4}(?:[ドユポ元]|$)))*"
)
_GROUPED = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d+)(?:\.\d+)?")
_EUROPEAN = re.compile(r"\d{1,3}(?:\.\d{3})*,\d\d|\d{1,3}(?:\.\d{3}){2,}|\d+,\d\d")
_SCALE = re.compile(r"k\b| (?:thousand|million|billion)\b")
_MAX_DIGITS = 30

_LEADING = ("rmb", "人民元", "米ドル", "日本円")
_PREFIXES = [*(name for name in CODES if name[-1] in SIGNS), *ISO_CODES, *_LEADING]
_PREFIX = re.compile(rf"(?:(?<![a-z])(?:{any_of(_PREFIXES)})|[{re.escape(SIGNS)}])(?= ?\Z)")
_PREFIX_ENDS = {*SIGNS, *ISO_CODES, *_LEADING}
_SUFFIX = re.compile(
    rf"(?: |-(?=dollar|euro|yen)|\(税[込抜別]\))?({any_of(set(CODES) - {SIGNS[-1]})})(?![a-z])"
    rf"(?<![{re.escape(SIGNS)}](?=\d))"
    r"(?!(?<=円)[滑満形盤]|(?<=元)[のにへ気]|(?<=フラン)ス|(?<=リラ)[ッン])"
)
_FRACTIONS = table(
    {"cent cents pence ¢ セント ユーロセント ペンス 銭 分": Decimal("0.01"), "角 毛": Decimal("0.1")}
)
_FRACTION = re.compile(
    rf"(?: and |と|、(?=\d\d?セ)| )?"
    rf"(\d\d?|[{KANJI}]{{1,3}}|(?=[a-z]){CARDINAL}) ?({any_of(_FRACTIONS)})(?![a-z])"
)
_BARE_FRACTION = re.compile(r"(?<=[ルロド元])(?:半(?![額分年日])|(\d\d)(?=[ でをにがと。]|\Z))")
_CENTS = re.compile(r" ?(?:cents?\b|¢|セント)")

_SPELLED_STEMS = ("dollar", "euro", "cent", "yen", "bucks")  # Quicker to rule out than the pattern.
_SPELLED_NAME = re.compile(r"(?:dollars?|euros?|cents?|yen|bucks)\b")
_SPELLED = re.compile(
    rf"\b(?:{CARDINAL}|a(?= hundred| thousand))"
    rf"(?:[ -](?:hundred|thousand|million)\b(?:(?: and|,)? {CARDINAL})?){{0,4}}(?= \Z)"
)

# A number without a currency is money only where the words say so and no other unit follows.
_MONEY_WORD = re.compile(
    r"(?:\b(?:(?:sub)?total(?:s|l?ing)?|amount|price|costs?|charged?|billed|paid|pay|refund(?:ed)?|balance|"
    r"owe|payment|fee|c[oa]mes? to)(?: due| paid| charged| you)?"
    r"(?: (?:for|of|on)(?: your| the| this)?(?: order| purchase|(?= #?[a-z]{1,3}-?\d))"
    r"(?: #?[a-z]{0,3}-?\d{1,12})?)?"
    r"(?: (?:is|was|of|comes to|came to|will be|would be))?|"
    r"(?:合計|金額|代金|総額|請求額|払い?額|価格|料金|税込み?)[はが]?|日本円で)[ :=、]{0,3}\Z"
)
_OTHER_UNIT = re.compile(
    r"[a-z]|[-/:]\d| ?(?:[\u4e00-\u9fff%つヶヵカケポセキグ]|か月|-\w|[~-] ?\d|(?:to|or) \d\d? [a-z]|"
    r"(?:am|pm|kg|cm|mm|lb|oz|x|percent|business|working|more|of|time|inch|item|day|week|month|year|"
    r"(?!(?:is|was|as|plus|has|includes|thanks|this)\b)[a-z]{2,16}s|"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})\b)"
)


@dataclass(slots=True)
class AmountMention:
    value: Decimal
    currencies: tuple[str, ...]
    """The ISO codes that the sign or name can mean. Empty for a bare number."""
    start: int
    end: int


def number(text: str) -> Decimal:
    """Raises ValueError unless the text is one number."""
    if len(text) > _MAX_DIGITS:
        raise ValueError("too long for an amount")
    if _GROUPED.fullmatch(text):
        return Decimal(text.replace(",", ""))
    if _EUROPEAN.fullmatch(text):
        return Decimal(text.replace(".", "").replace(",", "."))
    if text.isascii() or not _NUMBER.fullmatch(text):
        raise ValueError(f"{text} is not a number")
    return japanese(text)


def read_amount(value: object) -> AmountMention | None:
    """The amount that a field holds, as a number or as text; None if it holds anything else."""
    if isinstance(value, str):
        mentions = find_amounts(plain(value).strip())
        return mentions[0] if len(mentions) == 1 else None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    # Rounding undoes binary noise, as in 0.1 + 0.2. A text gives a credit without its sign.
    amount = Decimal(repr(round(value, 8)) if isinstance(value, float) else value).copy_abs()
    return AmountMention(amount, (), 0, 0) if amount.is_finite() and amount < 10**_MAX_DIGITS else None


def find_amounts(text: str) -> list[AmountMention]:
    """The amounts in a `plain` text."""
    mentions: list[AmountMention] = []
    for found in _NUMBER.finditer(text):
        done = mentions[-1].end if mentions else 0
        if found.start() >= done and (mention := _read(text, found, done)):
            mentions.append(mention)
    names = _SPELLED_NAME.finditer(text) if any(map(text.__contains__, _SPELLED_STEMS)) else ()
    if spelled := [each for name in names if (each := _read_spelled(text, name))]:
        everything, mentions = sorted([*mentions, *spelled], key=lambda each: each.start), []
        for mention in everything:
            if not mentions or mention.start >= mentions[-1].end:
                mentions.append(mention)
    return mentions


def _read(text: str, found: re.Match[str], done: int) -> AmountMention | None:
    start, end = found.span()
    lead = text[max(done, start - 4) : start].rstrip(" ")
    prefix = ends_at(_PREFIX, text, start, 5) if {lead[-1:], lead[-3:]} & _PREFIX_ENDS else None
    if scale := _SCALE.match(text, end):
        end = scale.end()
    if text.endswith(("weighs ", "weight: ", "weight is "), 0, start):  # Pounds.
        return None
    suffix = _SUFFIX.match(text, end)
    cents = None if prefix or suffix else _CENTS.match(text, end)
    if not (prefix or suffix or cents or _is_bare_money(text, found, done)):
        return None
    try:
        value = number(found[0])
    except (ValueError, ArithmeticError):
        return None
    if scale:
        value *= 1000 if scale[0] == "k" else english(scale[0])
    if cents:
        return AmountMention(value / 100, (), start, cents.end())
    mention = AmountMention(
        value, CODES[prefix[0]] if prefix else (), prefix.start() if prefix else start, end
    )
    if suffix:
        mention.currencies, mention.end = CODES[suffix[1]], suffix.end()
    return _with_fractions(text, mention) if mention.currencies else mention


def _is_bare_money(text: str, found: re.Match[str], done: int) -> bool:
    start, end = found.span()
    if (start, end) == (0, len(text)):
        return True
    before = text[start - 1 : start]
    if before in ("-", "~") and 0 < done == start - 1:  # The far end of $100-128.
        return not _OTHER_UNIT.match(text, end)
    if "a" <= before <= "z" or before in ("#", "-", "/") or found[0] > ":" or _OTHER_UNIT.match(text, end):
        return False
    if found[0][-3:-2] == "." and found[0].count(".") == 1:
        return not text.endswith(("at ", "version ", "on "), 0, start)
    return ends_at(_MONEY_WORD, text, start, 48) is not None


def _read_spelled(text: str, name: re.Match[str]) -> AmountMention | None:
    if not text[name.start() - 2 : name.start() - 1].isalpha():
        return None
    if not (found := ends_at(_SPELLED, text, name.start(), 80)):
        return None
    value = Decimal(english(found[0]))
    if name[0].startswith("cent"):
        return AmountMention(value / 100, (), found.start(), name.end())
    return _with_fractions(text, AmountMention(value, CODES[name[0]], found.start(), name.end()))


def _with_fractions(text: str, mention: AmountMention) -> AmountMention:
    """Add the cents of "12 dollars and 50 cents" or 2ドル3セント."""
    if not _FRACTION.match(text, mention.end):
        if found := _BARE_FRACTION.match(text, mention.end):  # 15ドル50, 15ドル半
            mention.value += Decimal(found[1] or 50) / 100
            mention.end = found.end()
        return mention
    while (found := _FRACTION.match(text, mention.end)) and (
        found[2] != "分" or mention.currencies == ("CNY",)
    ):
        try:
            count = (
                english(found[1]) if found[1].isascii() and not found[1].isdecimal() else japanese(found[1])
            )
        except ValueError:
            break
        mention.value += count * _FRACTIONS[found[2]]
        mention.end = found.end()
    return mention
