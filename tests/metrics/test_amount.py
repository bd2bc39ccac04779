from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kanjize import number2kanji

from metrics.check import Context, Unscored
from metrics.checks.amount import Amount


def grade(reply, amount, inquiry="How much?", language="en", **options):
    case = {"inquiry": inquiry, "order": {"order_id": "A-1029", "amount": amount, "days_since_delivery": 5}}
    check = Amount(field="reply", expected="order.amount", **options)
    return check.grade(case, {"reply": reply}, Context(language=language))


def rows(text):
    return [row.strip() for line in text.strip().splitlines() for row in line.split(" | ")]


def total_for(reply):
    return 128.0 if reply.isascii() or "€" in reply or "×" in reply[:3] else 12800


RIGHT = rows(r"""
12,800円 | ¥12,800 | ￥１２，８００- | 1万2800円 | 1万2,800円 | 一万二千八百円 | 1.28万円 | 1万2千8百円
12800 円 | \12,800です | 金壱万弐千八百円 | 合計は12,800です | ご注文A-1029は2点で12,800円（税込）です
3日以内に12,800円をお支払いください | 商品12,000円と送料800円で、合計12,800円です
合計12,800円（うち消費税1,163円） | 6,400円×2点で12,800円です | マグ4,800円、皿8,000円の12,800円です
商品代金13,800円からクーポン1,000円を引いた12,800円です | 13,000円ではなく12,800円です
送料込みで12,800円です。5,000円以上は送料無料です | 12,800円です。代引き手数料は330円です
商品金額12,000円、送料800円、合計金額12,800円 | $128.00 | $128 | $128.0 | $ 128 | 128 dollars | USD 128
128.00 USD | US$128 | 128,00 € | 128$ | 128 | **$128.00**. | Your total is 128.00. | your total is 128.0
The amount for order A-1029 is 128. | You were charged 128.00 on Nov 9.
one hundred and twenty-eight dollars | It is 128.00, thanks | The total is $128, not $150.
Order A-1029: $128 | Items $120 plus $8 shipping, total $128 | $128, including $8 tax
The lamp is $100 and the shade $28, so $128. | Your total including shipping is $128; shipping was $8.
2 × $64 = $128 | $140 less a $12 discount makes $128 | Subtotal: $120, Tax: $8, Total: $128
$128. Shipping is free on orders over $50.
It comes to 128. | The amount for A-1029 is 128.0 | It weighs 2.50 pounds and costs $128 | 1万 2,800円です
商品2点（各6,400円）で12,800円 | 定価15,000円のところ12,800円です | 壱万弐阡八佰円 | a 128-dollar order
お支払い金額は商品12,000円と送料800円を合わせて12,800円です | Total $128. Free shipping over $50.
You were charged $120 for the lamp and $8 for shipping, $128 in total.
""")
NO_AMOUNT = rows("""
ご注文番号12800です | 12800個 | 電話0120-12800 | 合計3点です | 12800ポイント | 円滑に進めます | 万一の場合
合計は2個です | Order A-128 | order #128 | 128 items | within 128 days | call 555-128-0000
The total is 3 items | 128.00 kg | You paid on 2026-11-09 | paid 11/9 | refund 3-5 days | charged 2 times
100% cotton | We refund 14 days after
""")
WRONG = {
    "wrong_amount": """
        1,280円 | 128,000円 | 1万280円 | $12.80 | $1,128 | $128.50 | your total is 182.00 | $128k
        128 dollars and 5 cents | $128 and 5 cents | 12,800ドル50
    """,
    "several_amounts": """
        $100, $128, $150 | 12,000円、12,800円、13,000円 | The total is $120. The total is $128.
        shipping $100, shipping $128, shipping $150 | 合計13,600円（商品12,800円）
        You paid $128 and we refund $100
    """,
    "hedged_amount": """
        $128 or $28 | 12,800円か2,800円 | The total is $100-$128 | 10,000円〜12,800円
    """,
}


