import csv
import io
import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent.console.insights.models import Inputs, Report
from agent.desk.models import Case, Label
from agent.requests.models import Request
from agent.slack.cutover.stages import set_stage
from agent.support.models import Turn
from hrassistant.directory.models import AuditEntry, Role
from hrassistant.directory.preferences.models import SettingsVersion
from tests.console.insights.conftest import HIDDEN, PAGE, View, on
from tests.forms import Page, words

OTHER = "Other, or too few to name"
SICK = "Do I need a note for sick leave?"


def submit(company, people, name="Leave"):
    for case in company.open_cases(people, topic="request"):
        names = {"name_en": name, "name_zh": "请假", "submitted_at": case.opened_at}
        Request.objects.create(
            tenant=company.tenant, case=case, key=uuid.uuid4(), filled=[], goes_to_hr_system=False, **names
        )


def test_a_month_shows_each_figure_for_the_tenant_and_for_a_region(company):
    shanghai, us = company.hire(20), company.hire(12, "us")
    company.hire(3, is_active=False), company.hire(2, hire_date="2027-07-01")
    leave, desks = company.passage("年假制度", "年假天数"), company.passage("Desk booking")
    company.ask(shanghai[:5], source=leave, feedback="helpful")
    company.ask(shanghai[5:10], source=leave, feedback="not_helpful")
    company.ask(shanghai[10:15], source=desks)
    company.ask(us[:6], "How much PTO do I get?", outcome="no_answer")
    company.ask(shanghai[:7], at=on(5, 11))
    company.ask(shanghai, "Thanks", mode="fixed")
    payroll = Label.objects.create(tenant=company.tenant, name="Payroll")
    company.open_cases(shanghai[:5], hours=2, rating=3, category=payroll)
    company.open_cases(us[:5], hours=5, rating=2)
    submit(company, shanghai[:6])

    june = company.look()
    assert "21 of 32 who could · 66%" in words(june.soup.find(id="people"))
    assert [june.figure(name) for name in ("questions", "helped", "case-count")] == ["21", "5", "10"]
    assert june.table("subjects") == {"Annual leave": ["16", "7"], "Desk booking": ["5", HIDDEN]}
    assert june.table("documents") == {"年假制度": "10", "Desk booking": "5"}
    assert june.table("disliked") == {"年假制度": "5"}
    assert june.table("cases") == {
        "Payroll": ["5", "2", "3", "5"],
        "General": ["5", "5", "2", "5"],
        "All cases": ["10", "3.5", "2.5", "10"],
    }
    assert june.table("requests") == {"Leave": "6"}
    views = [("2027-06", "cn"), ("2027-06", "us"), ("2027-Q2", ""), ("2027-W23", ""), ("2027-W24", "")]
    assert [company.look(*view, recount=False).figure("questions") for view in views] == ["15", "6", "28", "21", HIDDEN]
    assert "June 2027" in View(company.client, PAGE).text.partition("All regions")[0]


def test_people_are_counted_and_not_their_questions(company):
    people = company.hire(30)
    company.ask(people[:4] * 10, feedback="helpful", input_tokens=1000)
    few = company.look()
    assert {few.figure(name) for name in ("people", "questions", "helped")} == {HIDDEN}
    assert few.table("subjects") == {} and "40,000" not in few.text
    assert not Report.objects.filter(figures__has_key="questions").exists()
    company.ask(people[4:5], feedback="helpful")
    assert company.look().figure("questions") == "41"


def test_a_small_region_or_week_cannot_be_found_by_subtraction(company):
    shanghai, beijing = company.hire(20), company.hire(10, "cn/beijing")
    company.ask(shanghai[:10])
    before = [company.look(*view).text for view in [("2027-06", ""), ("2027-06", "cn"), ("2027-Q2", "")]]
    company.ask(beijing[:2], SICK)
    company.ask(shanghai[:1], SICK, at=on(6, 15))
    after = [company.look(*view).text for view in [("2027-06", ""), ("2027-06", "cn"), ("2027-Q2", "")]]
    assert [each.partition("Last counted")[0] for each in after] == [
        each.partition("Last counted")[0] for each in before
    ]


def test_a_small_row_cannot_be_found_by_subtracting_the_others_from_their_total(company):
    people = company.hire(30)
    company.ask(people[:10], feedback="helpful")
    company.ask(people[10:12], SICK)
    june = company.look()
    assert (june.table("subjects"), june.figure("helped")) == ({OTHER: ["12"]}, HIDDEN)
    company.ask(people[12:15], "Is there a gym?")
    june = company.look()
    assert (june.table("subjects"), june.figure("helped")) == ({"Annual leave": ["10", HIDDEN], OTHER: ["5"]}, "10")


