"""A small application that shows what the shell hands it. It stands where the default one does."""

import pytest

from agent.messages.content import Content, Plain
from agent.slack.applications import Application, Credentials, Urgency
from tests.fixtures.conversation import Person
from tests.fixtures.slack import SIGNING_SECRET, TOKEN


class Clerk(Application):
    credentials = Credentials(TOKEN, SIGNING_SECRET)
    is_staged = True

    def handle_message(self, incoming, employee):
        if self.joins:
            incoming = incoming.together_with(incoming.following())
        self.seen.append(incoming)
        if self.meanwhile:
            self.meanwhile.pop(0)()
        self._answer(incoming, employee, "edit" if incoming.is_edit else "answer")

    def is_urgent(self, text):
        return "fire" in text

    def screen(self, text, employee):
        self.screened.append((text, employee))
        if "poison" in text:
            raise RuntimeError
        return Urgency.URGENT if "smoke" in text else Urgency.SOON if "leak" in text else Urgency.ORDINARY

    def handle_urgent(self, incoming, employee):
        self._answer(incoming, employee, "urgent")

    def handle_shadow(self, incoming, employee):
        self.seen.append(incoming)

    def _answer(self, incoming, employee, purpose):
        with incoming.commit():
            if incoming.item.is_ours:
                incoming.reply(Content([Plain(f"{purpose}: {incoming.text[:200]}")]), employee, purpose=purpose)
            else:
                self.alerts.append(incoming.text)


@pytest.fixture(autouse=True)
def clerk(settings, monkeypatch):
    """`meanwhile` holds things to do in the middle of the next answers."""
    settings.SLACK_APPLICATIONS = {settings.SLACK_DEFAULT_APPLICATION: f"{__name__}.Clerk"}
    for name, value in {"seen": [], "screened": [], "alerts": [], "meanwhile": [], "joins": False}.items():
        monkeypatch.setattr(Clerk, name, value, raising=False)
    return Clerk


class Sender(Person):
    is_new = True

    def say(self, text="", **options):
        """Without running any job."""
        return self.slack.say(self.user, text, **options)

    def told(self):
        self.worker.settle()
        return [message.text for message in self.received]

    @property
    def eyes(self):
        return [message.ts for message in self.slack.dm(self.user) if message.reactions]


@pytest.fixture
def person(slack, worker, make_employee):
    def make(name, region="us"):
        employee = make_employee(name, region)
        return Sender(employee, slack.add_user(employee.slack_user_id, name), slack, worker)

    return make
