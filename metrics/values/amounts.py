"""Finds the amounts of money in a text: 12,800円, ¥12,800, 一万二千八百円, $128.00, "your total is 128"."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal

from metrics.values.numbers import CARDINAL, KANJI, english, japanese
from metrics.values.text import ends_at, plain

# A sign or a name that several currencies share stands for all of them, the likeliest first.
_DOLLARS = "USD CAD AUD NZD HKD SGD TWD MXN"
_CURRENCIES = {
    "JPY": "円 圓 日本円 えん yen jp¥ \\",
    "JPY CNY": "¥",
    _DOLLARS: "$ ドル dollar dollars bucks",
    "USD": "us$ 米ドル usドル アメリカドル us_dollars u.s._dollars",
    "EUR": "€ ユーロ euro euros",
    "GBP": "£ ポンド 英ポンド pounds pounds_sterling quid",
    "CNY": "元 人民元 中国元 yuan rmb",
    "KRW": "₩ ウォン 韓国ウォン",
    "HKD": "hk$ 香港ドル",
    "TWD": "nt$ 台湾ドル 台湾元",
    "SGD": "s$ シンガポールドル",
    "AUD": "a$ au$ 豪ドル オーストラリアドル australian_dollars",
    "CAD": "c$ ca$ カナダドル canadian_dollars",
    "NZD": "nz$ nzドル ニュージーランドドル",
    "CHF": "フラン スイスフラン francs",
    "INR": "₹ ルピー rupees",
    "THB": "฿ バーツ baht",
    "MXN PHP": "ペソ pesos",
}
_CODES = {
    name.replace("_", " "): tuple(codes.split())
    for codes, names in _CURRENCIES.items()
    for name in names.split()
}
_CODES |= {code.lower(): (code,) for codes in _CURRENCIES for code in codes.split()}
_SIGNS = "$¥€£₩₹฿\\"
_FRACTIONS = {
    "角": Decimal("0.1"),
    **dict.fromkeys(["cent", "cents", "pence", "¢", "セント", "ペンス", "銭", "分"], Decimal("0.01")),
}


def _one_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_DIGITS = f"{KANJI}壱弐参拾"
_NUMBER = re.compile(rf"[\d{_DIGITS}](?:[\d{_DIGITS}万萬億兆]|[,.](?=\d)| (?=[万億兆]))*")
_SPELLED = rf"(?:{CARDINAL}|a(?= hundred| thousand))(?:(?: and| ?-|,)? ?(?:hundred|thousand|million)\b(?:(?: and|,)? {CARDINAL})?){{0,4}}"
_SPELLED_BEFORE = re.compile(rf"\b{_SPELLED}(?= \Z)")
_SPELLED_NAMES = ("dollar", "yen", "euro", "bucks", "cent")
_SPELLED_NAME = re.compile(r"(?:dollar|euro|cent)s?\b|yen\b|bucks\b")
_PREFIXES = [name for name in _CODES if name[-1] in _SIGNS or name.upper() in (*_CODES[name], "RMB")]
_PREFIX = re.compile(rf"(?:(?<![a-z])(?:{_one_of(_PREFIXES)})|[{re.escape(_SIGNS)}])(?= ?\Z)")
_SUFFIX = re.compile(
    rf" ?({_one_of([name for name in _CODES if name != chr(92)])})(?![a-z])(?<![{re.escape(_SIGNS)}](?=\d))"
    r"(?!(?<=円)[滑満形盤]|(?<=元)[のにへ気]|(?<=フラン)ス)"
)
_SCALE = re.compile(r"k\b| (?:thousand|million|billion)\b")
_FRACTION = re.compile(
    rf"(?: and |と| )?(\d\d?|[{KANJI}]{{1,3}}|{CARDINAL}) ?({_one_of(list(_FRACTIONS))})(?![a-z])"
)
_CENTS = re.compile(r" ?(?:cents?\b|¢|セント)")
_EUROPEAN = re.compile(r"\d{1,3}(?:\.\d{3})*,\d\d|\d{1,3}(?:\.\d{3}){2,}|\d+,\d\d")
_GROUPED = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d+)(?:\.\d+)?")

# A number without a currency is money only where the words say so and no other unit follows.
_MONEY_WORD = re.compile(
    r"(?:\b(?:total|amount|price|cost|costs|charge|charged|billed|paid|pay|refund|refunded|balance|owe|payment|fee|"
    r"subtotal|totals|totaling|totalling)"
    r"(?: (?:due|paid|charged|you|(?:for|of|on) (?:your |the |this )?(?:order|purchase)(?: #?[a-z]{0,3}-?\d+)?))?"
    r"(?: (?:is|was|of|comes to|came to|will be|would be))?|(?:合計|金額|代金|総額|請求額|払い?額|返金額|価格|料金|税込み?)[はが]?)"
    r"[ :=、]{0,3}\Z"
)
_OTHER_UNIT = re.compile(
    r"[a-z%]|[-/:]\d| ?(?:[\u4e00-\u9fff%つヶヵカケポセキグ]|か月|-\w|[~-] ?\d|(?:to|or) \d{1,2} [a-z]|(?:am|pm|kg|cm|mm|lbs?|oz|x|percent|business|"
    r"working|more|of|times?|inch(?:es)?|(?!is\b|was\b|as\b|plus\b|has\b|includes\b|thanks\b)[a-z]+s|item|day|week|month|year|"
    r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|(?:jan|febr)uary|march|april|june|july|august|[a-z]+ber)\b)"
)
_MAX_DIGITS = 30


@dataclass(slots=True)
class AmountMention:
    value: Decimal
    currencies: tuple[str, ...]
    """The ISO codes that the sign or name can mean. Empty for a bare number."""
    start: int
    end: int


def currencies_named(name: str) -> tuple[str, ...]:
    return _CODES.get(name.lower(), (name.upper(),))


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
    done = 0
    for found in _NUMBER.finditer(text):
        if found.start() >= done and (mention := _read(text, found, done)):
            mentions.append(mention)
            done = mention.end
    if any(name in text for name in _SPELLED_NAMES):
        spelled = filter(None, (_read_spelled(text, found) for found in _SPELLED_NAME.finditer(text)))
        everything, mentions = sorted([*mentions, *spelled], key=lambda each: each.start), []
        for mention in everything:
            if not mentions or mention.start >= mentions[-1].end:
                mentions.append(mention)
    return mentions


def _read(text: str, found: re.Match[str], done: int) -> AmountMention | None:
    start, end = found.span()
    before = text[start - 1] if start else " "
    prefix = None
    if before in _SIGNS or text.endswith(_SPACED_PREFIXES, done, start):
        prefix = _PREFIX.search(text, max(done, start - 5), start)
    elif "a" <= before <= "z" or before in "#第" or (before == "-" and text[start - 2 : start - 1].isalnum()):
        if not (before == "-" and (done == start - 1 or _SUFFIX.match(text, end))):
            return None
    scale = _SCALE.match(text, end)
    end = scale.end() if scale else end
    suffix = _SUFFIX.match(text, end)
    cents = None if prefix or suffix else _CENTS.match(text, end)
    if not (prefix or suffix or cents or _is_bare_money(text, found)):
        return None
    try:
        value = number(found[0])
    except (ValueError, ArithmeticError):
        return None
    if scale:
        value *= 1000 if scale[0] == "k" else english(scale[0])
    if cents:
        return AmountMention(value / 100, (), start, cents.end())
    named = [_CODES[name] for name in (prefix and prefix[0], suffix and suffix[1]) if name]
    mention = AmountMention(
        value,
        min(named, key=len, default=()),
        prefix.start() if prefix else start,
        suffix.end() if suffix else end,
    )
    return _with_fractions(text, mention) if suffix else mention


_SPACED_PREFIXES = tuple(name + space for name in _PREFIXES for space in ("", " "))


def _is_bare_money(text: str, found: re.Match[str]) -> bool:
    if found.span() == (0, len(text)):
        return True
    if not found[0][0].isdecimal() or _OTHER_UNIT.match(text, found.end()):
        return False
    if (
        found[0][-3:-2] == "."
        and found[0].count(".") == 1
        and not text.endswith(("at ", "version "), 0, found.start())
    ):
        return True
    return ends_at(_MONEY_WORD, text, found.start(), 48) is not None


def _read_spelled(text: str, name: re.Match[str]) -> AmountMention | None:
    if not (found := ends_at(_SPELLED_BEFORE, text, name.start(), 80)):
        return None
    value = Decimal(english(found[0]))
    if name[0].startswith("cent"):
        return AmountMention(value / 100, (), found.start(), name.end())
    return _with_fractions(text, AmountMention(value, _CODES[name[0]], found.start(), name.end()))


def _with_fractions(text: str, mention: AmountMention) -> AmountMention:
    """Add the cents of "12 dollars and 50 cents" or 2ドル3セント."""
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
