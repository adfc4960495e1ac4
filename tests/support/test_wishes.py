"""Wanting something done brings a form, and nothing is submitted."""

import json
from datetime import UTC, datetime

import pytest

from agent.desk.models import Case
from agent.requests.models import Request, RequestType
from agent.slack.rendering.messages import buttons_in
from agent.support.dry_run import ask
from agent.support.models import Visibility
from hrassistant.directory.scope import tenant_scope
from tests.support.steps import will_step

FRIDAY = {"first_day": "2026-03-20", "last_day": "2026-03-20"}


@pytest.fixture(autouse=True)
def tuesday(clock, models):
    clock.move_to(datetime(2026, 3, 10, 2, tzinfo=UTC).timestamp())


def forms(message):
    """The name of each form that the message offers, with its values."""
    opening = [json.loads(each.value) for each in buttons_in(message.blocks) if each.action == "request.open"]
    return {RequestType.unscoped.get(pk=pk).name_en: values for pk, _, values in opening}


def add_type(tenant, english, chinese, phrasings, **more):
    with tenant_scope(tenant.pk):
        RequestType.objects.create(tenant=tenant, name_en=english, name_zh=chinese, phrasings=phrasings, **more)


def test_the_form_is_filled_in_from_the_message(mei, model):
    days = lambda first, last: {"first_day": f"2026-{first}", "last_day": f"2026-{last}"}  # noqa: E731
    expected = {
        "book next Friday off": {"Leave": FRIDAY},
        "下周五帮我请一天年假": {"Leave": {"leave_type": "annual", **FRIDAY}},
        "明天下午请半天病假": {"Leave": {"leave_type": "sick", "half_day": "afternoon", **days("03-11", "03-11")}},
        "帮我请明儿上午的病假": {"Leave": {"leave_type": "sick", "half_day": "morning", **days("03-11", "03-11")}},
        # Over a weekend and Tomb-Sweeping Day.
        "帮我请三天年假，4月2号开始": {"Leave": {"leave_type": "annual", **days("04-02", "04-07")}},
        "I want to take next week off": {"Leave": days("03-16", "03-20")},
        "我要开在职证明，周四前办签证用": {"Employment certificate": {"purpose": "visa", "needed_by": "2026-03-12"}},
        "I need proof of employment for my landlord": {"Employment certificate": {"purpose": "rental"}},
        "帮我开一份英文收入证明，贷款用，抬头写灯塔银行": {
            "Employment certificate": {
                "purpose": "loan",
                "language": "en",
                "addressee": "灯塔银行",
                "with_income": "yes",
            }
        },
        "I've moved, please update my address": {"Change of details": {"detail": "address"}},
        "please change my phone number to 555 0100": {
            "Change of details": {"detail": "phone", "new_value": "555 0100"}
        },
    }
    replies = {text: mei.ask(text) for text in expected}
    assert {text: forms(reply) for text, reply in replies.items()} == expected
    assert all(reply.text.startswith(("Nothing has been submitted", "目前还没有提交")) for reply in replies.values())
    assert not Request.unscoped.exists()
    assert not model.requests


@pytest.mark.parametrize("answer", ["yes", "ok", "submit it", "确认提交"])
def test_a_typed_yes_offers_the_same_button_again(mei, answer):
    mei.ask("book next Friday off")
    assert forms(mei.ask(answer)) == {"Leave": FRIDAY}
    assert not Request.unscoped.exists()


def test_a_correction_changes_the_form_and_a_new_subject_does_not(mei):
    mei.ask("下周五帮我请一天年假")
    monday = {"leave_type": "annual", "first_day": "2026-03-16", "last_day": "2026-03-16"}
    assert forms(mei.ask("改成下周一")) == {"Leave": monday}
    assert not forms(mei.ask("病假工资怎么算"))


def test_asking_how_gets_the_policy_with_the_form_beside_it(mei, guide):
    reply = mei.ask("How do I get an employment certificate?")
    assert (mei.turn.mode, mei.turn.outcome) == ("quotation", "answered")
    assert forms(reply) == {"Employment certificate": {}}


def test_two_wishes_bring_two_forms(mei):
    assert set(forms(mei.ask("Book next Friday off and update my address"))) == {"Leave", "Change of details"}


def test_a_type_that_staff_add_is_learnt_from_a_few_phrasings(mei, arjun, tenant):
    phrasings = "I need a parking space\nCan I have a spot in the garage\n我要申请停车位"
    add_type(tenant, "Parking permit", "停车证", phrasings, region=mei.employee.region)
    for text in ("please sort me out with parking at the office", "帮我办个车位"):
        assert set(forms(mei.ask(text))) == {"Parking permit"}
    assert not forms(mei.ask("is parking taxed as a benefit?"))
    assert not forms(mei.ask("I need a new laptop"))
    assert not forms(arjun.ask("I need a parking space"))


def test_a_link_takes_the_place_of_a_form_that_is_switched_off(mei, tenant):
    RequestType.unscoped.filter(kind="leave").update(is_active=False)
    add_type(
        tenant, "Time off", "休假", "I want to request leave\n我要请假", kind="link", link="https://hr.example/leave"
    )
    reply = mei.ask("book next Friday off")
    assert "Nothing has been submitted" in reply.text
    assert "https://hr.example/leave" in json.dumps(reply.blocks)


def test_a_report_that_also_wants_leave_keeps_its_care(mei):
    assert not forms(mei.ask("My manager keeps harassing me, I need tomorrow off"))
    assert mei.turn.visibility == Visibility.HIDDEN


def test_without_the_local_model_wording_decides_and_the_offers_stand(mei, models_down):
    assert forms(mei.ask("please book next Friday off for me")) == {"Leave": FRIDAY}
    assert {"form", "crisis_contacts"} <= set(mei.turn.offers)


def test_the_model_can_only_propose_a_listed_form(mei, leave, model):
    will_step(model, "propose_form", "annual leave next Friday", form="f9")
    will_step(model, "propose_form", "annual leave next Friday", form="f2")
    reply = mei.ask("The beach is calling")
    assert "[f2] Leave / 请假" in model.prompts[0]
    assert forms(reply) == {"Leave": {"leave_type": "annual", **FRIDAY}}
    assert reply.text.startswith("Nothing has been submitted yet.")


def test_a_dry_run_names_the_form(tenant):
    result = ask("yes", tenant, "cn/shanghai", earlier=["I need an employment certificate"])
    assert result["offers"] == ["form"]
    assert "Employment certificate" in result["text"]


def test_a_form_that_the_model_proposes_does_not_end_a_message_that_asks_more(mei, guide, model):
    will_step(model, "propose_form", "annual leave next Friday", form="f2")
    will_step(model, "answer", "Open the HR portal [p1].", words=["open the HR portal"])
    reply = mei.ask("Isn't the beach calling? Which portal has the Certificates page?")
    assert "Leave" in forms(reply)
    assert "Open the HR portal" in reply.text


def test_asking_after_a_request_lists_it_with_the_cases(mei):
    mei.ask("talk to a person")
    mei.ask("please change my phone number to 555 0100")
    mei.press("Fill in: Change of details")
    mei.submit()
    numbers = [case.number for case in Case.unscoped.all()]
    assert len(numbers) == 2
    for question in ("has my request been approved?", "What is the status of my case?"):
        text = mei.ask(question).text
        assert all(text.lower().count(f"case {number}") == 1 for number in numbers), text
