"""Slack refuses blocks beyond a size that it does not document. They are sent again in smaller parts."""

import pytest

from agent.messages.content import Button, Content, Markdown, OutgoingFile, Plain
from agent.slack.outbox import conversation_with, queue_reply
from agent.slack.rendering import render
from agent.slack.rendering.messages import buttons_in, visible_text
from artifacts.refs import ArtifactRef
from hrassistant.directory.scope import tenant_scope
from hrassistant.sandbox.standin import Fault
from tests.fixtures.policies import GUIDE_QUESTION

POST = "chat.postMessage"
BUTTONS = [Button("Helpful", "helpful", "1"), Button("Ask a person", "person", "1")]
# Short to read, and long as blocks.
STYLED = " ".join(f"**{number}** *a*" for number in range(300))
BODIES = {
    "styles": [Markdown(STYLED)],
    "sentences": [Plain(" ".join(f"This is rule {number}." for number in range(400)))],
    "chinese": [Plain("".join(f"第{number}条规定" for number in range(350)), quoted=True)],
    "steps": [Markdown("\n".join(f"{number}. Do **step** {number}" for number in range(1, 39)))],
    "paragraphs": [Plain(f"Paragraph {number} & more") for number in range(38)],
}


@pytest.fixture
def send(mei, worker, settings):
    def send(content):
        with tenant_scope(mei.employee.tenant_id):
            conversation = conversation_with(settings.SLACK_DEFAULT_APPLICATION, mei.user.id)
            reply = queue_reply(conversation, content, employee=mei.employee, key="k", purpose="test", language="en")
            worker.settle()
            reply.refresh_from_db()
        return reply

    return send


def words(messages):
    return "".join("".join(visible_text(list(message.blocks)).split()) for message in messages)


def assert_whole(received, content):
    assert len(received) > len(render(content))
    assert words(received) == words(render(content))
    assert [buttons_in(each.blocks) for each in received] == [[]] * (len(received) - 1) + [list(content.buttons)]


@pytest.mark.parametrize("body", BODIES)
def test_every_word_arrives_once_and_in_order_with_the_buttons_last(mei, slack, send, body):
    slack.workspace.blocks_budget = 13_200 if body == "styles" else 1_200
    content = Content(BODIES[body], footnotes=["[1] Leave policy"], buttons=BUTTONS)
    assert send(content).status == "delivered"
    assert_whole(mei.received, content)


def test_a_lost_response_among_the_smaller_parts_doubles_nothing(mei, slack, send):
    slack.fail(POST, Fault.drop_response(), skip=2)
    slack.fail(POST, Fault.drop_request(), skip=2)
    slack.lag_history(10)
    content = Content(BODIES["styles"], buttons=BUTTONS)
    assert send(content).status == "delivered"
    assert_whole(mei.received, content)
    assert len([call for call in slack.calls(POST) if call.fault]) == 2


def test_unstyled_text_is_cut_too(mei, slack, send):
    slack.workspace.blocks_budget = 1_200
    slack.fail(POST, "invalid_blocks")
    content = Content(BODIES["chinese"], buttons=BUTTONS)
    assert send(content).status == "delivered"
    assert_whole(mei.received, content)


@pytest.mark.parametrize("preview", ["", "You have a private reply.", "0 a 1 a"])
def test_each_part_notifies_with_its_own_words_unless_those_are_private(mei, send, preview):
    send(Content(BODIES["styles"], preview=preview))
    assert len(mei.received) > 1
    for message in mei.received:
        assert message.raw_text == (preview or visible_text(list(message.blocks)).strip())


def test_a_picture_still_follows_all_of_the_text(mei, send, guide):
    mei.send(GUIDE_QUESTION)
    before, part = len(mei.received), mei.turn.reply.parts.get(kind="file")
    reply = send(Content(BODIES["styles"], files=[OutgoingFile(ArtifactRef.from_json(part.ref), "guide.png")]))
    kinds = ["file" if message.files else "text" for message in mei.received[before:]]
    assert (reply.status, kinds[-3:]) == ("delivered", ["text", "text", "file"])
    assert [part.kind for part in reply.parts.all()] == kinds


def test_a_refusal_that_no_cut_cures_ends_as_a_failure(mei, slack, send):
    slack.fail(POST, "msg_blocks_too_long", times=None)
    reply = send(Content([Plain("A sentence. " * 100)]))
    assert (reply.status, {part.code for part in reply.parts.all()}) == ("failed", {"msg_blocks_too_long"})
    assert len(slack.calls(POST)) < 10
