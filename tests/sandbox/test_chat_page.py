"""The page against the stand-in. The test plays the application, through slack-sdk."""

import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image
from playwright.sync_api import expect

from hrassistant.sandbox import cast
from hrassistant.sandbox.standin import AppReply
from tests.sandbox.helpers import actions, button, question_modal, refusal, rich

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
expect.set_options(timeout=20_000)


@pytest.fixture(autouse=True)
def relayed(settings, stand_in):
    settings.SANDBOX_URL, settings.SLACK_BOT_TOKEN = stand_in.origin, stand_in.token


@pytest.fixture
def employees(transactional_db, make_employee):
    people = {"Sam": "us", "Mei": "cn/shanghai", "Wei": "cn/beijing"}
    return {name: make_employee(name, region).slack_user_id for name, region in people.items()}


@pytest.fixture
def chat(employees, live_server, page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(live_server.url + "/sandbox/")
    expect(page.locator("#identity")).to_contain_text("Sam")
    yield page
    page.close()
    assert errors == []


def picture():
    buffer = io.BytesIO()
    Image.new("RGB", (64, 40), "teal").save(buffer, "PNG")
    return buffer.getvalue()


def type_into(chat, text, box="Message HR Assistant"):
    chat.get_by_label(box).fill(text)
    with chat.expect_response("**/sandbox/send"):
        chat.get_by_label(box).press("Enter")


def messages(app):
    return [event for event in app.events if event["type"] == "message"]


def test_a_conversation_with_a_file_a_picture_a_thread_a_button_and_a_modal(chat, employees, stand_in, sdk, app):
    attached = {"name": "截图.png", "mimeType": "image/png", "buffer": picture()}
    chat.locator("#composer input[type=file]").set_input_files(attached)
    type_into(chat, "年假\n几天？")
    [asked] = messages(app)
    assert (asked["user"], asked["text"], asked["files"][0]["name"]) == (employees["Sam"], "年假\n几天？", "截图.png")

    dm = asked["channel"]
    sdk.reactions_add(channel=dm, timestamp=asked["ts"], name="eyes")
    answer = [rich({"type": "text", "text": "十天", "style": {"bold": True}}), actions(button("Not helpful"))]
    root = sdk.chat_postMessage(channel=dm, text="十天", blocks=answer)["ts"]
    sdk.files_upload_v2(channel=dm, content=picture(), filename="guide.png", title="Guide")
    expect(chat.locator(".reaction")).to_have_text("👀 1")
    expect(chat.locator(".paragraph strong")).to_have_text("十天")
    expect(chat.get_by_alt_text("Guide")).to_have_js_property("naturalWidth", 64)

    rejection = AppReply(200, json.dumps({"response_action": "errors", "errors": {"why": "Say more"}}).encode())
    app.script = [lambda click: sdk.views_open(trigger_id=click["trigger_id"], view=question_modal()).status_code]
    app.script.append(rejection)
    chat.get_by_role("button", name="Not helpful").click()
    chat.get_by_role("textbox", name="Why?").fill("Too short")
    chat.get_by_role("button", name="Submit", exact=True).click()
    expect(chat.locator("#modal .error")).to_have_text("Say more")
    chat.get_by_role("button", name="Submit", exact=True).click()
    expect(chat.locator("#modal")).to_be_hidden()
    assert app.received[-1].payload["view"]["state"]["values"]["why"]["words"]["value"] == "Too short"

    reply = chat.locator(".from-bot").first
    reply.hover()
    reply.get_by_role("button", name="Reply in thread").click()
    type_into(chat, "第一年呢？", box="Reply…")
    assert messages(app)[-1]["thread_ts"] == root
    expect(chat.locator("#thread")).to_contain_text("第一年呢？")
    expect(reply).to_contain_text("1 reply")
    expect(chat.locator("#messages")).not_to_contain_text("第一年呢？")


def test_markup_stays_text_and_a_refused_message_keeps_its_draft(chat, sdk, app):
    type_into(chat, MARKUP)
    dm = messages(app)[0]["channel"]
    spans = {"type": "text", "text": MARKUP}, {"type": "link", "url": "javascript:void(0)", "text": "here"}
    sdk.chat_postMessage(channel=dm, text="t", blocks=[rich(*spans), actions(button(MARKUP))])
    expect(chat.locator("#messages .paragraph")).to_have_text([MARKUP, MARKUP + "here"])
    expect(chat.locator("#messages :is(img, b, a)")).to_have_count(0)

    type_into(chat, "/leave")
    expect(chat.get_by_role("alert")).to_contain_text("no such command")
    expect(chat.get_by_label("Message HR Assistant")).to_have_value("/leave")
    type_into(chat, "/new")
    assert app.received[-1].payload["command"] == "/new"
    assert len(messages(app)) == 1


def test_the_tour_works_at_phone_width(chat, employees, sdk, app):
    def take(label):
        chat.get_by_role("button", name="What to try").click()
        with chat.expect_response("**/sandbox/send"):
            chat.locator("#tour").get_by_role("button", name=label).click()

    chat.set_viewport_size({"width": 375, "height": 700})
    take("As Beijing")
    expect(chat.locator("#messages")).to_contain_text("陪产假")
    take("Send an expense error")
    expect(chat.locator("#messages img")).to_be_visible()
    expect(chat.locator("#messages")).not_to_contain_text("陪产假")
    assert [event["user"] for event in messages(app)] == [employees["Wei"], employees["Sam"]]
    assert chat.evaluate("[...document.querySelectorAll('body, #scroller')].every(e => e.scrollWidth <= 375)")

    chat.get_by_role("button", name="What to try").click()
    chat.get_by_role("switch").check()
    expect(chat.locator("#uploads-notice")).to_be_visible()
    assert refusal(sdk.files_getUploadURLExternal, filename="a", length=1)["error"] == "file_uploads_disabled"
    chat.get_by_role("switch").uncheck()
    expect(chat.locator("#uploads-notice")).to_be_hidden()
    assert sdk.files_getUploadURLExternal(filename="a", length=1)["ok"]


def test_opening_the_page_adds_a_guest_and_an_unknown_person_to_slack(db, client, sdk):
    assert client.get("/sandbox/").status_code == 200
    assert sdk.users_info(user="U0SANDBOXGUEST")["user"]["is_restricted"]
    assert not sdk.users_info(user="U0SANDBOXUNKNOWN")["user"]["is_restricted"]


def test_every_sample_in_the_tour_exists():
    samples = [prompt.sample for step in cast.tour() for prompt in step.prompts if prompt.sample]
    assert samples and all(map(cast.sample_named, samples))


@pytest.mark.parametrize("name", ["page.html", "drawing.svg", "disguised.png", 'line\nbreak".html'])
def test_an_attachment_that_could_run_is_only_a_download(client, stand_in, name):
    stand_in.say("U1", files=[(name, b"<svg xmlns='http://www.w3.org/2000/svg'><script>1</script></svg>")])
    response = client.get(f"/sandbox/files/{stand_in.dm('U1')[0].files[0].id}")
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("path", ["send", "uploads", "act/open_home"])
def test_another_site_cannot_act(app, path):
    fields = {"user": "U1", "text": "hi", "arguments": '{"user": "U1"}'}
    assert Client(enforce_csrf_checks=True).post(f"/sandbox/{path}", fields).status_code == 403
    assert app.received == []


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("send", {"user": "U1", "text": " "}, "Type a message"),
        ("send", {"user": "U1", "sample": "../../views.py"}, "Type a message"),
        ("send", {"text": "hi"}, "Pick a person"),
        ("send", {"user": "U1", "text": "x" * 40_001}, "40000 characters"),
        ("send", {"user": "U1", "text": "/new", "thread_ts": "1.000000"}, "no commands in a thread"),
        ("send", {"user": "U1", "files": [SimpleUploadedFile("a", b"a")] * 11}, "10 files"),
        ("act/click", {"arguments": "7"}, "not a JSON object"),
        ("act/click", {"arguments": '{"user": "U1", "ts": "1.0", "action_id": "a"}'}, "no longer there"),
    ],
)
def test_bad_input_is_explained_and_sends_nothing(client, app, path, fields, reason):
    assert reason in client.post(f"/sandbox/{path}", fields).json()["error"]
    assert app.received == []


