"""Forms and the Home tab on the sandbox's page, from the browser to the application and back."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.slack.surfaces.canteen import orders

# Looked up now: routes that are first loaded in a test with a real Slack token leave the page out.
PAGE = reverse("sandbox:chat")
MARKUP = "<b>饺子</b> <img src=x>"
expect.set_options(timeout=20_000)


@pytest.fixture
def home(transactional_db, live_server, settings, slack, mei, page):
    settings.SANDBOX_URL = slack.origin
    page.goto(f"{live_server.url}{PAGE}#{mei.user.id}")
    expect(page.locator("#identity")).to_contain_text("Mei")
    page.get_by_role("tab", name="Messages").focus()
    with page.expect_response(lambda response: '"tab":"home"' in (response.request.post_data or "")):
        page.keyboard.press("ArrowLeft")
    mei.worker.run()
    expect(page.get_by_role("tabpanel", name="Home")).to_contain_text("Mei's orders")
    yield page
    page.close()


def test_a_form_is_filled_in_corrected_and_confirmed_with_a_double_click(home, mei):
    home.get_by_role("button", name="Order").click()
    form = home.get_by_role("dialog", name="Order lunch")
    expect(form.get_by_label("Dish")).to_be_focused()
    home.keyboard.press("Enter")
    expect(form.get_by_label("Day")).to_have_accessible_description("Please complete this required field.")
    expect(form.get_by_label("Day")).to_be_focused()

    form.get_by_label("Day").fill("2031-03-07")
    form.get_by_label("Dish").fill(MARKUP)
    form.get_by_label("Portions").fill("4")
    form.get_by_label("Floor").select_option(label="First")
    form.get_by_role("group", name="Spicy").get_by_role("checkbox").check()
    form.get_by_label("Note").fill("one\ntwo")
    home.keyboard.press("Control+Enter")
    expect(form.get_by_label("Portions")).to_have_accessible_description("Three at most. Halves are fine.")
    expect(form.get_by_label("Portions")).to_be_focused()
    form.get_by_label("Portions").fill(".5")
    form.get_by_role("button", name="Next").click()

    check = home.get_by_role("dialog", name="Check")
    rest = r'"portions": "0.5", "day": "2031-03-07", "floor": "1", "spicy": "yes", "note": "one\ntwo"'
    expect(check).to_contain_text(f'"dish": "{MARKUP}", {rest}')
    check.get_by_role("button", name="Confirm").dblclick()
    expect(home.locator("#modal")).to_be_hidden()
    mei.worker.run()
    expect(home.locator("#home")).to_contain_text(MARKUP)
    assert orders() == [MARKUP]


def test_on_a_phone_a_form_fits_escape_closes_it_and_a_reply_marks_the_messages_tab(home, mei):
    home.set_viewport_size({"width": 390, "height": 640})
    home.get_by_role("button", name="Order").click()
    expect(home.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
    expect(home.get_by_label("Dish")).to_be_in_viewport(ratio=1)
    with home.expect_response("**/act/close_modal"):
        home.keyboard.press("Escape")
    assert mei.modal is None

    with home.expect_response("**/act/click"):
        home.get_by_role("button", name="Menu").click()
    mei.worker.run()
    home.get_by_role("tab", name="Messages unread").click()
    expect(home.get_by_text("Menu for today")).to_be_visible()
    expect(home.locator("#unread")).to_be_hidden()
