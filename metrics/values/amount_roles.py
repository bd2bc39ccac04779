"""Tells a total from its parts by the words around an amount."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from metrics.values.amounts import AmountMention

Role = Literal["total", "part", "discount", "unnamed"]

_BEFORE = re.compile(
    r"(?P<part>\b(?:sub-?total|shipping|delivery (?:fee|charge|cost)|postage|handling|tax|vat|fees?|wrap|"
    r"wrapping|includ\w+|of which|plus|orders (?:over|above|of)|"
    r"(?:unit|regular|list|original) price|down from|originally)\b|[×@]|\d ?x\b|"
    r"送料|手数料|消費税|税額|税抜|税別|小計|単価|定価|通常価格|ラッピング|包装|うち|各|内税|\d[個点枚本]あたり)|"
    r"(?P<discount>\b(?:discount|coupon|promo|voucher|gift card|points|minus|less|saved?)\b|"
    r"割引|値引|クーポン|ポイント)|"
    r"(?P<total>\b(?:total\w*|amount|charged|billed|paid|owe|refund\w*|balance|c[oa]mes? to|altogether)\b|"
    r"合計|総額|(?<![時設会])計|請求|支払|返金|決済|(?<!商品)(?<!商品の)金額|[合あ]わせ[てた]|加え[てた])"
)
_AFTER = re.compile(
    r"(?P<part> ?[×x] ?\d| (?:each|apiece|per|or more|and (?:up|over))\b|"
    r" (?:(?:for|in|of) )?(?:the )?(?:sales )?(?:shipping|delivery|postage|handling|tax|vat|fee|gift wrap)"
    r"\b(?! included|:| is| was)|以上|未満|ずつ|\(税[抜別]|の(?:送料|配送料|手数料|消費税))|"
    r"(?P<discount> (?:off|discount|coupon|promo|voucher|gift card)\b|引き?(?!き?落)|オフ|off|"
    r"分?の?(?:割引|値引|クーポン|ポイント))|"
    r"(?P<total> (?:in total|total|altogether|in all)\b(?!:| is| was)|が合計|を?ご?(?:請求|返金))"
)
# "With tax, it comes to…" and 送料込みで… speak of the total.
_INCLUSIVE = re.compile(
    r"(?:送料|手数料|税)[をが]?(?:込|含|無料)|(?:割引|値引き?|適用)後|"
    r"free shipping(?! over| above)|shipping is free|"
    r"(?:includ\w+|with|after) (?:the |your )?(?:\w+ and )?\w+,? (?:it )?(?=is|was|comes|came)"
)
_CLAUSE = re.compile(r"[。!?\n;]|\. ")
_REACH = 48


def roles_of(text: str, mentions: list[AmountMention]) -> Iterator[tuple[AmountMention, Role]]:
    """What the text calls each amount. No word names two of them."""
    used = 0
    for mention in mentions:
        found = _AFTER.match(text, mention.end)
        yield mention, _role(found) if found else _role_before(text, mention, used)
        used = found.end() if found else mention.end


def _role_before(text: str, mention: AmountMention, after: int) -> Role:
    words = _CLAUSE.split(text[max(after, mention.start - _REACH) : mention.start])[-1]
    if words.endswith((" -", "(-", ":-", "▲", "△")) or (words == "-" and text[after - 1 : after] == "\n"):
        return "discount"
    labels = list(_BEFORE.finditer(_INCLUSIVE.sub(" total ", words)))
    if labels and labels[-1][0] in ("金額", "amount") and len(labels) > 1:  # 割引金額, "tax amount"
        labels.pop()
    return _role(labels[-1]) if labels else "unnamed"


def _role(found: re.Match[str]) -> Role:
    return "total" if found["total"] else "discount" if found["discount"] else "part"
