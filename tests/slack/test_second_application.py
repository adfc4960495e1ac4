"""The shell knows nothing of HR: another application gets its own token and DMs, and none of HR's behaviour."""

import pytest

from agent.messages.content import Content, Plain
from agent.slack.applications import Application, Credentials
from agent.slack.models import Conversation
from agent.support.models import Turn
from memory.models import Exchange
from tests.fixtures.slack import through_django


class Parrot(Application):
    credentials = Credentials("xoxb-parrot", "parrot-secret")

    def handle_message(self, incoming, employee):
        with incoming.commit():
            incoming.reply(Content([Plain(f"{employee.name} said: {incoming.text}")]), employee, purpose="echo")


@pytest.fixture
def parrot(settings, slack):
    from hrassistant.sandbox.standin import SlackStandIn

    def transport(path, body, headers):
        return through_django(path.replace("/slack/", "/slack/parrot/"), body, headers)

    settings.SLACK_APPLICATIONS = {**settings.SLACK_APPLICATIONS, "parrot": f"{__name__}.Parrot"}
    with SlackStandIn("xoxb-parrot", "parrot-secret", transport=transport) as stand_in:
        settings.SLACK_API_URL = stand_in.api_url
        yield stand_in


@pytest.mark.parametrize("text", ["How many days of annual leave do I get?", "I want to talk to a person"])
def test_it_inherits_no_tools_prompts_or_memory(text, mei, parrot, worker, leave, model):
    user = parrot.add_user(mei.user.id, "Mei")
    parrot.say(user, text)
    worker.settle()
    (reply,) = parrot.replies(user)
    assert (reply.text, list(reply.buttons)) == (f"Mei said: {text}", [])
    assert model.requests == []
    assert not Turn.unscoped.exists()
    assert not Exchange.unscoped.exists()
    assert mei.received == []
    assert Conversation.objects.get().application == "parrot"


def test_it_does_not_accept_events_signed_for_hr(mei, slack, parrot):
    slack.send_to(lambda path, body, headers: through_django("/slack/parrot/events", body, headers), background=False)
    assert slack.say(mei.user, "hello").status == 401
