"""From a changed policy to the one person who has not acknowledged it."""

import os

from playwright.sync_api import expect

from hrassistant.directory.models import Role
from tests.console.forms.test_in_browser import OVERHANG
from tests.console.test_learning_in_browser import sign_in  # noqa: F401
from tests.fixtures.policies import LEAVE
from tests.requests.test_in_browser import Chat

LOOKS = [("en", "light", 1280), ("zh-hans", "dark", 1280), ("zh-hans", "light", 390), ("en", "dark", 390)]


def look_at(tab, name):
    """In both languages and both themes, and on a phone."""
    for language, theme, width in [*LOOKS, LOOKS[0]]:
        tab.context.add_cookies([{"name": "django_language", "value": language, "url": tab.url.split("/admin")[0]}])
        tab.emulate_media(color_scheme=theme)
        tab.set_viewport_size({"width": width, "height": 900})
        tab.reload()
        assert tab.evaluate(OVERHANG, width) == [], (name, language, width)
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}-{language}-{theme}-{width}.png", full_page=True)


def test_a_change_is_published_announced_and_acknowledged_by_all_but_one(
    sign_in,  # noqa: F811
    live_server,
    page,
    settings,
    slack,
    person,
    staff,
    leave,
    draft,
    worker,
):
    people = [person(name) for name in ("Mei", "Hao", "Yu")]
    change = draft(LEAVE.replace("15 days", "18 days"), source="leave.md")
    admin = sign_in(staff("Chen", Role.CURATOR, Role.PEOPLE_TEAM).client)
    admin.on("dialog", lambda dialog: dialog.accept())
    admin.goto(f"{live_server.url}/admin/knowledge/document/{change.document_id}/change/")
    admin.get_by_role("link", name="Check and publish").click()
    admin.get_by_role("button", name="Publish version 2").click()
    look_at(admin, "published")
    admin.get_by_role("link", name="Announce this version").click()
    look_at(admin, "writing")
    assert "Now: Employees get **18** days" in admin.get_by_label("Message in English").input_value()
    expect(admin.get_by_label("Day of employment")).to_be_hidden()
    expect(admin.get_by_label("Most reminders")).to_be_visible()
    admin.get_by_label("Message in Chinese").fill("年假由 15 天增加到 **18 天**。")
    admin.get_by_role("button", name="Save", exact=True).click()
    admin.get_by_label("Pictures or documents").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"Hi"})
    admin.get_by_role("button", name="Attach").click()
    look_at(admin, "draft")
    admin.get_by_role("button", name="Remove").click()
    admin.get_by_role("button", name="Send to 3 employees").dblclick()
    expect(admin.locator("#main")).to_contain_text("It is queued")
    worker.settle(within=60)
    assert [len(each.received) for each in people] == [1, 1, 1]
    expect(admin.get_by_role("link", name="3 Delivered")).to_be_visible(timeout=30_000)

    settings.SANDBOX_URL = slack.origin
    page.goto(f"{live_server.url}/sandbox/")
    chat = Chat(page, worker)
    for name in ("Mei", "Yu"):
        chat.become(name)
        expect(chat.messages).not_to_contain_text("谢谢")
        chat.after(chat.messages.get_by_role("button", name="我已阅读").click)
        expect(chat.messages).to_contain_text("已记录你阅读了《Annual leave》第 2 版")

    admin.goto(f"{live_server.url}/admin/outreach/announcement/")
    expect(admin.locator("#result_list")).to_contain_text("2 / 3")
    look_at(admin, "list")
    admin.get_by_role("link", name="Updated: Annual leave").click()
    look_at(admin, "sent")
    admin.get_by_role("link", name="1 Has not answered").click()
    expect(admin.locator("#records td:first-child")).to_contain_text(["Hao"])
    expect(admin.locator("#records tr")).to_have_count(2)
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Export this list").click()
    assert [line.split(",")[0] for line in download.value.path().read_text().splitlines()[1:]] == ['"Hao"']
