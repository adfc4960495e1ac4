"""The Web API's methods that write messages, reactions and views."""

import json
import re
import time
from typing import Any

from . import wire
from .blocks import checked_blocks, checked_home, checked_modal
from .state import BOT_ID, BOT_USER_ID, TEAM_ID, Json, Message, SlackError
from .workspace import Workspace, new_id

TEXT_SPLIT_AT = 4_000
TEXT_CUT_AT = 40_000


def flag(args: Json, name: str) -> bool:
    return args.get(name) in (True, "1", "true")


def structured(args: Json, name: str, error: str) -> Any:
    """A list or object argument, which a form carries as JSON text."""
    value = args.get(name)
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise SlackError(error) from None


def content_of(args: Json) -> tuple[str, list[Json]]:
    text, blocks = str(args.get("text") or ""), structured(args, "blocks", "invalid_blocks_format")
    if markdown := args.get("markdown_text"):
        if text or blocks:
            raise SlackError("markdown_text_conflict")
        text, blocks = markdown, [{"type": "markdown", "text": markdown}]
    if not text and not blocks:
        raise SlackError("no_text")
    return text[:TEXT_CUT_AT], checked_blocks(blocks or [])


def _metadata_of(args: Json) -> tuple[Json | None, Json]:
    """The metadata that Slack keeps, and the warning that it gives when it keeps none."""
    metadata = structured(args, "metadata", "invalid_metadata_format")
    if metadata is None:
        return None, {}
    if not isinstance(metadata, dict):
        raise SlackError("invalid_metadata_format")
    if not isinstance(metadata.get("event_type"), str) or not isinstance(metadata.get("event_payload"), dict):
        raise SlackError("invalid_metadata_schema")
    if not re.fullmatch(r"[A-Za-z0-9_]{1,255}", metadata["event_type"]):
        warning = "invalid_metadata_schema"
        return None, {"warning": warning, "response_metadata": {"warnings": [warning]}}
    return metadata, {}


def _receipt(workspace: Workspace, message: Message) -> Json:
    body = wire.message_json(message, workspace.state, workspace.origin)
    return {"channel": message.channel, "ts": message.ts, "message": body}


def post_message(workspace: Workspace, args: Json) -> Json:
    person = workspace.state.users.get(str(args.get("channel")))
    channel = workspace.joined_channel(person.dm if person else args.get("channel")).id
    text, blocks = content_of(args)
    if len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > workspace.blocks_budget:
        raise SlackError("msg_blocks_too_long")
    metadata, warning = _metadata_of(args)
    root = workspace.thread_root(channel, args.get("thread_ts"))
    pieces = [text] if blocks else [text[at : at + TEXT_SPLIT_AT] for at in range(0, len(text), TEXT_SPLIT_AT)]
    for piece in pieces:
        message = Message(channel, workspace.next_ts(), BOT_USER_ID, piece, blocks, root, None, BOT_ID, metadata)
        workspace.post_as_bot(message)
    return _receipt(workspace, message) | warning


def post_ephemeral(workspace: Workspace, args: Json) -> Json:
    channel = workspace.joined_channel(args.get("channel"))
    user = workspace.user(args.get("user"))
    if channel.user not in (None, user.id):
        raise SlackError("user_not_in_channel")
    message = workspace.whisper(user.id, channel.id, *content_of(args))
    message.thread_ts = workspace.thread_root(channel.id, args.get("thread_ts"))
    return {"message_ts": message.ts}


def rewrite(workspace: Workspace, message: Message, text: str, blocks: list[Json]) -> Json:
    """Change a message, and return the event that announces it."""
    before = wire.message_json(message, workspace.state, workspace.origin)
    message.text, message.blocks, message.edited_ts = text, blocks, workspace.next_ts()
    after = wire.message_json(message, workspace.state, workspace.origin)
    return wire.change_event(message.channel, message.edited_ts, before, after)


def remove(workspace: Workspace, message: Message) -> Json:
    """Delete a message, and return the event that announces it."""
    workspace.messages(message.channel).remove(message)
    before = wire.message_json(message, workspace.state, workspace.origin)
    return wire.deletion_event(message.channel, workspace.next_ts(), before)


