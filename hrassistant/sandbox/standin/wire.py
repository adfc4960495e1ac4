"""Records in the shapes in which Slack sends them."""

import time
from collections.abc import Sequence
from urllib.parse import quote

from .state import APP_ID, BOT_USER_ID, TEAM_ID, File, Json, Message, State, User, UserKind


def user_json(user: User, *, with_email: bool, with_locale: bool = False) -> Json:
    body: Json = {
        "id": user.id,
        "team_id": user.team_id,
        "name": user.id.lower(),
        "real_name": user.name,
        "tz": user.tz,
        "is_bot": user.kind == UserKind.BOT,
        "is_restricted": user.kind == UserKind.GUEST,
        "is_ultra_restricted": False,
        "is_email_confirmed": user.is_email_confirmed,
        "profile": {"real_name": user.name, "display_name": user.name, "team": user.team_id},
    }
    # Slack may omit `deleted`, and does not flag an outsider who shares a channel as `is_stranger`.
    if user.kind == UserKind.DEACTIVATED:
        body["deleted"] = True
    if with_email and user.email:
        body["profile"]["email"] = user.email
    if with_locale:
        body["locale"] = user.locale
    return body


def file_json(file: File, origin: str) -> Json:
    name = quote(file.name, safe="")
    folder = f"{origin}/files-pri/{TEAM_ID}-{file.id}"
    body: Json = {
        "id": file.id,
        "created": int(file.created),
        "name": file.name,
        "title": file.title,
        "mimetype": file.mimetype,
        "filetype": file.name.rpartition(".")[2].lower() if file.mimetype else "",
        "user": file.user,
        "size": file.size,
        "mode": "external" if file.external_url else "hosted",
        "is_external": bool(file.external_url),
        "file_access": "visible",
        "url_private": file.external_url or f"{folder}/{name}",
        "permalink": f"{origin}/files/{file.user}/{file.id}/{name}",
    }
    if not file.external_url:
        body["url_private_download"] = f"{folder}/download/{name}"
    return body


def file_with_shares(file: File, origin: str) -> Json:
    body: Json = file_json(file, origin) | {"shares": {}, "channels": [], "groups": [], "ims": []}
    if file.channel and file.shared_ts:
        share = {"ts": file.shared_ts, "team_id": TEAM_ID, "share_user_id": file.user}
        if file.thread_ts:
            share["thread_ts"] = file.thread_ts
        body["shares"] = {file.sharing.under: {file.channel: [share]}}
        body["ims" if file.channel.startswith("D") else "channels"] = [file.channel]
    return body


def _attached_file(file: File, origin: str) -> Json:
    if file.stub:
        return {"id": file.id, "mode": "file_access", "file_access": "check_file_info", "created": 0, "user": ""}
    return file_json(file, origin)


def message_json(message: Message, state: State, origin: str, *, with_payload: bool = True) -> Json:
    metadata = message.metadata
    optional = {
        "user": message.user,
        "subtype": message.subtype,
        "bot_id": message.bot_id,
        "app_id": message.bot_id and APP_ID,
        "thread_ts": message.thread_ts,
        "blocks": message.blocks,
        "attachments": [each | {"id": number} for number, each in enumerate(message.attachments, 1)],
        "files": [_attached_file(state.files[file_id], origin) for file_id in message.files],
        "metadata": metadata if with_payload or not metadata else {"event_type": metadata["event_type"]},
        "edited": message.edited_ts and {"user": message.user, "ts": message.edited_ts},
        "reactions": [{"name": name, "users": [BOT_USER_ID], "count": 1} for name in message.reactions],
    }
    if message.user in state.users and not message.files:
        optional["team"] = state.users[message.user].team_id
    return {"type": "message", "ts": message.ts, "text": message.text} | {k: v for k, v in optional.items() if v}


def forward_json(message: Message, state: State, origin: str) -> Json:
    shown, author = message_json(message, state, origin), state.users.get(message.user or "")
    name = author.name if author else "HR Assistant"
    held = {"team": TEAM_ID, "channel": message.channel, "ts": message.ts, "message": {"blocks": message.blocks}}
    return {
        "is_share": True,
        "is_msg_unfurl": True,
        "from_url": f"{origin}/archives/{message.channel}/p{message.ts.replace('.', '')}",
        "channel_id": message.channel,
        "author_id": message.user,
        "author_name": name,
        "author_subname": name,
        "fallback": f"{name}: {message.text}",
        **{key: shown[key] for key in ("ts", "text", "files", "attachments") if key in shown},
        **({"message_blocks": [held]} if message.blocks else {}),
    }


def table_json(rows: Sequence[Sequence[str]]) -> Json:
    """As pasted from a spreadsheet: the first row is rich text, and an empty cell is null."""

    def cell(text: str, is_heading: bool) -> Json | None:
        section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text, "style": {"bold": True}}]}
        if not text:
            return None
        return {"type": "rich_text", "elements": [section]} if is_heading else {"type": "raw_text", "text": text}

    cells = [[cell(text, number == 0) for text in row] for number, row in enumerate(rows)]
    return {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}


def preview_json(url: str, title: str, text: str) -> Json:
    return {"from_url": url, "original_url": url, "title": title, "title_link": url, "text": text, "fallback": title}


def _in_dm(channel: str, ts: str) -> Json:
    return {"type": "message", "channel": channel, "channel_type": "im", "ts": ts, "event_ts": ts}


def message_event(message: Message, state: State, origin: str) -> Json:
    return message_json(message, state, origin) | _in_dm(message.channel, message.ts)


def change_event(channel: str, ts: str, before: Json, after: Json) -> Json:
    change = {"subtype": "message_changed", "hidden": True, "message": after, "previous_message": before}
    return _in_dm(channel, ts) | change


def deletion_event(channel: str, ts: str, before: Json) -> Json:
    deletion = {"subtype": "message_deleted", "hidden": True, "deleted_ts": before["ts"], "previous_message": before}
    return _in_dm(channel, ts) | deletion


def envelope(event: Json, event_id: str) -> Json:
    return {
        "type": "event_callback",
        "team_id": TEAM_ID,
        "api_app_id": APP_ID,
        "event_id": event_id,
        "event_time": int(time.time()),
        "authorizations": [{"enterprise_id": None, "team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
        "event": event,
    }