def test_the_page_relays_only_what_a_person_can_do(client):
    assert client.post("/sandbox/act/calls", {"arguments": "{}"}).status_code == 404


def test_a_stopped_stand_in_is_explained(db, client, stand_in):
    stand_in.go_offline()
    for response in client.get("/sandbox/"), client.get("/sandbox/conversation?user=U1"):
        assert response.status_code == 503 and b"not running" in response.content


def test_forwarding_pasting_a_table_and_editing(chat, app):
    box = chat.get_by_label("Message HR Assistant")
    chat.locator("#composer").get_by_label("Forward a message").click()
    chat.get_by_label("Who wrote it").fill("Priya")
    chat.get_by_label("What they wrote").fill(MARKUP)
    chat.get_by_role("button", name="Add", exact=True).click()
    paste = """(box, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        return box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
    }"""
    assert box.evaluate(paste, "one line\twith a tab")
    assert not box.evaluate(paste, "Item\tCost\r\nHotel\t600\r\n")
    type_into(chat, "Is *this* <ok>? https://a.example")
    table, forward = messages(app)[0]["attachments"]
    assert table["blocks"][0]["rows"][1] == [{"type": "raw_text", "text": text} for text in ("Hotel", "600")]
    assert (forward["is_share"], forward["author_name"]) == (True, "Priya")
    mine = chat.locator("#messages .from-person")
    expect(mine.locator("td")).to_have_text(["Item", "Cost", "Hotel", "600"])
    expect(mine.locator(".quote")).to_have_text(f"Priya{MARKUP}")

    mine.hover()
    chat.get_by_role("button", name="Edit message").click()
    expect(chat.get_by_label("New text")).to_have_value("Is *this* <ok>? https://a.example")
    chat.get_by_label("New text").fill("Is this allowed?")
    chat.get_by_role("button", name="Save").click()
    expect(mine).to_contain_text("Is this allowed?(edited)")
    change = messages(app)[1]
    assert (change["subtype"], change["message"]["text"]) == ("message_changed", "Is this allowed?")
    assert change["message"]["attachments"] == [table, forward]


def test_only_ones_own_message_can_be_edited(db, client, stand_in, sdk):
    theirs = sdk.chat_postMessage(channel=stand_in.user("U1").dm, text="Hello")
    arguments = json.dumps({"user": "U1", "ts": theirs["ts"], "text": "Bye"})
    response = client.post("/sandbox/act/edit", {"arguments": arguments})
    assert (response.status_code, response.json()) == (400, {"error": "Only your own messages can be edited."})
