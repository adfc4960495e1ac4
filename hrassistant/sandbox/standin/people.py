"""What people do in Slack, and what they then see."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from . import api_chat, display, wire
from .inputs import fill_in, state_of
from .outbound import COMMANDS_PATH, INTERACTIONS_PATH, ON_SCREEN, Courier
from .seen import Button, SeenHome, SeenMessage, SeenModal, see, see_home, see_modal
from .state import APP_ID, TEAM_ID, Attachment, Channel, File, Json, Message, Push, Ticket, User, UserKind
from .workspace import EVENTS_PATH, Workspace, media_type, new_id

Who = User | str
TRIGGER_SECONDS = 3
RESPONSE_URL_SECONDS = 30 * 60


@dataclass(frozen=True)
class Sent:
    """Something that Slack has told, or will tell, the application."""

    channel: str
    ts: str
    payload: Json = field(repr=False)
    push: Push = field(repr=False)

    @property
    def status(self) -> int | None:
        return self.push.status


class People:
    def __init__(self, workspace: Workspace, courier: Courier) -> None:
        self.workspace = workspace
        self.courier = courier
        self.trigger_seconds: float = TRIGGER_SECONDS

    def add_user(self, user_id: str, name: str = "", kind: UserKind | str = UserKind.MEMBER, **profile: Any) -> User:
        """Add or replace a user, silently. `profile` may set email, is_email_confirmed, tz and locale."""
        user = User(user_id, name or user_id, UserKind(kind), **profile)
        with self.workspace.lock:
            self.workspace.state.users[user.id] = user
            self.workspace.state.channels[user.dm] = Channel(user.dm, user.id)
        return user

    def remove_user(self, user_id: str) -> None:
        """Slack itself only deactivates. This leaves no account, and an empty DM."""
        with self.workspace.lock:
            state = self.workspace.state
            if user := state.users.pop(user_id, None):
                state.messages.pop(user.dm, None)
                state.homes.pop(user_id, None)
                state.modals.pop(user_id, None)

    def add_channel(self, channel_id: str, *, bot_is_member: bool = True) -> None:
        with self.workspace.lock:
            self.workspace.state.channels[channel_id] = Channel(channel_id, None, bot_is_member)

    def user(self, who: Who) -> User:
        """The user with that id. An id that was never added becomes an ordinary member."""
        user_id = who if isinstance(who, str) else who.id
        with self.workspace.lock:
            return self.workspace.state.users.get(user_id) or self.add_user(user_id)

    def join(self, user_id: str, name: str = "", kind: UserKind | str = UserKind.MEMBER, **profile: Any) -> Sent:
        user = self.add_user(user_id, name, kind, **profile)
        return self.send_event({"type": "team_join", "user": wire.user_json(user, with_email=True)})

    def change_user(self, who: Who, kind: UserKind | str) -> Sent:
        user = self.user(who)
        user.kind = UserKind(kind)
        return self.send_event({"type": "user_change", "user": wire.user_json(user, with_email=True)})

    def say(
        self,
        who: Who,
        text: str = "",
        *,
        files: Sequence[Attachment | tuple[str, bytes]] = (),
        thread_ts: str | None = None,
        broadcast: bool = False,
        raw: bool = False,
        hold: bool = False,
        forward: Sent | SeenMessage | Message | None = None,
        table: Sequence[Sequence[str]] = (),
    ) -> Sent:
        """Send a DM. `raw` text is already Slack markup; `hold` keeps the event back until `deliver`.

        `forward` is a message to pass on, such as one from `written_elsewhere`. `table` is rows of pasted cells.
        """
        user, workspace = self.user(who), self.workspace
        with workspace.lock:
            root = workspace.message(user.dm, thread_ts) if thread_ts else None
            message = Message(user.dm, workspace.next_ts(), user.id, text if raw else display.as_typed(text))
            message.thread_ts = (root.thread_ts or root.ts) if root else None
            message.bot_id = "B" + user.id[1:] if user.kind == UserKind.BOT else None
            message.subtype = "file_share" if files else "thread_broadcast" if broadcast else None
            message.files = [self._attach(message, user, each) for each in files]
            message.attachments = [wire.table_json(table)] if table else []
            if forward:
                shared = forward if isinstance(forward, Message) else workspace.message(forward.channel, forward.ts)
                message.attachments.append(wire.forward_json(shared, workspace.state, workspace.origin))
            event = wire.message_event(workspace.add_message(message), workspace.state, workspace.origin)
            if root and broadcast:
                event["root"] = wire.message_json(root, workspace.state, workspace.origin)
        return self.send_event(event, hold=hold)

    def written_elsewhere(
        self, author: str, text: str, *, files: Sequence[Attachment | tuple[str, bytes]] = (), raw: bool = False
    ) -> Message:
        """A message by someone of that name, in a channel that the bot cannot read. It is there to be forwarded."""
        with self.workspace.lock:
            named = (user for user in self.workspace.state.users.values() if user.name == author)
            user = next(named, None) or self.add_user(new_id("U"), author)
            message = Message(new_id("C"), self.workspace.next_ts(), user.id, text if raw else display.as_typed(text))
            message.files = [self._attach(message, user, each) for each in files]
        return message

    def _attach(self, message: Message, user: User, given: Attachment | tuple[str, bytes]) -> str:
        sent = given if isinstance(given, Attachment) else Attachment(*given)
        size = len(sent.content) if sent.size is None else sent.size
        file = File(new_id("F"), sent.name, sent.name, user.id, size, time.time(), completed_at=time.time())
        file.mimetype = sent.mimetype or media_type(sent.name, sent.content)
        file.stub, file.external_url = sent.stub, sent.external_url
        file.channel, file.thread_ts, file.shared_ts = message.channel, message.thread_ts, message.ts
        self.workspace.state.files[file.id] = file
        self.workspace.store_content(file, sent.content)
        return file.id

    def edit(self, message: Sent | SeenMessage, text: str | None = None, *, hold: bool = False) -> Sent:
        """Send `message_changed`. With no text, the message is saved as it was."""
        with self.workspace.lock:
            stored = self.workspace.message(message.channel, message.ts)
            new_text = stored.text if text is None else display.as_typed(text)
            event = api_chat.rewrite(self.workspace, stored, new_text, stored.blocks)
        return self.send_event(event, hold=hold)

    def preview_link(self, message: Sent | SeenMessage, url: str, title: str = "A page", text: str = "") -> Sent:
        """Slack adds a link's preview: `message_changed`, with the text and the mark of any edit as they were."""
        workspace = self.workspace
        with workspace.lock:
            stored = workspace.message(message.channel, message.ts)
            before = wire.message_json(stored, workspace.state, workspace.origin)
            stored.attachments.append(wire.preview_json(url, title, text))
            after = wire.message_json(stored, workspace.state, workspace.origin)
            event = wire.change_event(stored.channel, workspace.next_ts(), before, after)
        return self.send_event(event)

    def delete(self, message: Sent | SeenMessage) -> Sent:
        with self.workspace.lock:
            event = api_chat.remove(self.workspace, self.workspace.message(message.channel, message.ts))
        return self.send_event(event)

    def open_home(self, who: Who, tab: str = "messages") -> Sent:
        user = self.user(who)
        return self.send_event({"type": "app_home_opened", "user": user.id, "channel": user.dm, "tab": tab})

    def send_event(self, event: Json, *, hold: bool = False, **envelope: object) -> Sent:
        """Send any event. Keywords replace fields of its envelope, such as `team_id`."""
        with self.workspace.lock:
            event = event | {"event_ts": event.get("event_ts") or self.workspace.next_ts()}
        payload = wire.envelope(event, new_id("Ev")) | envelope
        push = Push(EVENTS_PATH, json.dumps(payload), str(event.get("channel", "")))
        sent = Sent(push.channel, event.get("ts") or event["event_ts"], payload, push)
        return sent if hold else self.deliver(sent)

    def deliver(self, sent: Sent) -> Sent:
        self.courier.send(sent.push)
        return sent

    def redeliver(self, sent: Sent) -> int | None:
        """Send the same request again, now and on this thread, marked as a retry. Returns its status."""
        again = Push(sent.push.path, sent.push.body, sent.channel, sent.push.user)
        again.attempts = max(sent.push.attempts, 1) if again.path == EVENTS_PATH else 0
        sent.push.attempts += 1
        self.courier.attempt(again)
        return again.status

    def deliver_echoes(self) -> list[Push]:
        """Send the events that the bot's own posts, edits and uploads have caused."""
        return self.courier.send_due(echoes=True)

    def deliver_retries(self) -> list[Push]:
        """Send the retries that are due: one minute after the second failure, five after the third."""
        return self.courier.send_due(echoes=False)

    def command(self, who: Who, command: str = "/new", text: str = "", *, channel: str | None = None) -> Sent:
        user = self.user(who)
        channel = channel or user.dm
        if channel not in self.workspace.state.channels:
            self.add_channel(channel, bot_is_member=False)
        form = {"command": command, "text": text, "user_id": user.id, "channel_id": channel, "team_id": TEAM_ID}
        form |= {"api_app_id": APP_ID, **self._tickets(user, channel)}
        return self.deliver(Sent(channel, "", form, Push(COMMANDS_PATH, urlencode(form), channel, user.id)))

    def click(self, who: Who, button: Button | str) -> Sent:
        """Press a button: a given one, or the newest in this person's DM with that label or action id."""
        user = self.user(who)
        button = self.button(user, button) if isinstance(button, str) else button
        action = {"type": "button", "action_id": button.action_id, "block_id": button.block_id}
        with self.workspace.lock:
            details = {"text": {"type": "plain_text", "text": button.label}, "action_ts": self.workspace.next_ts()}
            place = self._on_message(user, button) if button.message_ts else self._on_home(user)
        actions = [{**action, **details, **({"value": button.value} if button.value else {})}]
        return self._interact(user, button.channel, {"type": "block_actions", "actions": actions, **place})

    def _on_message(self, user: User, button: Button) -> Json:
        message = self.workspace.find(button.channel, button.message_ts)
        shown = message and wire.message_json(message, self.workspace.state, self.workspace.origin)
        ephemeral = bool(message and message.only_for)
        container = {"type": "message", "channel_id": button.channel, "message_ts": button.message_ts}
        thread = {"thread_ts": message.thread_ts} if message and message.thread_ts else {}
        return {
            "container": {**container, **thread, "is_ephemeral": ephemeral},
            "channel": {"id": button.channel, "name": "directmessage"},
            **({"message": shown} if shown and not ephemeral else {}),
            **self._tickets(user, button.channel, button.message_ts),
        }

    def _on_home(self, user: User) -> Json:
        """Such a click names no channel and no message, and has no `response_url`."""
        view, trigger = self.workspace.state.homes[user.id], self._tickets(user, user.dm)["trigger_id"]
        return {"container": {"type": "view", "view_id": view["id"]}, "view": view, "trigger_id": trigger}

    def submit(self, who: Who, values: Mapping[str, str | bool], *, twice: bool = False) -> Sent:
        """Submit this person's modal. Values are keyed by block id, action id or label; other inputs keep theirs.

        What Slack's client would not send, such as an empty required field, raises. `twice` is a double click.
        """
        user = self.user(who)
        with self.workspace.lock:
            view = self.modal(user)
            if view is None or "submit" not in view:
                raise LookupError(f"{user.id} has no modal open that can be submitted")
            view |= {"entered": fill_in(view, values), "is_submitting": True}
            shown = {key: value for key, value in view.items() if key not in ("entered", *ON_SCREEN)}
        payload = {"type": "view_submission", "view": {"private_metadata": "", **shown, "state": state_of(view)}}
        for _ in range(2 if twice else 1):
            sent = self._interact(user, user.dm, payload | {"trigger_id": self._tickets(user, user.dm)["trigger_id"]})
        return sent

    def _interact(self, user: User, channel: str, payload: Json) -> Sent:
        payload |= {"user": {"id": user.id, "team_id": user.team_id}, "team": {"id": TEAM_ID}, "api_app_id": APP_ID}
        push = Push(INTERACTIONS_PATH, urlencode({"payload": json.dumps(payload)}), channel, user.id)
        return self.deliver(Sent(channel, "", payload, push))

    def _tickets(self, user: User, channel: str, message_ts: str | None = None) -> dict[str, str]:
        now, state = time.time(), self.workspace.state
        trigger, key = f"{int(now)}.{secrets.token_hex(16)}", secrets.token_hex(16)
        with self.workspace.lock:
            state.triggers[trigger] = Ticket(user.id, channel, now + self.trigger_seconds, 1)
            state.response_urls[key] = Ticket(user.id, channel, now + RESPONSE_URL_SECONDS, 5, message_ts)
        return {"trigger_id": trigger, "response_url": f"{self.workspace.origin}/respond/{key}"}

    def channel(self, channel_id: str) -> list[SeenMessage]:
        """Everything in a conversation, thread replies included, in the order of arrival."""
        with self.workspace.lock:
            self.workspace.finish_scans()
            return [see(self.workspace, message) for message in self.workspace.messages(channel_id)]

    def dm(self, who: Who) -> list[SeenMessage]:
        return self.channel(self.user(who).dm)

    def replies(self, who: Who, *, after: Sent | SeenMessage | None = None) -> list[SeenMessage]:
        """The bot's messages in this person's DM, optionally only those after a given message."""
        messages = self.dm(who)
        start = [message.ts for message in messages].index(after.ts) + 1 if after else 0
        return [message for message in messages[start:] if message.from_bot]

    def button(self, who: Who, name: str) -> Button:
        buttons = [button for message in self.dm(who) for button in message.buttons]
        for button in reversed(buttons):
            if name in (button.label, button.action_id):
                return button
        raise LookupError(f"No button {name!r} among {[(each.label, each.action_id) for each in buttons]}")

    def modal(self, who: Who) -> Json | None:
        return self.workspace.state.modals.get(self.user(who).id)

    def seen_modal(self, who: Who) -> SeenModal | None:
        view = self.modal(who)
        return see_modal(view) if view else None

    def close_modal(self, who: Who) -> None:
        with self.workspace.lock:
            self.workspace.state.modals.pop(self.user(who).id, None)

    def home(self, who: Who) -> SeenHome | None:
        """What was last published for this person. Looking tells the application nothing."""
        user = self.user(who)
        view = self.workspace.state.homes.get(user.id)
        return see_home(view, user.dm) if view else None