@pytest.mark.parametrize("reply", RIGHT)
def test_the_right_amount_passes_however_it_is_written(reply):
    assert grade(reply, total_for(reply)).note == ""


@pytest.mark.parametrize("reply", NO_AMOUNT)
def test_identifiers_quantities_and_durations_are_not_amounts(reply):
    assert grade(reply, total_for(reply)).kind == "no_amount"
    assert grade(reply, total_for(reply), required=False).note == ""


@pytest.mark.parametrize(
    ("kind", "reply"), [(kind, row) for kind, text in WRONG.items() for row in rows(text)]
)
def test_a_wrong_or_hedged_amount_fails(kind, reply):
    result = grade(reply, total_for(reply))
    assert (result.score, result.kind) == (0, kind)


def test_the_customers_own_amount_may_be_repeated_but_is_no_answer():
    inquiry = "I was charged $150!"
    assert grade("You saw $150, but the total is $128.", 128, inquiry).score == 1
    assert grade("You saw $150, but the total is $128.", 128).score == 0
    assert grade("You were charged $150.", 128, inquiry).score == 0


def test_a_count_in_the_case_is_not_an_amount():
    assert grade("We charged $5.", 128, required=False).kind == "wrong_amount"


def test_the_currency_counts_where_it_is_known():
    assert grade("€128", "$128.00").kind == "wrong_currency"
    assert grade("$12,800", 12800, currency="JPY").kind == "wrong_currency"
    assert grade("¥12,800", 12800, currency="JPY").score == 1
    case = {"order": {"amount": 128, "currency": "USD"}}
    assert (
        Amount(expected="order.amount").grade(case, {"answer": "128円"}, Context()).kind == "wrong_currency"
    )


@pytest.mark.parametrize(
    "amount", [12800, 12800.000000000002, Decimal(12800), "12800", " 12,800 ", "１２，８００円"]
)
def test_the_expected_amount_is_read_as_users_save_it(amount):
    assert grade("12,800円", amount).score == 1


def test_zero_is_an_amount_and_null_is_not_applicable():
    assert grade("$0.00", 0).score == 1
    assert grade("$5", 0).score == 0
    assert grade("$5", None) is None


@pytest.mark.parametrize("amount", ["cheap", "$1 or $2", True, float("nan"), [128]])
def test_an_unreadable_expected_amount_is_a_problem_with_the_case(amount):
    assert "amount holds" in Amount(expected="amount").problem_with({"amount": amount})
    with pytest.raises(Unscored):
        grade("$128", amount)


def test_the_text_can_be_compared_with_a_field_of_the_answer():
    check = Amount(field="reply", expected="total", expected_in="answer", required=False)
    assert check.grade({}, {"total": 128, "reply": "$128.00"}, Context()).score == 1
    assert check.grade({}, {"total": 128, "reply": "$182.00"}, Context()).kind == "wrong_amount"
    assert check.grade({}, {"total": None, "reply": "$182.00"}, Context()).kind == "field_not_an_amount"


def test_the_note_says_what_was_wrong_and_what_is_right():
    assert (
        grade("It is $12.", 47.5).note
        == 'reply gives "$12" as the amount; it should give 47.50 (order.amount).'
    )
    note = grade("1,280円です", 12800, language="ja").note
    assert "1,280円" in note and "12,800" in note


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(1, 10**10))
def test_any_amount_is_told_from_the_next(yen):
    for reply in (f"{yen:,}円です", f"¥{yen}", f"{number2kanji(yen)}円です"):
        assert grade(reply, yen).score == 1
        assert grade(reply, yen + 1).score == 0
    assert grade(f"${yen / 100:,.2f}", yen / 100).score == 1


PIECES = [
    *"019十千万億〇円$¥,.- k角",
    "total ",
    "dollars",
    " and ",
    "cents",
    "one ",
    "hundred ",
    "送料",
    "usd",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gets_a_grade(reply):
    result = grade(reply, 10, reply[::-1])
    assert bool(result.note) == (result.score == 0)
