"""The records of a workspace: everything that survives a restart."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

Json = dict[str, Any]

TEAM_ID = "T0SANDBOX"
OUTSIDE_TEAM_ID = "T0OUTSIDE"
APP_ID = "A0SANDBOX"
BOT_ID = "B0SANDBOX"
BOT_USER_ID = "U0SANDBOXBOT"


class SlackError(Exception):
    """An `ok: false` answer, with the code that Slack would give."""

    def __init__(self, code: str, reason: str = "", **extra: object) -> None:
        super().__init__(f"{code}: {reason}" if reason else code)
        self.code = code
        self.body: Json = {"ok": False, "error": code, **extra}
        if reason:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {reason}"]}


class UserKind(StrEnum):
    MEMBER = "member"
    GUEST = "guest"
    DEACTIVATED = "deactivated"
    OUTSIDER = "outsider"
    BOT = "bot"


@dataclass
class User:
    id: str
    name: str
    kind: UserKind = UserKind.MEMBER
    email: str = ""
    tz: str = "Asia/Shanghai"
    locale: str = "en-US"
    is_email_confirmed: bool = True  # Someone who signs in by SSO may never have been asked to confirm it.

    @property
    def dm(self) -> str:
        return dm_of(self.id)

    @property
    def team_id(self) -> str:
        return OUTSIDE_TEAM_ID if self.kind == UserKind.OUTSIDER else TEAM_ID


def dm_of(user_id: str) -> str:
    return "D" + user_id[1:]


@dataclass
class Channel:
    id: str
    user: str | None = None  # The other side of a DM; None for a channel.
    bot_is_member: bool = True


@dataclass(frozen=True)
class Attachment:
    """A file that a person sends. `mimetype` and `size` are what Slack claims, and may contradict the bytes."""

    name: str
    content: bytes = b""
    mimetype: str | None = None
    size: int | None = None
    stub: bool = False  # As from Slack Connect: the event holds only an id and `check_file_info`.
    external_url: str | None = None  # A remote file, whose `url_private` may name any host.


@dataclass(frozen=True)
class Sharing:
    """When a completed upload appears in its channel, and how `files.info` then reports it."""

    calls: int = 0  # This many `files.info` answers show no share.
    seconds: float = 0
    never: bool = False
    under: str = "private"


@dataclass
class File:
    id: str
    name: str
    title: str
    user: str
    size: int
    created: float
    mimetype: str = ""
    uploaded: bool = False
    completed_at: float | None = None
    stub: bool = False
    external_url: str | None = None
    sharing: Sharing = Sharing()
    info_calls: int = 0
    channel: str | None = None
    thread_ts: str | None = None
    shared_ts: str | None = None


@dataclass
class Message:
    channel: str
    ts: str
    user: str | None
    text: str
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None
    subtype: str | None = None
    bot_id: str | None = None
    metadata: Json | None = None
    files: list[str] = field(default_factory=list)
    reactions: list[str] = field(default_factory=list)
    edited_ts: str | None = None
    only_for: str | None = None  # An ephemeral message: one person sees it, and history never does.
    in_history_at: float = 0
    # Forwarded messages, pasted tables and link previews.
    attachments: list[Json] = field(default_factory=list)


@dataclass
class PendingShare:
    """The message that a completed upload becomes once scanning ends."""

    files: list[str]
    comment: str
    blocks: list[Json]


@dataclass
class Ticket:
    """A `trigger_id` or a `response_url`: good for a few uses, for a short time."""

    user: str
    channel: str
    expires: float
    uses_left: int
    message_ts: str | None = None


@dataclass
class Push:
    """A request to the application."""

    path: str
    body: str
    channel: str
    user: str | None = None
    echo: bool = False
    attempts: int = 0
    due: float = 0
    reason: str = ""
    status: int | None = None  # Of the last attempt; None when nothing answered.


@dataclass
class State:
    users: dict[str, User] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)
    messages: dict[str, list[Message]] = field(default_factory=dict)
    files: dict[str, File] = field(default_factory=dict)
    pending_shares: list[PendingShare] = field(default_factory=list)
    triggers: dict[str, Ticket] = field(default_factory=dict)
    response_urls: dict[str, Ticket] = field(default_factory=dict)
    modals: dict[str, Json] = field(default_factory=dict)
    pushes: list[Push] = field(default_factory=list)
    homes: dict[str, Json] = field(default_factory=dict)
