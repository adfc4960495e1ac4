"""Drafts and translations, against a stand-in for the chat model."""

import json

import pytest
from playwright.sync_api import expect

from agent.desk.models import Case, CaseMessage
from agent.support.models import Turn
from hrassistant.directory.models import Role
from tests.desk.helpers import case_page, thread_of
from tests.forms import Page

QUESTION = "How many days of sabbatical can I take?"
POLICY = "# Sabbatical\n\n## Length\n\n{who} can take a sabbatical of **{days} days**."
DRAFT = "Draft from the policies"


@pytest.fixture
def policies(publish):
    publish(POLICY.format(who="Shanghai staff", days=30), region="cn/shanghai", source="shanghai.md")
    publish(POLICY.format(who="US staff", days=45), region="us", source="us.md")
    publish(POLICY.format(who="Directors", days=90), groups=["directors"], source="directors.md")


def assist(staff, case, **fields):
    return staff.client.post(f"/admin/desk/case/{case.pk}/assist/", fields).json()


def will_translate(model, text):
    model.will_say(json.dumps({"translation": text}))


def test_a_draft_cites_what_the_employee_may_see_and_sends_nothing(grace, mei, case, policies, model, worker):
    model.will_answer("You can take **30 days** [p1].")
    draft = assist(grace, case, do="draft", text=QUESTION)
    assert draft["text"] == "You can take 30 days [1].\n\n[1] Sabbatical › Length · version 1"
    assert "Shanghai staff" in draft["sources"][0][1]
    assert "US staff" not in model.prompts[0] and "Directors" not in model.prompts[0]
    worker.settle(within=60)
    assert (len(mei.received), Turn.unscoped.count(), CaseMessage.unscoped.count()) == (1, 0, 1)


def test_an_ungrounded_draft_is_never_offered(grace, case, policies, model):
    model.will_answer("You can take 60 days [p1].", times=2)
    draft = assist(grace, case, do="draft", text=QUESTION)
    assert "60" not in draft["text"] and "30 days" in draft["text"] and "a quotation" in draft["caution"]
    model.will("no_answer")
    assert "no policy that this employee may see" in assist(grace, case, do="draft", text=QUESTION)["error"]


def test_the_question_is_what_still_needs_an_answer(grace, mei, case, model):
    def question():
        return case_page(grace, case).soup.find(id="open-question").text

    assert question() == "Can I take a sabbatical?"
    Case.unscoped.update(subject="Is it paid?")
    assert question() == "Is it paid?\nCan I take a sabbatical?"
    grace.reply(case, "Yes.")
    for words in ("For how long?", "In June"):
        mei.send(words, thread_ts=thread_of(mei))
    assert question() == "For how long?\nIn June"


def test_links_and_personal_numbers_pass_the_model_by_and_come_back(grace, case, model):
    link, phone = "https://hr.example.com/form?token=abc123", "138 0013 8000"
    will_translate(model, "请致电 [x2]，或在 3 天内打开 [x1]。")
    reply = f"Open {link} within 3 days, or call {phone}."
    translation = assist(grace, case, do="translate_reply", text=reply)
    assert translation["text"] == f"请致电 {phone}，或在 3 天内打开 {link}。" and "differ" not in translation["caution"]
    assert "example.com" not in model.prompts[0] and "0013" not in model.prompts[0]

    will_translate(model, "请致电 [x2]，或在 5 天内打开 [x1]。")
    assert "figures seem to differ" in assist(grace, case, do="translate_reply", text=reply)["caution"]
    for wrong in ("请致电 [x2]。", "[x1] [x2] [x3]", "[x1] [x2] https://other.example"):
        will_translate(model, wrong)
        assert "lost or added" in assist(grace, case, do="translate_reply", text=reply)["error"]


