import base64
import io
from urllib.parse import urlsplit

import pytest
from PIL import Image, ImageDraw, ImageFont

from agent.slack import api
from artifacts.models import Artifact, Kind
from hrassistant.sandbox.standin import Attachment, Fault, SlackStandIn
from tests.artifacts.samples import LOGIN_PAGE, encoded, png
from tests.fixtures.policies import GUIDE_QUESTION


def screenshot(text="Request an employment certificate"):
    picture = Image.new("RGB", (760, 160), "white")
    ImageDraw.Draw(picture).text((20, 50), text, fill="black", font=ImageFont.load_default(36))
    return picture


def decoded(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_a_screenshot_alone_finds_the_policy_without_a_model(mei, guide, leave):
    reply = mei.ask(files=[("screen.png", encoded(screenshot()))])
    assert "open the HR portal" in reply.text
    assert "I read “screen.png”" in reply.text


def test_two_pictures_without_text_both_reach_the_vision_model(mei, guide, model):
    mei.send(files=[("a.png", png("red")), ("b.webp", encoded(Image.new("RGB", (60, 40), "blue"), "WEBP"))])
    assert [decoded(url).size for url in model.images[0]] == [(400, 300), (60, 40)]


def test_a_model_that_reads_no_pictures_gets_their_text(mei, guide, model, settings):
    settings.CHAT_READS_PICTURES = False
    mei.send("what now?", files=[("screen.png", encoded(screenshot("Error ZEBRA")))])
    assert model.images == [[]]
    assert "ZEBRA" in model.prompts[0]


def test_a_pdf_gives_its_text_and_is_never_an_image_part(mei, guide, model):
    mei.send("what now?", files=[("scan.pdf", encoded(screenshot("Error ZEBRA"), "PDF"))])
    assert model.images == [[]]
    assert "ZEBRA" in model.prompts[0]


def test_a_follow_up_can_look_at_the_picture_and_a_colleague_cannot(mei, arjun, leave, model):
    mei.send("what is this?", files=[("screen.png", encoded(screenshot("Error ZEBRA")))])
    model.will("look", assets=["a1"])
    mei.send("what colour was the text in it?")
    assert "ZEBRA" in model.prompts[1]
    assert decoded(model.images[2][0]).size == (760, 160)
    assert Artifact.unscoped.get(name__startswith="employee/").kind == Kind.PRIVATE

    model.will("look", assets=["a1"])
    arjun.send("what colour was the text in it?")
    assert arjun.turn.faults[0] == "rejected:unknown_handle"
    assert "ZEBRA" not in model.prompts[-1]


def test_a_follow_up_keeps_the_pictures_subject_when_quoting(mei, guide, leave):
    mei.send(files=[("screen.png", encoded(screenshot()))])
    assert "open the HR portal" in mei.ask("what are the steps for that?").text


@pytest.mark.parametrize(
    ("attachment", "reason"),
    [
        (Attachment("big.png", png(), size=21 * 2**20), "the limit is 20 MB"),
        (Attachment("vast.png", encoded(Image.new("1", (20000, 20000)))), "too many pixels"),
        (Attachment("tool.png", b"MZ\x90\x00" + bytes(200), mimetype="image/png"), "not supported"),
        (Attachment("cut.png", png()[:200]), "damaged"),
    ],
)
def test_a_skipped_file_is_named_and_the_question_is_still_answered(mei, guide, model, attachment, reason):
    reply = mei.ask(GUIDE_QUESTION, files=[attachment])
    assert f"I could not read “{attachment.name}”" in reply.text
    assert reason in reply.text
    assert (mei.turn.outcome, model.images) == ("answered", [[]])


@pytest.mark.parametrize(
    ("fault", "reason"), [(Fault.login_page(), "login page"), (Fault.half_download(), "incomplete")]
)
def test_a_bad_download_is_named_and_reaches_no_model(mei, model, slack, fault, reason):
    slack.fail("download", fault, times=None)
    assert reason in mei.ask(files=[("screen.png", png())]).text
    assert model.requests == []


def test_without_files_read_slacks_login_page_is_not_taken_for_the_picture(mei, model, slack):
    slack.remove_scope("files:read")
    assert "login page" in mei.ask(files=[("screen.png", png())]).text


def test_on_enterprise_grid_a_download_follows_slack_to_its_second_host_and_no_other(mei, model, slack, monkeypatch):
    second_host = slack.use_grid_file_host()
    assert "login page" in mei.ask(files=[("screen.png", png())]).text
    assert slack.calls("download") == []

    monkeypatch.setattr(api, "GRID_FILE_HOST", urlsplit(second_host)[:2])
    assert "could not read" not in mei.ask("What is this?", files=[("screen.png", png())]).text
    assert len(model.images[-1]) == 1


@pytest.mark.parametrize(
    ("origin", "is_slacks"),
    [
        ("https://files.slack.com", True),
        ("https://files-origin.slack.com", True),
        ("http://files-origin.slack.com", False),
        ("https://files-origin.slack.com.example.com", False),
        ("https://acme.enterprise.slack.com", False),
    ],
)
def test_which_hosts_may_be_given_the_token(origin, is_slacks):
    assert api.is_slack_file_address(f"{origin}/files-pri/T1-F1/screen.png") is is_slacks


def test_a_download_that_breaks_once_is_tried_again(mei, model, slack):
    slack.fail("download", Fault.half_download())
    mei.send(files=[("screen.png", png())])
    assert len(model.images[0]) == 1


def test_a_sixth_file_is_named(mei, model):
    reply = mei.ask(files=[(f"{number}.png", png(size=(40 + number, 40))) for number in range(1, 7)])
    assert "“6.png”: I read at most 5 files" in reply.text
    assert len(model.images[0]) == 5


def test_a_stub_from_slack_connect_is_resolved(mei, model):
    mei.send(files=[Attachment("screen.png", png(), stub=True)])
    assert len(model.images[0]) == 1


def test_the_token_goes_to_no_other_host(mei, slack):
    with SlackStandIn("other", "other", transport=None) as elsewhere:
        url = f"{elsewhere.api_url}auth.test"
        assert "outside Slack" in mei.ask(files=[Attachment("far.png", png(), external_url=url)]).text
        slack.fail("download", Fault.redirect(url), times=None)
        assert "login page" in mei.ask(files=[("near.png", png())]).text
        assert elsewhere.calls() == []


def test_when_the_model_is_down_a_wordless_picture_is_not_passed_over(mei, guide, model):
    model.will_fail(500)
    reply = mei.ask(GUIDE_QUESTION, files=[("photo.png", png())])
    assert "I could not read “photo.png”" in reply.text
    assert "I read" not in reply.text


def test_danger_in_a_screenshot_brings_the_contacts_and_no_case(mei):
    assert "12356" in mei.ask(files=[("note.png", encoded(screenshot("I want to kill myself")))]).text
    assert (mei.turn.visibility, mei.turn.case_id) == ("hidden", None)


def test_a_pasted_picture_link_is_fetched_by_code_and_read(mei, guide, leave, web):
    reply = mei.ask(web.serve("/shot.png", encoded(screenshot())))
    assert "open the HR portal" in reply.text
    assert "I read “the linked picture”" in reply.text


def test_the_model_looks_at_a_link_by_its_handle(mei, guide, web, model):
    model.will("look", assets=["u1"])
    mei.send(f"what is this? {web.serve('/view', png())}")
    assert [len(images) for images in model.images] == [0, 1]


@pytest.mark.parametrize(
    ("link", "code"),
    [
        (lambda web: "gs://bucket/a.png", "storage_address"),
        (lambda web: "http://files.example.com/a.png", "not_https"),
        (lambda web: "https://elsewhere.example/a.png", "domain_not_allowed"),
        (lambda web: web.serve("/a.png", LOGIN_PAGE), "login_required"),
        (lambda web: web.serve("/a.png", encoded(screenshot(), "PDF")), "unsupported_type"),
    ],
)
def test_a_link_that_cannot_be_used_fails_by_name(mei, web, model, link, code):
    assert "I could not open your link" in mei.ask(link(web)).text
    assert (mei.turn.attachments[0]["code"], model.requests) == (code, [])


def test_a_windows_menu_and_title_bar_do_not_steer_the_search(mei, guide, leave):
    window = Image.new("RGB", (900, 400), "white")
    labels = ["Annual leave portal for employees", "Home", "Annual leave", "Entitlement", "New joiners", "Pay"]
    for row, label in enumerate(labels):
        ImageDraw.Draw(window).text((20, 20 + 60 * row), label, fill="black", font=ImageFont.load_default(26))
    window.paste(screenshot().crop((0, 40, 600, 100)), (300, 130))
    mei.send(files=[("window.png", encoded(window))])
    assert "certificate" in mei.turn.searches[0]
    assert "leave" not in mei.turn.searches[0]
