"""A workspace: its records, their lock, and the rules that every way in shares."""

import json
import mimetypes
import secrets
import threading
import time
from pathlib import Path

from pydantic import TypeAdapter

from . import wire
from .state import (
    BOT_ID,
    BOT_USER_ID,
    Channel,
    File,
    Json,
    Message,
    PendingShare,
    Push,
    Sharing,
    SlackError,
    State,
    User,
    UserKind,
)

EVENTS_PATH = "/slack/events"
ALL_SCOPES = frozenset(
    {"chat:write", "commands", "files:read", "files:write", "im:history", "im:write"}
    | {"reactions:write", "users:read", "users:read.email"}
)
SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"%PDF": "application/pdf"}
STATE_FORMAT = TypeAdapter(State)


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(5).upper()


def media_type(name: str, content: bytes) -> str:
    sniffed = next((kind for start, kind in SIGNATURES.items() if content.startswith(start)), None)
    return sniffed or mimetypes.guess_type(name)[0] or "application/octet-stream"


class Workspace:
    """Callers hold `lock` around every use."""

    def __init__(self, token: str, state_file: Path | None = None) -> None:
        self.lock = threading.RLock()
        self.token = token
        self.origin = ""
        self.scopes = set(ALL_SCOPES)
        self.revoked = False
        self.history_lag = 0.0
        self.sharing = Sharing()
        self.upload_echo_has_bot_id = False
        self.page_size = 1000
        self.has_home_tab = True
        # Characters of JSON in one post's blocks. Slack documents no such limit, and is reported to refuse near this.
        self.blocks_budget = 13_200
        self.unsaved = False
        self._state_file = state_file
        self._contents: dict[str, bytes] = {}
        self.state = (
            STATE_FORMAT.validate_json(state_file.read_bytes()) if state_file and state_file.exists() else State()
        )
        self._used_ts = {message.ts for messages in self.state.messages.values() for message in messages}
        self.state.users.setdefault(BOT_USER_ID, User(BOT_USER_ID, "HR Assistant", UserKind.BOT))

    def save(self) -> None:
        if self._state_file and self.unsaved:
            self._state_file.parent.mkdir(parents=True, exist_ok=True)
            draft = self._state_file.with_name(self._state_file.name + ".new")
            draft.write_bytes(STATE_FORMAT.dump_json(self.state))
            draft.replace(self._state_file)
        self.unsaved = False

    def store_content(self, file: File, content: bytes) -> None:
        file.uploaded = True
        if path := self._content_path(file):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        else:
            self._contents[file.id] = content

    def content(self, file: File) -> bytes:
        path = self._content_path(file)
        return path.read_bytes() if path else self._contents[file.id]

    def _content_path(self, file: File) -> Path | None:
        return self._state_file.with_name(self._state_file.name + ".files") / file.id if self._state_file else None

    def next_ts(self) -> str:
        # Unique rather than increasing, so that a timestamp follows a clock that a test moves back.
        micros = round(time.time() * 1_000_000)
        while (ts := f"{micros // 1_000_000}.{micros % 1_000_000:06d}") in self._used_ts:
            micros += 1
        self._used_ts.add(ts)
        return ts

    def user(self, user_id: object) -> User:
        if not isinstance(user_id, str) or user_id not in self.state.users:
            raise SlackError("user_not_found")
        return self.state.users[user_id]

    def channel(self, channel_id: object) -> Channel:
        if not isinstance(channel_id, str) or channel_id not in self.state.channels:
            raise SlackError("channel_not_found")
        return self.state.channels[channel_id]

    def joined_channel(self, channel_id: object) -> Channel:
        channel = self.channel(channel_id)
        if not channel.bot_is_member:
            raise SlackError("not_in_channel")
        return channel

    def messages(self, channel_id: str) -> list[Message]:
        return self.state.messages.setdefault(channel_id, [])

    def find(self, channel_id: str, ts: object) -> Message | None:
        return next((message for message in self.messages(channel_id) if message.ts == ts), None)

    def message(self, channel_id: object, ts: object) -> Message:
        message = self.find(self.channel(channel_id).id, ts)
        if message is None or message.only_for:
            raise SlackError("message_not_found")
        return message

    def thread_root(self, channel_id: str, thread_ts: object) -> str | None:
        """Slack files a reply to a reply under the root, and posts a reply to nothing at the top level."""
        parent = self.find(channel_id, thread_ts)
        return (parent.thread_ts or parent.ts) if parent else None

    def add_message(self, message: Message) -> Message:
        self.messages(message.channel).append(message)
        return message

    def post_as_bot(self, message: Message) -> Message:
        message.in_history_at = time.time() + self.history_lag if self.history_lag else 0
        self.add_message(message)
        self.echo(wire.message_event(message, self.state, self.origin))
        return message

    def whisper(self, user_id: str, channel_id: str, text: str, blocks: list[Json] | None = None) -> Message:
        message = Message(channel_id, self.next_ts(), BOT_USER_ID, text, blocks or [], bot_id=BOT_ID, only_for=user_id)
        return self.add_message(message)

    def echo(self, event: Json) -> None:
        if self.state.channels[event["channel"]].user:  # The app subscribes to DMs only.
            body = json.dumps(wire.envelope(event, new_id("Ev")))
            self.state.pushes.append(Push(EVENTS_PATH, body, event["channel"], echo=True))

    def finish_scans(self) -> None:
        """Turn each completed upload whose wait is over into a message."""
        for share in list(self.state.pending_shares):
            if all(is_scanned(self.state.files[file_id]) for file_id in share.files):
                self.state.pending_shares.remove(share)
                self._share(share)
                self.unsaved = True

    def _share(self, share: PendingShare) -> None:
        files = [self.state.files[file_id] for file_id in share.files]
        ts = self.next_ts()
        for file in files:
            file.mimetype = media_type(file.name, self.content(file))
            file.shared_ts = ts if file.channel else None
        if channel := files[0].channel:
            message = Message(channel, ts, BOT_USER_ID, share.comment, share.blocks, files[0].thread_ts, "file_share")
            message.files = share.files
            message.bot_id = BOT_ID if self.upload_echo_has_bot_id else None
            self.post_as_bot(message)


def is_scanned(file: File) -> bool:
    if file.completed_at is None or file.sharing.never:
        return False
    waited = not file.sharing.seconds or time.time() >= file.completed_at + file.sharing.seconds
    return waited and file.info_calls >= file.sharing.calls
