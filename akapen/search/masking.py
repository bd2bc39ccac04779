"""Masks contact and card details in demos, which end up in a production prompt."""

from __future__ import annotations

import re
from typing import Any

_DASH = r"[-‐‑–−－ー]"
_GAP = rf"(?:{_DASH}|[ 　.])"
_ALONE = rf"(?<![0-9０-９A-Za-zＡ-Ｚａ-ｚ#＃])(?<![A-Za-zＡ-Ｚａ-ｚ\d]{_DASH})"
_MAIL = r"[A-Za-zＡ-Ｚａ-ｚ\d._%+\-．＿]"
_PATTERNS = {
    "[email]": rf"(?<!{_MAIL}){_MAIL}+[@＠][A-Za-zＡ-Ｚａ-ｚ\d-]+(?:[.．][A-Za-zＡ-Ｚａ-ｚ\d-]+)+",
    "[card]": rf"{_ALONE}(?:\d{{4}}{_GAP}?\d{{4}}{_GAP}?\d{{4}}{_GAP}?\d{{1,7}}"
    rf"|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})(?!\d)"
    r"|(?i:(?<=cvv)|(?<=cvc)|(?<=security code)|(?<=ending in)"
    r"|(?<=セキュリティコード)|(?<=下[4４]桁))\D{1,5}?\d{3,4}(?!\d)",
    "[phone]": rf"{_ALONE}(?:[+＋]\d{{1,3}}(?:{_GAP}?\(?\d\)?){{7,12}}"
    rf"|[(（]?[0０](?:[()（）]?{_GAP}?\d){{9,10}}"
    rf"|(?:1{_GAP})?\(?\d{{3}}\)?{_GAP}?\d{{3}}{_GAP}?\d{{4}})(?!\d)",
    "[address]": rf"〒\s?\d{{3}}{_DASH}?\d{{4}}"
    rf"|(?:東京都|北海道|大阪府|京都府|[一-龥]{{2,3}}県)[^\s。、]{{1,12}}?[市区町村][^\s。、\d]{{0,12}}\d+(?:(?:丁目|番地?|{_DASH})\d+)*号?"
    r"|\b\d{1,5} (?:[A-Z][a-z]+ ){1,3}(?i:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr)\b",
}
_COMPILED = {mask: re.compile(pattern) for mask, pattern in _PATTERNS.items()}
_PRIVATE_FIELD = re.compile(
    r"(?:^|_)(?:address|phone|tel|card_number|(?:customer|full|first|last)_name)$|住所|電話|氏名", re.I
)


def masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            k: "[private]"
            if _PRIVATE_FIELD.search(k) and isinstance(v, str | int | dict) and not isinstance(v, bool)
            else masked(v)
            for k, v in value.items()
        }
    if isinstance(value, list):
        return [masked(each) for each in value]
    if isinstance(value, str):
        for mask, pattern in _COMPILED.items():
            value = pattern.sub(mask, value)
    return value
