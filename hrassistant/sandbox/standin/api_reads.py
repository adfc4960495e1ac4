"""The Web API's methods that read history and people."""

import base64
import time
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import TypeVar

from . import wire
from .api_chat import flag
from .state import BOT_ID, BOT_USER_ID, TEAM_ID, Json, Message, SlackError, User, UserKind
from .workspace import Workspace

Item = TypeVar("Item")


def _page(workspace: Workspace, items: Sequence[Item], args: Json) -> tuple[Sequence[Item], Json]:
    try:
        start = int(base64.b64decode(args["cursor"]).removeprefix(b"next:")) if args.get("cursor") else 0
    except ValueError:
        raise SlackError("invalid_cursor") from None
    limit = str(args.get("limit") or 100)
    if not limit.isdecimal():
        raise SlackError("invalid_limit")
    end = start + min(int(limit) or 100, workspace.page_size)
    cursor = base64.b64encode(b"next:%d" % end).decode() if end < len(items) else ""
    return items[start:end], {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}


def _bound(args: Json, name: str, default: str) -> Decimal:
    try:
        bound = Decimal(str(args.get(name) or default))
    except InvalidOperation:
        raise SlackError(f"invalid_ts_{name}") from None
    if bound.is_nan():
        raise SlackError(f"invalid_ts_{name}")
    return bound


def _within(messages: list[Message], args: Json) -> list[Message]:
    oldest, latest = _bound(args, "oldest", "0"), _bound(args, "latest", "Infinity")
    edges = (oldest, latest) if flag(args, "inclusive") else ()
    return [message for message in messages if oldest < Decimal(message.ts) < latest or Decimal(message.ts) in edges]


def _readable(workspace: Workspace, args: Json) -> list[Message]:
    channel = workspace.joined_channel(args.get("channel"))
    needed = "im:history" if channel.user else "groups:history" if channel.id[0] == "G" else "channels:history"
    require_scope(workspace, needed)
    now = time.time()
    shown = [each for each in workspace.messages(channel.id) if not each.only_for and each.in_history_at <= now]
    return sorted(shown, key=lambda message: Decimal(message.ts))


def require_scope(workspace: Workspace, scope: str) -> None:
    if scope not in workspace.scopes:
        raise SlackError("missing_scope", needed=scope, provided=",".join(sorted(workspace.scopes)))


def _listing(workspace: Workspace, messages: Sequence[Message], readable: list[Message], args: Json) -> list[Json]:
    listing = []
    for message in messages:
        with_payload = flag(args, "include_all_metadata")
        body = wire.message_json(message, workspace.state, workspace.origin, with_payload=with_payload)
        if replies := [reply.ts for reply in readable if reply.thread_ts == message.ts]:
            body |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1]}
        listing.append(body)
    return listing


def history(workspace: Workspace, args: Json) -> Json:
    readable = _readable(workspace, args)
    top_level = [each for each in readable if not each.thread_ts or each.subtype == "thread_broadcast"]
    # Each page is newest first. With `oldest` alone, the pages themselves run forwards in time.
    step = 1 if args.get("oldest") and not args.get("latest") else -1
    page, paging = _page(workspace, _within(top_level, args)[::step], args)
    page = page[::-step]
    return {"messages": _listing(workspace, page, readable, args), **paging}


def replies(workspace: Workspace, args: Json) -> Json:
    readable = _readable(workspace, args)
    root = next((message for message in readable if message.ts == args.get("ts")), None)
    if root is None:
        raise SlackError("thread_not_found")
    page, paging = _page(workspace, _within([each for each in readable if each.thread_ts == root.ts], args), args)
    return {"messages": _listing(workspace, [root, *page], readable, args), **paging}


def open_conversation(workspace: Workspace, args: Json) -> Json:
    users = args.get("users")
    if not users:
        raise SlackError("users_list_not_supplied")
    user = workspace.user(",".join(users) if isinstance(users, list) else users)
    if refusal := {UserKind.DEACTIVATED: "user_disabled", UserKind.BOT: "cannot_dm_bot"}.get(user.kind):
        raise SlackError(refusal)
    if flag(args, "prevent_creation") and not workspace.messages(user.dm):
        raise SlackError("channel_not_found")
    return {"channel": {"id": user.dm}}


def list_conversations(workspace: Workspace, args: Json) -> Json:
    """Only the DMs, and of those only the ones in use: the others do not exist in Slack."""
    if args.get("types") != "im":
        raise SlackError("missing_scope", needed="channels:read")
    used = [each for each in workspace.state.channels.values() if each.user and workspace.messages(each.id)]
    page, paging = _page(workspace, used, args)
    channels = [{"id": each.id, "is_im": True, "user": each.user} for each in page]
    return {"channels": channels, "response_metadata": paging["response_metadata"]}


def auth_test(workspace: Workspace, args: Json) -> Json:
    bot = {"user": "hrassistant", "user_id": BOT_USER_ID, "bot_id": BOT_ID}
    return {"url": workspace.origin + "/", "team": "Sandbox", "team_id": TEAM_ID, "is_enterprise_install": False, **bot}


def _profile(workspace: Workspace, user: User, args: Json) -> Json:
    with_email = "users:read.email" in workspace.scopes
    return wire.user_json(user, with_email=with_email, with_locale=flag(args, "include_locale"))


def _own_people(workspace: Workspace) -> list[User]:
    return [user for user in workspace.state.users.values() if user.kind != UserKind.OUTSIDER]


def user_info(workspace: Workspace, args: Json) -> Json:
    return {"user": _profile(workspace, workspace.user(args.get("user")), args)}


def list_users(workspace: Workspace, args: Json) -> Json:
    page, paging = _page(workspace, _own_people(workspace), args)
    members = [_profile(workspace, user, args) for user in page]
    return {"members": members, "response_metadata": paging["response_metadata"]}


def user_by_email(workspace: Workspace, args: Json) -> Json:
    email = str(args.get("email", "")).lower()
    for user in _own_people(workspace):
        if email and user.email.lower() == email and user.kind != UserKind.DEACTIVATED:
            return {"user": _profile(workspace, user, args)}
    raise SlackError("users_not_found")
