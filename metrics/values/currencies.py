"""The signs and names of currencies."""

from __future__ import annotations

from metrics.values.text import table

SIGNS = "$¥€£₩₹฿₱\\"  # Japanese fonts draw the backslash as a yen sign.

# A name that several currencies share stands for all of them, the likeliest first.
CODES: dict[str, tuple[str, ...]] = table(
    {
        "円, 圓, 日本円, えん, yen, japanese yen, jp¥, \\": ("JPY",),
        "¥": ("JPY", "CNY"),
        "$, ドル, 弗, dollar, dollars, bucks": ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"),
        "us$, 米$, 米ドル, 米国ドル, usドル, アメリカ・ドル, us dollars, u.s. dollars": ("USD",),
        "€, ユーロ, euro, euros": ("EUR",),
        "£, ポンド, 英ポンド, イギリス・ポンド, 英国ポンド, pounds, british pounds, pounds sterling, quid": (
            "GBP",
        ),
        "元, 人民元, 人民幣, 中国元, 中国人民元, yuan, rmb": ("CNY",),
        "₩, ウォン, 韓国ウォン, korean won": ("KRW",),
        "hk$, 香港ドル": ("HKD",),
        "nt$, 台湾ドル, 新台湾ドル, ニュー台湾ドル, 台湾元": ("TWD",),
        "s$, シンガポール・ドル, singapore dollars": ("SGD",),
        "a$, au$, 豪ドル, オーストラリア・ドル, australian dollars": ("AUD",),
        "c$, ca$, 加ドル, カナダ・ドル, canadian dollars": ("CAD",),
        "nz$, nzドル, ニュージーランド・ドル": ("NZD",),
        "フラン, スイス・フラン, francs, swiss francs": ("CHF",),
        "₹, ルピー, インド・ルピー, rupees": ("INR",),
        "฿, バーツ, タイ・バーツ, baht": ("THB",),
        "ペソ, pesos": ("MXN", "PHP"),
        "ドン, ベトナム・ドン": ("VND",),
        "メキシコ・ペソ, mexican pesos": ("MXN",),
        "₱, フィリピン・ペソ": ("PHP",),
        "ルピア, インドネシア・ルピア, rupiah": ("IDR",),
        "リンギット, マレーシア・リンギット, ringgit": ("MYR",),
        "ルーブル, ロシア・ルーブル, rubles": ("RUB",),
        "r$, レアル, ブラジル・レアル": ("BRL",),
        "クローナ, スウェーデン・クローナ, kronor": ("SEK",),
        "クローネ, kroner": ("NOK", "DKK"),
        "ノルウェー・クローネ": ("NOK",),
        "デンマーク・クローネ": ("DKK",),
        "リラ, トルコ・リラ, lira": ("TRY",),
        "ディルハム, dirhams": ("AED",),
        "南アフリカ・ランド": ("ZAR",),
        "パタカ, マカオ・パタカ": ("MOP",),
    },
    ", ",
)
CODES |= {name.replace("・", ""): codes for name, codes in CODES.items()}
# Two codes are English words: "try 3 times", "1 mop".
ISO_CODES = sorted({code.lower() for codes in CODES.values() for code in codes} - {"try", "mop"})
CODES |= {code: (code.upper(),) for code in ISO_CODES}


def currencies_named(name: str) -> tuple[str, ...]:
    return CODES.get(name.strip().lower(), (name.strip().upper(),))
