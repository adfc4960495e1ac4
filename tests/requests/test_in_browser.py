"""From a message in the sandbox to a delivered letter, and to leave in the HR system."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agent.requests import webhook
from agent.requests.models import Request
from tests.console.test_learning_in_browser import sign_in  # noqa: F401
from tests.requests.helpers import latest


class Chat:
    def __init__(self, page, worker):
        self.page, self.worker, self.messages = page, worker, page.locator("#messages")

    def become(self, name):
        self.page.locator("#people").get_by_text(name, exact=True).click()
        expect(self.page.locator("#identity")).to_contain_text(name)

    def say(self, text):
        box = self.page.get_by_label("Message HR Assistant")
        box.fill(text)
        self.after(lambda: box.press("Enter"))

    def after(self, action):
        # Not the next response, which may belong to an earlier click.
        with self.page.expect_request(lambda request: request.method == "POST") as sent:
            action()
        sent.value.response()
        self.worker.settle(within=150)

    def open_form(self, button, title):
        self.after(self.messages.get_by_role("button", name=button).last.click)
        return self.page.get_by_role("dialog", name=title)


@pytest.fixture
def chat(transactional_db, live_server, page, settings, slack, worker, mei, grace):
    settings.SANDBOX_URL = slack.origin
    page.goto(f"{live_server.url}/sandbox/")
    chat = Chat(page, worker)
    chat.become("Mei")
    return chat


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def test_a_message_becomes_a_delivered_letter(chat, sign_in, live_server, mei, grace, worker, with_office):  # noqa: F811
    chat.say("我要开在职证明，周四前办签证用")
    form = chat.open_form("填写：在职证明", "在职证明")
    expect(form.get_by_label("用途")).to_have_value("visa")
    expect(form.get_by_label("最晚需要日期")).to_have_value("2026-03-12")
    form.get_by_label("语言").select_option("zh")
    form.get_by_role("group", name="写明收入").get_by_role("checkbox").check()
    keep(chat.page, "certificate-form")
    assert latest() is None
    chat.after(form.get_by_role("button", name="提交").dblclick)
    expect(chat.messages).to_contain_text("已提交：在职证明")

    desk = sign_in(grace.client)
    desk.get_by_role("link", name="Requests").click()
    desk.get_by_role("link", name=f"case {Request.unscoped.get().case.number}").click()
    desk.get_by_role("button", name="Make the letter").click()
    expect(desk.locator("#main")).to_contain_text("it lacks: monthly_pay")
    desk.get_by_label("Gross monthly pay").fill("人民币 30,000 元")
    desk.get_by_role("button", name="Make the letter").click(timeout=120_000)
    expect(desk.get_by_alt_text("The first page of the letter")).not_to_have_js_property("naturalWidth", 0)
    keep(desk, "letter")
    desk.get_by_role("button", name="Approve and send").dblclick()
    expect(desk.locator("#main")).to_contain_text("The letter is approved and queued")
    worker.settle(within=150)

    (letter,) = mei.files
    assert letter.content.startswith(b"%PDF") and latest().case.status == "resolved"
    expect(desk.locator("#conversation .from-staff")).to_contain_text("Delivered")


def test_a_message_becomes_approved_leave_and_one_webhook_call(chat, mei, hr_system, worker):
    def die(handover):
        raise SystemExit

    chat.say("book next Friday off")
    form = chat.open_form("Fill in: Leave", "Leave")
    day = form.get_by_label("First day").input_value()
    assert day in ("2026-03-13", "2026-03-20")
    form.get_by_label("Type of leave").select_option("annual")
    chat.after(form.get_by_role("button", name="Submit").dblclick)
    expect(chat.messages).to_contain_text("waiting for Hao's approval")

    chat.become("Hao")
    hr_system.answer = {"recorded": True}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(webhook, "_call", die)
        chat.after(chat.messages.get_by_role("button", name="Approve").dblclick)
    worker.settle(within=150)

    expect(chat.messages).to_contain_text(re.compile("You approved Mei's request|你已批准 Mei 的申请"))
    ((_, event),) = hr_system.calls
    assert event["data"]["values"]["last_day"] == day and Request.unscoped.get().state == "recorded"
    chat.become("Mei")
    chat.after(chat.page.get_by_role("tab", name="Home").click)
    expect(chat.page.get_by_role("tabpanel", name="Home")).to_contain_text("Hao approved it. It is recorded")
    keep(chat.page, "home")
