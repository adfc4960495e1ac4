"""The employee's own facts, from code alone and through the model's tools."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from agent.console.learning.gaps import teaching_turns
from agent.desk.models import CompanyHoliday
from agent.support.dry_run import ask
from hrassistant.directory.models import Employee, LeaveBalance, Region
from hrassistant.directory.scope import tenant_scope
from tests.support.steps import will_step

BY_SERVICE = """# Annual leave

## Days each year

Paid annual leave each year depends on your length of service.

| Length of service | Days each year |
|---|---|
| Under 3 years | 12 days |
| 3 to 7 years | 15 days |
| 8 years or more | 20 days |
"""
ENTITLEMENT = "How many days of annual leave do I get this year?"


@pytest.fixture(autouse=True)
def wednesday(clock, models):
    clock.move_to(datetime(2026, 9, 16, 2, tzinfo=UTC).timestamp())


@pytest.fixture
def mei(wednesday, mei, make_employee):
    boss = make_employee("Priya Nair")
    facts = {"hire_date": date(2022, 6, 1), "title": "Engineer", "department": "Arms", "employee_number": "E-17"}
    Employee.unscoped.filter(pk=mei.employee.pk).update(manager=boss, **facts)
    Region.unscoped.filter(path="cn").update(hr_contact="Grace Xu, grace@acme.example")
    with tenant_scope(boss.tenant_id):
        for who, kind, days in [(mei.employee, "Annual", "7.5"), (mei.employee, "病假", "4"), (boss, "Annual", "19")]:
            who.balances.create(tenant_id=who.tenant_id, kind=kind, days=Decimal(days), as_of=date(2026, 9, 10))
    return mei


def test_a_balance_is_given_with_its_date_for_the_kind_asked_or_for_all(mei, model):
    both = mei.ask("How many days do I have left?").text
    assert "Annual leave: 7.5 days left, as of 10 September." in both
    assert "Sick leave: 4 days left" in both
    one = mei.ask("我还剩几天年假").text
    assert "年假：剩余 7.5 天（截至9月10日）" in one
    assert "病假" not in one
    assert "病假：剩余 4 天" in mei.ask("那病假呢？").text
    assert not model.requests


def test_a_stale_balance_says_so(mei):
    LeaveBalance.unscoped.update(as_of=date(2026, 6, 30))
    assert "78 days ago, so it may be out of date" in mei.ask("what's my PTO balance").text


@pytest.mark.parametrize("question", ["我的调休还有多少小时", "How much is left in my learning budget?"])
def test_another_balance_never_stands_in_for_a_missing_one(mei, question):
    text = mei.ask(question).text
    assert "7.5" not in text
    assert "can't see your own" in text or "我看不到" in text


def test_each_fact_on_record_is_told(mei):
    for question, fact in {
        "who's my manager?": "Your manager is Priya Nair.",
        "who is my HR contact?": "Grace Xu, grace@acme.example",
        "我入职多久了": "司龄为 4 年 3 个月",
        "what's my job title": "Engineer",
        "我在哪个部门": "Arms",
        "我的工号是多少？": "E-17",
    }.items():
        assert fact in mei.ask(question).text


@pytest.mark.parametrize(
    ("question", "facts"),
    [
        ("what's my employee ID and job title", ["E-17", "Engineer"]),
        ("who is my manager and HR contact?", ["Priya Nair", "Grace Xu"]),
        ("我的工号和部门是什么", ["E-17", "Arms"]),
        ("我的年假和病假还剩几天", ["7.5 天", "4 天"]),
    ],
)
def test_facts_asked_for_in_one_breath_are_all_told(mei, question, facts):
    text = mei.ask(question).text
    assert all(fact in text for fact in facts), text


def test_a_manager_who_has_left_is_not_named(mei):
    Employee.unscoped.filter(name="Priya Nair").update(is_active=False)
    assert mei.ask("who is my manager?").text.startswith("I have no manager on record for you.")


@pytest.mark.parametrize(
    "question", ["How many vacation days does Priya have left?", "我领导还剩几天年假", "when did Priya Nair join?"]
)
def test_a_colleagues_facts_are_refused(mei, question):
    text = mei.ask(question).text
    assert mei.turn.outcome == "refused"
    assert not any(figure in text for figure in ("7.5", "19", "2022"))


def test_a_policy_question_beside_a_fact_is_answered_too(mei, guide):
    text = mei.ask("How many vacation days do I have left? And how do I request an employment certificate?").text
    assert "7.5 days left" in text
    assert "open the HR portal" in text


def test_a_disputed_fact_offers_a_person_and_teaches_curators_nothing(mei):
    mei.ask("leave balance")
    assert "check it?" in mei.ask("that's wrong").text
    with tenant_scope(mei.employee.tenant_id):
        assert not teaching_turns().exists()


def test_the_next_holidays_come_with_their_make_up_days_and_the_companys_own(mei, tenant):
    with tenant_scope(tenant.pk):
        CompanyHoliday.objects.create(tenant=tenant, name="Founding day", name_zh="司庆", first_day=date(2026, 11, 11))
    text = mei.ask("next public holiday").text
    assert "National Day: Thursday 1 October to Wednesday 7 October, 7 days off." in text
    assert "Saturday 10 October" in text
    assert "Founding day: Wednesday 11 November" in text
    named = mei.ask("国庆怎么放假").text
    assert "国庆节：10月1日（周四）至10月7日（周三）" in named
    assert "中秋" not in named
    assert "9月20日（周日）是工作日" in mei.ask("这周日要上班吗").text


def test_a_year_that_is_not_yet_arranged_says_so(mei):
    assert "official arrangement for 2039" in mei.ask("what are the public holidays in October 2039?").text


def test_a_dry_run_has_the_regions_facts_and_nobodys_own(mei, tenant):
    assert "Grace Xu" in ask("who is my HR contact?", tenant, "cn/shanghai")["text"]
    assert "Mid-Autumn" in ask("next public holiday", tenant, "cn/shanghai")["text"]
    assert "can't see your own" in ask("How many days do I have left?", tenant, "cn/shanghai")["text"]


def test_a_quotation_that_turns_on_service_has_it_beside(mei, publish):
    publish(BY_SERVICE, source="annual.md")
    text = mei.ask(ENTITLEMENT).text
    assert "15 days" in text
    assert "length of service here is 4 years and 3 months" in text


def test_the_model_picks_the_row_by_the_service_that_it_is_given(mei, publish, model):
    publish(BY_SERVICE, source="annual.md")
    will_step(model, "answer", "With 4 years of service you get 15 days [p1].", words=["3 to 7 years | 15 days"])
    assert mei.ask(ENTITLEMENT).text.startswith("With 4 years of service you get 15 days")
    assert "[t1] You joined on 1 June 2022" in model.prompts[0]


@pytest.mark.parametrize("claim", ["UNSENT: you get 4 days [p1].", "UNSENT: your annual leave has been approved [t1]."])
def test_length_of_service_is_evidence_for_nothing_else(mei, publish, model, claim):
    publish(BY_SERVICE, source="annual.md")
    will_step(model, "answer", claim, words=["3 to 7 years | 15 days"], times=2)
    assert "UNSENT" not in mei.ask(ENTITLEMENT).text


def test_a_sum_over_the_askers_facts_comes_from_a_tool(mei, publish, model):
    publish(BY_SERVICE, source="annual.md")
    will_step(model, "my_facts")
    will_step(model, "calculate", "15 - 7.5 + 1.25")
    will_step(model, "calculate", "20 - 7.5")
    will_step(model, "answer", "The difference is 12.5 days.", words=["20 - 7.5 = 12.5"])
    text = mei.ask(ENTITLEMENT).text
    assert "Calculated: 20 - 7.5 = 12.5" in text
    assert mei.turn.faults == ["rejected:unsupported_figure"]
    assert "19 days" not in model.prompts[-1]


def test_working_days_are_counted_by_a_tool(mei, leave, model):
    will_step(model, "dates", "28 September to 11 October")
    will_step(model, "dates", "30 September", days=2)
    mei.ask("Does annual leave count weekends?")
    assert "14 calendar days, 6 working days" in model.prompts[1]
    assert "2 working days after it is Friday 9 October 2026" in model.prompts[2]