def test_each_failure_is_named(grace, case, make_case, arjun, request):
    assert DRAFT not in case_page(grace, case).text
    assert assist(grace, case, do="draft", text=QUESTION) == {"error": "No chat model is set up."}
    model = request.getfixturevalue("model")
    assert "no text" in assist(grace, case, do="translate_reply", text=" ")["error"]
    assert "too long" in assist(grace, case, do="translate_reply", text="a" * 4001)["error"]
    anothers = CaseMessage.unscoped.get(case=make_case(arjun.employee))
    assert "error" in assist(grace, case, message=anothers.pk) and not model.requests
    model.will_fail(500)
    model.will_say("[]")
    for code in ("http_500", "bad_response"):
        assert code in assist(grace, case, do="translate_reply", text="Hello")["error"]


@pytest.mark.parametrize("kind", ["confidential", "urgent", "excluded"])
def test_a_private_case_reaches_the_model_only_where_a_superuser_allows_it(
    staff, grace, mei, make_case, model, tenant, kind
):
    reader = staff("Rae", Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    case = make_case(mei.employee, "他一直骚扰我", **{kind: [grace.user] if kind == "excluded" else True})
    message = CaseMessage.unscoped.get(case=case).pk
    limits = f"/admin/preferences/tenantsettings/{tenant.pk}/limits/"
    reader.client.post(limits, {"based_on": 0, "private_cases_to_model": "yes"})
    for fields in ({"do": "draft"}, {"do": "translate_reply"}, {"message": message}):
        assert "does not let the chat model" in assist(reader, case, text=QUESTION, **fields)["error"]
    assert DRAFT not in case_page(reader, case).text and not model.requests

    root = staff("Root")
    root.user.is_superuser = True
    root.user.save()
    Page(root.client, limits).press("Save", private_cases_to_model="yes")
    will_translate(model, "He keeps harassing me")
    assert assist(reader, case, message=message)["text"] == "He keeps harassing me"


def test_staff_translate_draft_edit_and_send(live_server, page, grace, mei, make_case, policies, model, worker):
    case = make_case(mei.employee, "学术休假 sabbatical 可以休多少天？", language="zh")
    worker.run()
    session = grace.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.clock.install()
    page.goto(f"{live_server.url}/admin/desk/case/{case.pk}/change/")

    will_translate(model, "How long is a <b>sabbatical</b>?")
    page.get_by_role("button", name="Translate", exact=True).click()
    expect(page.locator("#conversation")).to_contain_text("How long is a <b>sabbatical</b>?")
    grace.post(case, "note", note="Asked before")
    page.clock.fast_forward(3000)
    expect(page.locator("#conversation")).to_contain_text("Asked before")
    expect(page.locator("#conversation")).to_contain_text("How long is a <b>sabbatical</b>?")

    page.locator("#text").fill("Hello Mei.")
    will_translate(model, "Mei 你好。")
    page.get_by_role("button", name="Translate into Chinese").click()
    expect(page.locator("#text")).to_have_value("Mei 你好。")
    page.get_by_role("button", name="Put my text back").click()
    expect(page.locator("#text")).to_have_value("Hello Mei.")

    model.will_answer("可以休 30 天 [p1]。")
    page.get_by_role("button", name=DRAFT).click()
    expect(page.locator("#suggestion")).to_contain_text("Shanghai staff")
    will_translate(model, page.locator("#text").input_value().replace("Hello Mei.", "Mei 你好。"))
    page.get_by_role("button", name="Translate into Chinese").click()
    expect(page.locator("#suggestion")).to_contain_text("Translated by")
    expect(page.locator("#suggestion")).to_contain_text("Shanghai staff")
    page.locator("#text").fill(page.locator("#text").input_value().replace("Mei 你好。", "你好！"))
    page.get_by_role("button", name="Send and resolve").click()
    expect(page.locator(".delivery")).to_have_text("On its way")
    worker.settle(within=60)
    assert all(words in mei.received[-1].text for words in ("你好！", "可以休 30 天 [1]。", "[1] Sabbatical › Length"))