def test_the_few_who_did_not_use_it_are_hidden_too(company):
    company.ask(company.hire(6))
    company.hire(2)
    assert company.look().figure("people") == HIDDEN
    company.ask(company.hire(4))
    june = company.look()
    assert "Nearly all of 12 who could" in june.text and "%" not in words(june.soup.find(id="people"))
    assert '"People who used it","Nearly all"' in june.follow("Export as CSV").response.text


def test_a_pilot_is_measured_against_those_who_are_live(company):
    pilot = company.hire(12, groups=["pilot"])
    company.hire(20), company.hire(8, "us")
    set_stage(company.tenant, "legacy", actor=None)
    set_stage(company.tenant, "shadow", actor=None, region="us")
    set_stage(company.tenant, "live", actor=None, group="pilot")
    company.ask(pilot[:6])
    assert "6 of 12 who could · 50%" in company.look().text


def test_asking_for_a_balance_is_use_and_a_greeting_is_not(company):
    people = company.hire(20)
    company.ask(people[:6], "我还有几天年假", mode="fixed")
    company.ask(people[6:12], "Hello", mode="fixed")
    company.ask(people[12:], "Here is my payslip", mode="fixed", case_id=company.open_cases(people[:1])[0].pk)
    june = company.look()
    assert (june.figure("people"), june.figure("questions")) == ("6", "6")
    assert june.table("subjects") == {"Annual leave": ["6", HIDDEN]}


def test_small_weeks_and_regions_count_together_once_their_month_is_over(company, clock):
    shanghai, us = company.hire(3), company.hire(3, "us")
    company.ask(shanghai, at=on(7, 1))
    company.ask(us, at=on(7, 6, hour=9))
    assert company.look("2027-07").figure("questions") == HIDDEN
    clock.move_to(on(8, 1).timestamp())
    company.client.force_login(company.client.user)
    assert [company.look("2027-07", region).figure("questions") for region in ("", "us")] == ["6", HIDDEN]


def test_a_count_says_when_it_lacks_many_people(company):
    regions = [company.hire(5), company.hire(3, "us"), company.hire(3, "cn/beijing")]
    company.open_cases([who for people in regions for who in people])
    week = company.look("2027-W23")
    assert (week.figure("case-count"), company.look().figure("case-count")) == ("5+", "11")
    assert '"All cases","Cases","5","at least"' in week.follow("Export as CSV").response.text


def test_a_week_that_is_still_running_is_in_no_figure(company):
    people = company.hire(10)
    company.ask(people[:5], at=on(7, 4, hour=23))
    company.ask(people, at=on(7, 5, hour=0))
    july = company.look("2027-07")
    assert july.figure("questions") == "5" and "This period is not over" in july.text


def test_confidential_matters_change_nothing(company, staff_client):
    people, leave = company.hire(30), company.passage("Leave")
    company.ask(people[:10], source=leave, input_tokens=10)
    company.open_cases(people[:5], hours=1, rating=3)
    before = company.look().follow("Export as CSV").response.content

    private = company.open_cases(people[10:20], hours=9, rating=1, is_confidential=True, topic="harassment")
    company.open_cases(people[10:20], hours=9, is_urgent=True)
    submit(company, people[20:])
    for case in [*company.open_cases(people[10:20]), *Case.objects.filter(topic="request")]:
        case.excluded.add(staff_client().user)
    unshared = [{"visibility": "hidden"}, {"visibility": "confidential"}, {"is_unchecked": True}]
    for fields in [*unshared, {"case_id": private[0].pk}]:
        company.ask(people[10:20], source=leave, feedback="helpful", input_tokens=10, **fields)
    assert company.look().follow("Export as CSV").response.content == before

    Case.objects.update(is_confidential=True)
    assert company.look().figure("case-count") == HIDDEN


def test_the_estimates_show_their_formulas_with_what_staff_set_and_silence_saves_nothing(company):
    people = company.hire(30)
    company.ask(people[:6], feedback="helpful", input_tokens=100_000, output_tokens=10_000)
    company.ask(people[6:20])
    company.ask(people[20:25], feedback="helpful", case_id=company.open_cases(people[:1])[0].pk)
    submit(company, people[:5])
    unset = company.look()
    assert "no estimate until the People Team sets the minutes" in unset.text and "Input tokens 600,000" in unset.text

    typed = {"minutes_per_answer": 10, "minutes_per_request": 18, "input_price": "2.5", "currency": "USD"}
    form = unset.follow("Inputs and weekly summary")
    assert "add another" not in form.text
    assert "The formula needs this too" in form.press("Save", typed).text
    assert "greater than or equal to 0" in form.press("Save", typed, output_price="-1").text
    june = form.press("Save", typed, output_price="10")
    assert "2.5 (6 helpful answers × 10 min + 5 requests × 18 min) ÷ 60" in june.text
    assert "2.10 USD (600,000 input tokens × 2.5 + 60,000 output tokens × 10) ÷ 1,000,000" in june.text
    assert "3.5 (6 helpful" in june.follow("Inputs and weekly summary").press("Save", minutes_per_answer=20).text
    assert "has its inputs already" in form.press("Save", typed, output_price="11").text
    assert AuditEntry.objects.filter(action="insights.inputs_saved").count() == 2


