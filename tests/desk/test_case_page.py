"""The case page's script, in a browser."""

from playwright.sync_api import expect

from agent.desk.models import SavedReply
from hrassistant.directory.scope import tenant_scope
from tests.artifacts.samples import png
from tests.desk.helpers import thread_of

expect.set_options(timeout=20_000)


def test_a_draft_survives_a_note_and_a_new_message_and_then_arrives(live_server, page, mei, grace, case, worker):
    with tenant_scope(case.tenant_id):
        SavedReply.objects.create(tenant=case.tenant, title="Attached", text="Hi {name}, it is attached.")
    session = grace.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.clock.install()
    page.goto(f"{live_server.url}/admin/desk/case/")
    page.get_by_role("link", name="Can I take a sabbatical?").click()
    page.wait_for_url("**/change/**")

    page.get_by_label("Insert a saved reply").select_option(label="Attached")
    page.get_by_text("Add an internal note").click()
    page.get_by_label("Internal note").fill("Checked with payroll")
    page.get_by_role("button", name="Save note").click()
    expect(page.locator("#conversation")).to_contain_text("Checked with payroll")
    expect(page.locator("#text")).to_have_value("Hi Mei, it is attached.")

    page.get_by_label("Attach files").set_input_files({"name": "letter.png", "mimeType": "image/png", "buffer": png()})
    mei.send("For three months", thread_ts=thread_of(mei))
    page.clock.fast_forward(3000)
    page.get_by_role("button", name="I have read it").click()
    expect(page.locator("#conversation")).to_contain_text("For three months")
    page.get_by_text("Add an internal note").click()
    page.get_by_label("Internal note").fill("Not saved yet")
    page.get_by_role("button", name="Send and resolve").click()
    expect(page.locator(".delivery")).to_have_text("On its way")
    expect(page.get_by_label("Internal note")).to_have_value("Not saved yet")

    worker.settle(within=60)
    page.clock.fast_forward(3000)
    expect(page.locator(".delivery")).to_have_text("Delivered", timeout=30_000)
    assert [file.name for file in mei.files] == ["letter.png"]

    # The employee reopens the case, and the open page follows.
    expect(page.locator("#heading")).to_contain_text("Resolved")
    mei.send("One more thing: is it paid?", thread_ts=thread_of(mei))
    page.clock.fast_forward(3000)
    expect(page.locator("#text")).to_be_visible()
    expect(page.get_by_label("Internal note")).to_have_value("Not saved yet")
    page.locator("#text").fill("Half written")
    grace.reply(case, "Which months?", then="waiting")
    page.clock.fast_forward(3000)
    expect(page.locator("#heading")).to_contain_text("Waiting")
    expect(page.locator("#text")).to_have_value("Half written")
    page.get_by_role("button", name="I have read it").click()
    page.get_by_role("button", name="Resolve", exact=True).click()
    expect(page.locator("#heading")).to_contain_text("Resolved")