def update_message(workspace: Workspace, args: Json) -> Json:
    message = workspace.message(args.get("channel"), args.get("ts"))
    if message.user != BOT_USER_ID:
        raise SlackError("cant_update_message")
    text, blocks = content_of(args)
    if len(text) > TEXT_SPLIT_AT:
        raise SlackError("msg_too_long")
    metadata, warning = _metadata_of(args)
    message.metadata = metadata or message.metadata
    workspace.echo(rewrite(workspace, message, text, blocks))
    return _receipt(workspace, message) | {"text": text} | warning


def get_permalink(workspace: Workspace, args: Json) -> Json:
    message = workspace.message(args.get("channel"), args.get("message_ts"))
    link = f"{workspace.origin}/archives/{message.channel}/p{message.ts.replace('.', '')}"
    thread = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
    return {"channel": message.channel, "permalink": link + thread}


def _reaction(workspace: Workspace, args: Json) -> tuple[Message, str]:
    name = str(args.get("name", ""))
    if not re.fullmatch(r"[a-z0-9_+-]+", name):
        raise SlackError("invalid_name")
    return workspace.message(args.get("channel"), args.get("timestamp")), name


def add_reaction(workspace: Workspace, args: Json) -> Json:
    message, name = _reaction(workspace, args)
    if name in message.reactions:
        raise SlackError("already_reacted")
    message.reactions.append(name)
    return {}


def remove_reaction(workspace: Workspace, args: Json) -> Json:
    message, name = _reaction(workspace, args)
    if name not in message.reactions:
        raise SlackError("no_reaction")
    message.reactions.remove(name)
    return {}


def open_view(workspace: Workspace, args: Json) -> Json:
    trigger = workspace.state.triggers.get(str(args.get("trigger_id")))
    if trigger is None:
        raise SlackError("invalid_trigger_id")
    if not trigger.uses_left:
        raise SlackError("exchanged_trigger_id")
    if time.time() > trigger.expires:
        raise SlackError("expired_trigger_id")
    view = checked_modal(structured(args, "view", "invalid_arguments")) | {"id": new_id("V"), "team_id": TEAM_ID}
    trigger.uses_left = 0
    workspace.state.modals[trigger.user] = view
    return {"view": view}


def publish_view(workspace: Workspace, args: Json) -> Json:
    if not workspace.has_home_tab:
        raise SlackError("not_enabled")
    user = workspace.user(args.get("user_id"))
    view, before = checked_home(structured(args, "view", "invalid_arguments")), workspace.state.homes.get(user.id, {})
    if args.get("hash") not in (None, before.get("hash")):
        raise SlackError("hash_conflict")
    workspace.state.homes[user.id] = view | {"id": before.get("id") or new_id("V"), "team_id": TEAM_ID}
    return {"view": workspace.state.homes[user.id]}


def respond(workspace: Workspace, key: str, args: Json) -> Json:
    """A post to a `response_url`."""
    ticket = workspace.state.response_urls.get(key)
    if ticket is None or time.time() > ticket.expires:
        raise SlackError("expired_url")
    if not ticket.uses_left:
        raise SlackError("used_url")
    original = workspace.find(ticket.channel, ticket.message_ts)
    if original and flag(args, "delete_original"):
        workspace.echo(remove(workspace, original))
    elif original and flag(args, "replace_original"):
        workspace.echo(rewrite(workspace, original, *content_of(args)))
    else:
        answer_in_place(workspace, ticket.user, ticket.channel, args)
    ticket.uses_left -= 1
    return {}


def answer_in_place(workspace: Workspace, user_id: str, channel: str, args: Json) -> None:
    """Show the answer to a command or click: to that person alone, unless it asks for the channel."""
    text, blocks = content_of(args)
    root = workspace.thread_root(channel, args.get("thread_ts"))
    if args.get("response_type") == "in_channel":
        workspace.post_as_bot(Message(channel, workspace.next_ts(), None, text, blocks, root, "bot_message", BOT_ID))
    else:
        workspace.whisper(user_id, channel, text, blocks).thread_ts = root
