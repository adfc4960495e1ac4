from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import holidays
import pytest
from django.urls import reverse

from agent.desk.workdays import Calendar
from hrassistant.directory.models import Region, Role
from tests.desk.conftest import SHANGHAI, shanghai
from tests.desk.helpers import only_case, thread_of

CHINA = Calendar(SHANGHAI, "CN")
NEW_YORK = Calendar(ZoneInfo("America/New_York"), "US")


def to_the_minute(moment):
    return moment.replace(second=0, microsecond=0)


@pytest.mark.parametrize(
    ("start", "hours", "end"),
    [
        (shanghai(3, 10, 10), 8, shanghai(3, 10, 18)),
        (shanghai(3, 13, 17), 2, shanghai(3, 16, 10)),
        (shanghai(3, 10, 18), 1, shanghai(3, 11, 10)),
        # National Day week, and the Saturday that is worked to make up for it.
        (shanghai(9, 30, 17), 2, shanghai(10, 8, 10)),
        (shanghai(10, 9, 17), 2, shanghai(10, 10, 10)),
    ],
)
def test_only_working_hours_count(start, hours, end):
    assert CHINA.add(start, timedelta(hours=hours)) == end
    assert CHINA.between(start, end) == timedelta(hours=hours)


def test_the_office_opens_at_nine_after_the_clocks_change():
    assert NEW_YORK.next_opening(datetime(2026, 3, 7, 12, tzinfo=UTC)) == datetime(2026, 3, 9, 13, tzinfo=UTC)


@pytest.mark.parametrize(("country", "is_worked"), [("US", False), ("US-ZZ", False), ("CN", True), ("APAC", True)])
def test_each_country_has_its_own_holidays(country, is_worked):
    assert Calendar(SHANGHAI, country).is_working_day(date(2026, 11, 26)) is is_worked


def test_a_region_takes_its_calendar_from_above_or_from_its_path(scoped):
    assert Calendar.of(Region.objects.get(path="cn/beijing")).country == "CN"
    Region.objects.filter(path="cn").update(holiday_country="hk")
    assert Calendar.of(Region.objects.get(path="cn/beijing")).country == "HK"


def test_a_friday_evening_case_is_chased_in_working_hours_and_once_a_day(mei, staff, make_case, clock, worker):
    clock.move_to(shanghai(3, 13, 19).timestamp())
    grace = staff("Grace", Role.PEOPLE_TEAM)
    case = make_case(mei.employee)
    worker.settle(within=5 * 24 * 3600)
    times = [datetime.fromtimestamp(float(each.ts), SHANGHAI) for each in grace.alerts if "overdue" in each.text]
    assert list(map(to_the_minute, times)) == [shanghai(3, 16, 17), shanghai(3, 17, 9), shanghai(3, 18, 9)]
    assert grace.queue(view="overdue") == [case]


def test_a_deadline_at_closing_time_is_chased_the_next_morning(grace, case, worker):
    worker.settle(within=24 * 3600)
    assert to_the_minute(datetime.fromtimestamp(float(grace.alerts[1].ts), SHANGHAI)) == shanghai(3, 11, 9)


def test_the_clock_pauses_while_the_employee_is_awaited(mei, grace, case, clock, worker):
    clock.move_to(shanghai(3, 10, 14).timestamp())
    grace.reply(case, "Which dates?")
    assert case.due_at is None
    worker.settle(within=10 * 24 * 3600)
    assert len(grace.alerts) == 1

    clock.move_to(shanghai(3, 23, 10).timestamp())
    mei.send("In June", thread_ts=thread_of(mei))
    # Four of the forty hours were used before the pause.
    assert abs(only_case().due_at - shanghai(3, 27, 10)) < timedelta(minutes=2)


def test_more_messages_from_the_employee_neither_move_the_deadline_nor_repeat_the_alert(mei, grace, case, worker):
    worker.advance(3600)
    mei.send("Any news?", thread_ts=thread_of(mei))
    assert only_case().due_at == case.due_at
    assert len(grace.alerts) == 1


def test_a_calendar_admits_to_a_year_that_was_announced_after_its_release(time_machine):
    time_machine.move_to(datetime(2026, 6, 1, tzinfo=UTC))
    assert (CHINA.knows_holidays, CHINA.unannounced_year) == (True, None)
    last = max(day.year for day in holidays.country_holidays("CN", years=range(2026, 2060)).weekend_workdays)
    time_machine.move_to(datetime(last, 12, 20, tzinfo=UTC))
    assert (CHINA.knows_holidays, CHINA.unannounced_year, NEW_YORK.knows_holidays) == (False, last + 1, True)


def test_the_case_page_says_when_the_years_dates_are_not_known(make_case, make_employee, staff_client, time_machine):
    time_machine.move_to(datetime(2060, 6, 1, tzinfo=UTC))
    case = make_case(make_employee("Lan", "cn/shanghai"))
    page = staff_client(Role.PEOPLE_TEAM).get(reverse("admin:desk_case_change", args=[case.pk])).text
    assert "lacks the official dates for 2060" in page and "Counted Monday to Friday" not in page