def test_a_price_is_shown_with_every_digit(company):
    company.ask(company.hire(5), output_tokens=200_000)
    form = company.look().follow("Inputs and weekly summary")
    june = form.press("Save", input_price="1000", output_price="14250.75", currency="KRW")
    assert "14,250.75 KRW (0 input tokens × 1000 + 1,000,000 output tokens × 14250.75)" in june.text


def test_an_export_is_named_for_its_tenant_region_and_period(company):
    response = company.look("2027-Q2", "cn/beijing").follow("Export as CSV").response
    assert f"insights-{company.tenant.slug}-cn-beijing-2027-Q2.csv" in response["Content-Disposition"]


def test_the_export_has_every_row_and_no_name_or_formula(company):
    people = company.hire(5)
    for number in range(12):
        company.ask(people, "Person1 asks", source=company.passage(f"=HYPERLINK({number})<b>"))
    june = company.look()
    assert len(june.table("documents")) == 10 and not june.soup.select("#documents b")
    text = june.follow("Export as CSV").response.content.decode("utf-8-sig")
    lines = list(csv.reader(io.StringIO(text)))
    assert ["2027-06-01", "2027-06-30", "All regions", "Overview", "", "Questions", "60", ""] in lines
    assert sum(line[3] == "Documents most used" and line[4].startswith("'=HYPERLINK") for line in lines) == 12
    assert "Person" not in text and not [cell for line in lines for cell in line if cell.startswith("=")]
    assert AuditEntry.objects.get(action="insights.exported").details == {"period": "2027-06", "region": ""}


def test_figures_go_with_their_records(company, clock):
    people = company.hire(5)
    company.ask(people), company.ask(people, at=on(3, 9)), company.ask(people, at=on(6, 29))
    assert [company.look(month).figure("questions") for month in ("2027-06", "2027-03")] == ["10", "5"]
    Turn.objects.filter(employee=people[0], created_at__lt=on(6, 20)).delete()
    assert company.look().figure("questions") == "5"
    clock.move_to(on(7, 7, hour=13).timestamp())
    company.client.force_login(company.client.user)
    assert company.look("2027-03").figure("questions") == HIDDEN

    SettingsVersion.objects.create(tenant=company.tenant, number=1, values={"conversation_days": 20})
    assert company.look("2027-W26").figure("questions") == "5"
    assert not Report.objects.filter(first_day__lt="2027-06-18").exists()
    assert Page(company.client, f"{PAGE}?period=2027-06").status == 404
    SettingsVersion.objects.create(tenant=company.tenant, number=2, values={"conversation_days": 1})
    assert "not kept long enough" in Page(company.client, PAGE).text


@pytest.mark.parametrize("address", [PAGE, f"{PAGE}export/"])
def test_a_choice_that_is_not_offered_is_refused_by_name(company, other_tenant, address):
    for query, cause in [
        ("tenant=other", "You have no tenant named “other”"),
        ("period=2027-W27", "“2027-W27” is not a period"),
        ("region=%00<mars>", "no region “<mars>”"),
    ]:
        page = Page(company.client, f"{address}?{query}")
        assert page.status == 404 and cause in page.text


def test_readers_see_their_own_tenant_and_only_the_people_team_sets_the_inputs(company, staff_client, other_tenant):
    company.ask(company.hire(5))
    company.look()
    auditor = View(staff_client(Role.AUDITOR), PAGE)
    assert auditor.figure("questions") == "5" and "Inputs and weekly summary" not in auditor.text
    assert View(staff_client(Role.PEOPLE_TEAM, tenant=other_tenant), PAGE).figure("questions") == HIDDEN
    assert Page(staff_client(Role.INVESTIGATOR), PAGE).status == 403
    assert not Inputs.objects.exists()


def test_the_page_reads_no_turn(company):
    company.ask(company.hire(5))
    company.look()
    with CaptureQueriesContext(connection) as queries:
        assert View(company.client, PAGE).figure("questions") == "5"
    assert not [each for each in queries if "support_turn" in each["sql"]]
