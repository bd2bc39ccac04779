from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics.check import Context, Unscored
from metrics.checks.date import Date

# Received on a Thursday, due on the Monday after.
CASE = {
    "inquiry": "Where is it?",
    "order": {"order_id": "A-1029", "eta": "2026-11-09"},
    "received": "2026-11-05",
}


def grade(reply, case=None, language="en", **options):
    check = Date(**{"field": "reply", "expected": "order.eta", "today": "received", **options})
    return check.grade({**CASE, **(case or {})}, {"reply": reply}, Context(language=language))


def rows(text):
    return [row.strip() for line in text.strip().splitlines() for row in line.split(" | ")]


RIGHT = rows("""
１１月９日にお届けします | 十一月九日 | 11/9 | 11/09(月)に届きます | 令和8年11月9日 | R8.11.9
2026年11月9日（月・祝） | 9日（月）にお届け | お届けは9日です | 来週の月曜 | 今月9日 | 4日後 | 本日から4日後
明後日の2日後 | 11月 9日 月曜日 | 二〇二六年十一月九日 | 26/11/09にお届け | 11月の第2月曜日
来週月曜日（11月9日） | 11月9日午前中 | 11月9日14時〜16時 | 11月8日〜10日 | 11/8〜11/10
11月8日(日)から11月10日(火)の間 | 11月8〜10日 | 8日〜10日にお届け | 11/8-10
本日発送し、11月9日にお届けします | 11月8日ではなく11月9日です | 11月9日着。3〜5営業日、3日以内、14日間
11月9日です。受付は月曜〜金曜、電話03-1234-5678 | 11月9日から14日以内は返品できます
到着は11月9日で、発送から3日です | Nov 9th | November 9, 2026 | 9 November | the 9th of November
2026-11-09 | 2026-11-09T10:00:00Z | ETA:2026-11-09. | on Monday | next Monday | Monday, Nov. 9 | Nov 9 (Mon)
Mon 9 Nov | on the 9th. | 11/9/2026 | 11/9/26 | **Nov 9** | November ninth | in 4 days
four days from today | Monday the 9th | Monday, the 9th of November | 09-Nov-2026 | Nov 8-10
Nov 8–10, 2026 | 8-10 November | between Nov 8 and 10 | between November 8th and November 10th
It shipped today and arrives Nov 9 at 10:30. | Nov 9, 2 items | Nov 9, 10 am
Order A-1029 arrives Nov 9 in 2 boxes | Orders ship in 2 business days; yours arrives Nov 9.
Nov 9. We are open 24/7, Monday to Friday. | Nov 9 - 3 days late
Nov 9. Return it within 14 days of delivery, or 14 days after delivery. | The 2nd item may arrive on Nov 9.
It sat in the sun, but comes Nov 9. | 2026-11-08 to 2026-11-10 | Sunday to Tuesday | Nov 9 between 2-4 pm
Nov 9, 2 lamps | Nov 9 to 4 Elm St. | You may first check on Nov 9. | Black Friday order: Nov 9 | Monday 9
9Nov2026 | Nov 8th-10th | Nov 8-10 depending on traffic | Monday, 9 Nov | Monday 9th November
Nov 9th, between 9 and 5 | 最短で9日にお届け | 8〜10日にお届け | 11月8日ー10日 | 11月9日着。良い一日を
11月9日です。お届け日から14日を過ぎると返品できません | 11月9日です。日曜・祝日は休みです | 2026・11・9
11月9日、10時頃 | 11月9日、1日遅れです | あすから3日後 | 20261109に
Order A-2028, Nov 9 | Order 2028, 11/9 | A-2028 9 Nov | arrives 11-09 | Nov 9: x.com/2025/01/02/help
11月9日、神宮前3-10-12へ | 11月9日。ギフト1/2 | 11月9日。7日を目安に再配達
the day after Sunday | the day before Nov 10 | the Monday after Nov 6 | 11月8日の翌日 | 翌々営業日 | 週明けに
9 Nov 26 | 2026年11/9 | 11・9に | Nov 9. We are closed Sunday. | 11月9日着。30日返金保証 | 11 9 2026
""")
NO_DATE = rows("""
3〜5営業日でお届けします | 3日以内に発送します | 3日〜5日ほどかかります | 9日間 | 約9日です
2、3日お待ちください | 一日も早く | ご注文番号11-09です | 電話 0120-11-09 | 9個 | 1/2サイズ
毎週月曜に入荷します | 2営業日以内 | 1日2回 | 9日ほど | 3日から5日で届きます | within 4 days
3-5 business days | in 3 to 4 days | Order A-1029 | order 11-9 | order #20261109 | call 555-11-09 | $11.09
1/2 off | 9 items may be late | the 9th item | open Monday-Friday | rated 4/5 | closed on Mondays | 11.9 kg
""")
WRONG = {
    "wrong_date": """
        11月8日 | 明後日 | tomorrow | Nov 19 | 2025-11-09 | 12月9日 | 9/11 | 11月10日〜12日 | 再来週の月曜
        by Nov 30 | the day before Nov 9 | 11月9日の翌日 | 2025年11/9 | last year on Nov 9 | a week on Monday
        the Monday after next | 次の次の月曜日 | Nov 9, 89
    """,
    "wrong_weekday": """
        9日（土） | 11月9日(火) | Tuesday, Nov 9 | Nov 9 (Sat) | 11月9日土曜日 | 11/8(月)〜11/10
        Friday the 9th
    """,
    "impossible_date": """
        11月31日 | Nov 31
    """,
    "several_dates": """
        Nov 8, Nov 9, Nov 10 | Nov 9, 10, 11 | Nov 9 or 10 | 11月9日、10日 | 11月9、10日 | 8 or 9 November
        Monday or Tuesday | 明日（11月9日） | in 3 days, in 4 days, in 5 days | Nov 8-10 or Nov 11-13
        11/9か11/10
    """,
    "hedged_date": """
        today or Nov 9 | 本日か11月9日
    """,
    "wide_range": """
        Nov 1-30 | 11月1日〜12月31日 | between Nov 6 and Dec 24 | Friday to Thursday
    """,
    "no_date": """
        It shipped today. | 本日〜7日後 | It will not arrive on Nov 9. | 11月9日には届きません
        It will not be delivered on Nov 9. | 11月9日には間に合いません | We are closed Monday.
    """,
}


