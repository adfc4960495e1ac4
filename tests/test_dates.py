from datetime import date

import pytest

from agent.messages.dates import Unit, periods_in

TUESDAY = date(2026, 12, 29)


def days(text, today=TUESDAY, lean="nearest"):
    found = periods_in(text, today, lean)
    return " ".join(str(p.first) if p.first == p.last else f"{p.first}..{p.last}" for p in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("下周五帮我请一天年假", "2027-01-08"),
        ("下週五請假", "2027-01-08"),
        ("周四前办签证用", "2026-12-31"),
        ("下个礼拜一到三", "2027-01-04..2027-01-06"),
        ("下周一到周三请三天", "2027-01-04..2027-01-06"),
        ("1月4号到6号", "2027-01-04..2027-01-06"),
        ("１月４－６日", "2027-01-04..2027-01-06"),
        ("十二月三十号至一月四号", "2026-12-30..2027-01-04"),
        ("1月8日（周五）", "2027-01-08"),
        ("下个月15号", "2027-01-15"),
        ("1/15请假", "2027-01-15"),
        ("明天下午和后天", "2026-12-30 2026-12-31"),
        ("明天到周五", "2026-12-30..2027-01-01"),
        ("明年年假有几天", "2027-01-01..2027-12-31"),
        ("去年3月", "2025-03-01..2025-03-31"),
        ("2025年的标准", "2025-01-01..2025-12-31"),
        ("二〇二五年三月", "2025-03-01..2025-03-31"),
        ("月底前", "2026-12-31"),
        ("book next Friday off", "2027-01-08"),
        ("by thurs pls", "2026-12-31"),
        ("last Friday", "2026-12-25"),
        ("Mon to Wed next week", "2027-01-04..2027-01-06"),
        ("next mon-wed", "2027-01-04..2027-01-06"),
        ("3–5 March", "2027-03-03..2027-03-05"),
        ("March 3-5, 2025", "2025-03-03..2025-03-05"),
        ("from 30 Dec to 4 Jan 2027", "2026-12-30..2027-01-04"),
        ("between the 4th and the 8th of January", "2027-01-04..2027-01-08"),
        ("Friday, Jan 8th", "2027-01-08"),
        ("2027-01-04 to 2027/1/6", "2027-01-04..2027-01-06"),
        ("15/1/2027", "2027-01-15"),
        ("last year", "2025-01-01..2025-12-31"),
        ("the 2025 policy", "2025-01-01..2025-12-31"),
        ("may I, in March 2025?", "2025-03-01..2025-03-31"),
        ("in May", "2027-05-01..2027-05-31"),
        ("next week", "2027-01-04..2027-01-10"),
        ("two years ago", "2024-01-01..2024-12-31"),
    ],
)
def test_a_date_is_read_as_it_was_meant(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "may I take 3 to 5 days?",
        "30 February",
        "3/4/2027",
        "is support 24/7?",
        "a limit of 2000 or $2025",
        "the last month of probation",
        "on Fridays",
        "试用期3个月，提前30日通知",
        "每周五天，一周三次",
        "目前年假有1.5天",
        "问一下周末加班",
        "入职一年后",
        "13月45号",
    ],
)
def test_what_is_not_one_date_is_left_out(text):
    assert days(text) == ""


def test_the_caller_says_which_way_an_open_date_leans():
    assert days("3 October", lean="future") == "2027-10-03"
    assert days("3 October") == "2026-10-03"
    assert days("Monday", lean="past") == "2026-12-28"


def test_a_period_knows_its_words_and_its_unit():
    text = "What was it in March 2025?"
    (period,) = periods_in(text, TUESDAY)
    assert (text[slice(*period.span)], period.unit) == ("March 2025", Unit.MONTH)
