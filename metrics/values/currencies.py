"""The signs and names of currencies."""

from __future__ import annotations

from metrics.values.text import table

SIGNS = "$¥€£₩₹฿\\"  # Japanese fonts draw the backslash as a yen sign.

# A name that several currencies share stands for all of them, the likeliest first.
CODES: dict[str, tuple[str, ...]] = table(
    {
        "円, 圓, 日本円, えん, yen, japanese yen, jp¥, \\": ("JPY",),
        "¥": ("JPY", "CNY"),
        "$, ドル, dollar, dollars, bucks": ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"),
        "us$, 米ドル, usドル, アメリカドル, us dollars, u.s. dollars": ("USD",),
        "€, ユーロ, euro, euros": ("EUR",),
        "£, ポンド, 英ポンド, イギリスポンド, pounds, pounds sterling, quid": ("GBP",),
        "元, 人民元, 中国元, yuan, rmb": ("CNY",),
        "₩, ウォン, 韓国ウォン": ("KRW",),
        "hk$, 香港ドル": ("HKD",),
        "nt$, 台湾ドル, 台湾元": ("TWD",),
        "s$, シンガポールドル": ("SGD",),
        "a$, au$, 豪ドル, オーストラリアドル, australian dollars": ("AUD",),
        "c$, ca$, カナダドル, canadian dollars": ("CAD",),
        "nz$, nzドル, ニュージーランドドル": ("NZD",),
        "フラン, スイスフラン, francs": ("CHF",),
        "₹, ルピー, インドルピー, rupees": ("INR",),
        "฿, バーツ, タイバーツ, baht": ("THB",),
        "ペソ, pesos": ("MXN", "PHP"),
        "ドン, ベトナムドン": ("VND",),
        "ルピア": ("IDR",),
        "リンギット": ("MYR",),
        "ルーブル": ("RUB",),
        "r$, レアル": ("BRL",),
    },
    ", ",
)
ISO_CODES = sorted({code.lower() for codes in CODES.values() for code in codes})
CODES |= {code: (code.upper(),) for code in ISO_CODES}


def currencies_named(name: str) -> tuple[str, ...]:
    return CODES.get(name.strip().lower(), (name.strip().upper(),))