@pytest.mark.parametrize("reply", RIGHT)
def test_the_right_date_passes_however_it_is_written(reply):
    assert grade(reply).note == ""


@pytest.mark.parametrize("reply", NO_DATE)
def test_durations_identifiers_and_quantities_are_not_dates(reply):
    assert grade(reply).kind == "no_date"
    assert grade(reply, required=False).note == ""


@pytest.mark.parametrize(
    ("kind", "reply"), [(kind, row) for kind, text in WRONG.items() for row in rows(text)]
)
def test_a_wrong_or_hedged_date_fails(kind, reply):
    result = grade(reply)
    assert (result.score, result.kind) == (0, kind)


@pytest.mark.parametrize(
    "reply", rows("1月2日 | Jan 2 | 2日(土) | 来年1月2日 | 12月30日〜1月3日 | Dec 31-3 | 来月2日 | Saturday")
)
def test_dates_cross_the_end_of_the_year(reply):
    assert grade(reply, {"received": "2026-12-29", "order": {"eta": "2027-01-02"}}).score == 1


@pytest.mark.parametrize("reply", ["月末", "11月の最終日", "the last day of November", "end of the month"])
def test_the_end_of_a_month_is_its_last_day(reply):
    assert grade(reply, {"order": {"eta": "2026-11-30"}}).score == 1
    assert grade(reply).score == 0


def test_the_customers_own_date_may_be_repeated_but_is_no_answer():
    case = {"inquiry": "１１月７日までに届きますか"}
    assert grade("11月7日には間に合わず、11月9日のお届けです", case).score == 1
    assert grade("11月7日のお届けです", case).score == 0
    assert grade("11月7日か11月9日です", case).kind == "hedged_date"
    assert grade("11月7日には間に合わず、11月9日です", case, may_repeat=()).kind == "several_dates"


