"""What the shell asks of an application, and the registry in which it finds them.

Each application is its own Slack app, with its own token, request URLs and DMs.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from django.conf import settings
from django.utils.module_loading import import_string

from agent.messages.content import Button
from agent.messages.forms import Form, FormErrors, Home
from agent.slack.incoming import Incoming
from agent.slack.models import Conversation, Part, Reply
from hrassistant.directory.language import Language, Phrase
from hrassistant.directory.models import Employee


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    signing_secret: str = field(repr=False)


@dataclass(frozen=True)
class LostReply:
    """A reply that Slack shows and a restored backup lacked. `reply` is its new record, which holds no words."""

    reply: Reply
    text: str = field(repr=False)
    preview: str = field(repr=False)
    actions: Sequence[str]
    # The messages that it answered, where its label names them.
    asked: str = field(repr=False)
    # Without a label, nothing says whether it was confidential, and it is recorded as if it were.
    is_labelled: bool


@dataclass(frozen=True)
class Press:
    """A click on a button that opens a form. `conversation` is the person's DM, also for a button on the Home tab."""

    action: str
    value: str = field(repr=False)
    conversation: Conversation
    language: Language


@dataclass(frozen=True)
class Submission:
    """`action` and `value` are the form's. `values` has every field by name, with "" for one left empty."""

    action: str
    value: str = field(repr=False)
    values: Mapping[str, str] = field(repr=False)
    conversation: Conversation
    language: Language


class Urgency(Enum):
    ORDINARY = auto()
    # Its DM goes to the front of the chat queue.
    SOON = auto()
    # It goes to `handle_urgent`.
    URGENT = auto()


class Application(ABC):
    """Handlers run in the sender's tenant scope, and make their writes inside `incoming.commit()`."""

    refusal = Phrase(
        "Sorry, I can't help this account. Please ask your workspace administrator.",
        "抱歉，我无法为此账号提供服务，请联系工作区管理员。",
    )
    failure = Phrase(
        "Sorry, something went wrong on my side and I couldn't handle that. Please try again.",
        "抱歉，我这边出了问题，没能处理这条消息，请再试一次。",
    )
    # Sent in place of `failure` when the message was urgent.
    urgent_failure = failure
    # Whether cutover stages, the old bot and the pause switch apply to it.
    is_staged = False
    paused = Phrase("I'm paused, and will answer when I'm back.", "我目前暂停服务，恢复后会回复你。")
    # For a message that the old bot should have answered, and certainly never got.
    not_forwarded = failure
    urgent_not_forwarded = failure

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    @abstractmethod
    def credentials(self) -> Credentials: ...

    @abstractmethod
    def handle_message(self, incoming: Incoming, employee: Employee) -> None: ...

    def handle_reset(self, incoming: Incoming, employee: Employee) -> None:
        """Forget the current conversation. Called inside the commit; the shell sends the confirmation."""
        return

    def handle_click(self, incoming: Incoming, employee: Employee) -> None:
        return

    def opens_form(self, action: str) -> bool:
        """Whether a click on this button goes at once to `open_form`, and never to `handle_click`."""
        return False

    def open_form(self, press: Press, employee: Employee) -> Form:
        """Called while the click is being received, so it must be instant."""
        raise NotImplementedError

    def submit_form(self, submission: Submission, employee: Employee) -> Form | FormErrors | None:
        """As instant, and inside a transaction. A form replaces the one submitted, and None closes it.

        The same values sent again from the same form get the first result without a call, unless that was errors.
        """
        raise NotImplementedError

    def home(self, employee: Employee, language: Language) -> Home | None:
        """With None the Home tab is left as it is."""
        return None

    def handle_failure(self, incoming: Incoming, employee: Employee) -> None:
        """The item could not be handled in several attempts."""
        with incoming.commit():
            incoming.say(self.failure, employee, purpose="failure")

    def is_urgent(self, text: str) -> bool:
        """Decided during intake, so it must be instant. An urgent message skips the queue and every refusal."""
        return False

    def screen(self, text: str, employee: Employee | None) -> Urgency:
        """A closer look than `is_urgent`, soon after arrival and beside the answering. Messages take it in turn, so
        it must be brief. `employee` is who the directory says, unconfirmed by Slack."""
        return Urgency.ORDINARY

    def handle_urgent(self, incoming: Incoming, employee: Employee | None) -> None:
        raise NotImplementedError

    def handle_shadow(self, incoming: Incoming, employee: Employee) -> None:
        """The old bot replies to this message, so `incoming.reply` raises. So it does in any handler given one."""
        return

    def keeps_thread(self, conversation: Conversation, thread_ts: str) -> bool:
        """Whether a thread stays ours when its person goes back to the old bot. Asked in intake, with no tenant."""
        return False

    def take_while_paused(self, incoming: Incoming, employee: Employee) -> bool:
        """Whether the application has committed a message that cannot wait for the end of a pause."""
        return False

    def take_refused(self, incoming: Incoming) -> bool:
        """Whether the application has committed an item from a person whom the shell is about to refuse."""
        return False

    def handle_deactivation(self, employee: Employee) -> None:
        return

    def is_confidential(self, conversation: Conversation) -> bool:
        """Whether every reply to what this DM sends is to stay out of the delivery audit. Asked with no tenant."""
        return False

    def still_reaches(self, reply: Reply) -> bool | None:
        """Whether the reply's DM is still the right one. With None, the roster decides."""
        return None

    def handle_arrival(self, reply: Reply) -> None:
        """Slack has confirmed all of a reply, perhaps long after it was given up. Called inside a transaction."""
        return

    def handle_lost_replies(self, conversation: Conversation, lost: Sequence[LostReply]) -> None:
        """After a restore: one DM's, oldest first. Called inside a transaction, with no tenant in scope."""
        return

    def handle_restore(self, backed_up_at: datetime) -> None:
        """Every DM has been read back. Called like `handle_lost_replies`."""
        return

    def may_send(self, reply: Reply, part: Part) -> bool:
        """Asked before every send, after the shell has checked that the recipient is active."""
        return True

    def help_buttons(self, reply: Reply) -> list[Button]:
        """Offered beside "try again" when part of a reply did not arrive."""
        return []


def application_named(name: str) -> Application:
    application: Application = import_string(settings.SLACK_APPLICATIONS[name])(name)
    return application
