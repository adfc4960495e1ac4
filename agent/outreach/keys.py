"""The outbox keys of an announcement's messages.

Slack keeps a message's key in its label, so after a restore these say who has had what. They name the Slack account,
because a restored database can give an employee's id to somebody else.
"""

from enum import StrEnum
from uuid import UUID

from agent.outreach.models import Announcement

PREFIX = "announcement"


class Kind(StrEnum):
    MESSAGE = "message"
    REMINDER = "reminder"
    ACKNOWLEDGED = "acknowledged"
    TEST = "test"


def key_for(announcement: Announcement, account: str, kind: Kind, number: object = "") -> str:
    """Without a number, it is how all the keys of that kind begin."""
    return f"{PREFIX}:{announcement.key.hex}:{account}:{kind}:{number}"


def announcement_in(key: str) -> UUID | None:
    prefix, _colon, rest = key.partition(":")
    return as_uuid(rest.partition(":")[0]) if prefix == PREFIX else None


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
