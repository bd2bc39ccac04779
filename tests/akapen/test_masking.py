import pytest

from akapen.search.masking import masked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail kim.lee+shop@example.co.jp now", "mail [email] now"),
        ("連絡はｋｉｍ＠ｅｘａｍｐｌｅ．ｃｏｍまで", "連絡は[email]まで"),
        ("card 4111 1111 1111 1111, cvv 123", "card [card], cvv[card]"),
        ("カードは４１１１－１１１１－１１１１－１１１１です", "カードは[card]です"),
        ("amex 3782 822463 10005", "amex [card]"),
        ("call (415) 555-0132 or +44 20 7946 0958", "call [phone] or [phone]"),
        ("電話は090-1234-5678か０３（１２３４）５６７８へ", "電話は[phone]か[phone]へ"),
        ("〒150-0001 東京都渋谷区神宮前1丁目2-3です", "[address] [address]です"),
        ("send it to 221 Baker Street please", "send it to [address] please"),
    ],
)
def test_contact_and_card_details_are_masked(text, expected):
    assert masked({"note": [text]}) == {"note": [expected]}


def test_order_numbers_dates_and_amounts_are_kept():
    case = {"text": "A-1029 and ORD-2026110901 for $1,280.00 or 12800円 on 2026-11-09, 11/9", "amount": 128.0}
    assert masked(case) == case


def test_a_field_named_as_private_is_masked_whole():
    assert masked({"shipping_address": "Flat 2", "has_phone": True}) == {
        "shipping_address": "[private]",
        "has_phone": True,
    }


def test_a_private_field_is_known_however_its_name_is_spelt():
    assert set(masked({"shippingAddress": "Flat 2", "Customer Name": "Kim"}).values()) == {"[private]"}