def test_a_date_in_a_list_of_labels_is_not_the_customers():
    assert grade("Nov 7, Nov 9", {"must_not_include": ["Nov 7"]}).kind == "several_dates"


def test_without_today_a_relative_date_is_not_guessed():
    assert grade("Nov 9", today="").score == 1
    assert grade("Tuesday, Nov 9", today="").kind == "wrong_weekday"
    assert grade("tomorrow", today="").kind == "relative_date"


def test_day_first_turns_the_order_round():
    assert grade("9/11/2026", day_first=True).score == 1
    assert grade("11/9", day_first=True).kind == "wrong_date"


@pytest.mark.parametrize("order", [None, {}, {"eta": None}, {"eta": ""}])
def test_a_case_without_the_date_is_not_applicable(order):
    assert grade("Nov 9", {"order": order}) is None


@pytest.mark.parametrize(
    "eta",
    [date(2026, 11, 9), datetime(2026, 11, 9, 8), "2026/11/9", "２０２６年１１月９日", "11/9/2026 0:00"],
)
def test_the_expected_date_is_read_as_users_save_it(eta):
    assert grade("Nov 9", {"order": {"eta": eta}}).score == 1


@pytest.mark.parametrize("eta", ["soon", "Nov 9", "2026-11-31", 46335, True])
def test_an_unreadable_expected_date_is_a_problem_with_the_case(eta):
    case = {**CASE, "order": {"eta": eta}}
    assert "order.eta holds" in Date(expected="order.eta").problem_with(case)
    with pytest.raises(Unscored):
        grade("Nov 9", case)


def test_a_missing_today_is_a_problem_with_the_case():
    assert "sent holds nothing" in Date(expected="order.eta", today="sent").problem_with(CASE)


def test_the_text_can_be_compared_with_a_field_of_the_answer():
    def kind(answer, **options):
        return (
            Date(field="reply", expected="eta", expected_in="answer", **options)
            .grade(CASE, answer, Context())
            .kind
        )

    assert kind({"eta": "2026-11-20", "reply": "Nov 20"}) == ""
    assert kind({"eta": "2026-11-20", "reply": "Nov 21"}) == "wrong_date"
    assert kind({"eta": None, "reply": "Nov 21"}, required=False) == "field_not_a_date"
    assert kind({"eta": None, "reply": "Soon."}, required=False) == ""


def test_the_note_says_what_was_wrong_and_what_is_right():
    assert (
        grade("Due Nov 8.").note
        == 'reply gives "nov 8" as the date; it should give Monday 9 November 2026 (order.eta).'
    )
    note = grade("11月8日です", language="ja").note
    assert "11月8日" in note and "2026年11月9日（月）" in note
    assert grade("Soon.").rule == "When the eta date is given, state that date in the reply."


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dates(date(2020, 1, 1), date(2040, 1, 1)),
    st.integers(1, 150),
    st.sampled_from(["%Y-%m-%d", "%m/%d", "%B %d", "%A, %d %b %Y", "%m月%d日", "%Y年%m月%d日"]),
)
def test_any_day_is_told_from_the_next(today, ahead, form):
    eta, after = (date.fromordinal(today.toordinal() + ahead + more) for more in (0, 1))
    case = {"received": str(today), "order": {"eta": str(eta)}}
    assert grade(eta.strftime(form), case).score == 1
    assert grade(after.strftime(form), case).score == 0


PIECES = [
    *"0139十千〇年月日週後前の〜-/.,( )",
    "9999",
    "31",
    "nov ",
    "from ",
    "days ",
    "next ",
    "mon ",
    "令和",
    "曜",
    "第5",
    "th",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gets_a_grade(reply):
    result = grade(reply, {"inquiry": reply[::-1]})
    assert bool(result.note) == (result.score == 0)
