"""Reads fields from what Slack sent, which may hold anything."""

import re
from datetime import UTC, datetime
from typing import Any

ID = re.compile(r"[\w-]{1,32}")
TS = re.compile(r"\d{1,11}\.\d{1,9}")


class MalformedPayload(ValueError):
    pass


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [mapping(each) for each in value] if isinstance(value, list) else []


def text(value: object) -> str:
    # PostgreSQL stores neither NUL nor half a surrogate pair.
    return value.replace("\x00", "").encode(errors="replace").decode() if isinstance(value, str) else ""


def checked(pattern: re.Pattern[str], value: object, name: str) -> str:
    if not isinstance(value, str) or not pattern.fullmatch(value):
        raise MalformedPayload(f"The field '{name}' is missing or malformed.")
    return value


def time_of(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


def user_of(payload: dict[str, Any]) -> str:
    """Slack names the person as an id, as an object or under another key, by the kind of payload."""
    user = payload.get("user")
    return text(mapping(user).get("id") or user or payload.get("user_id"))


def action_of(pressed: dict[str, Any]) -> str:
    """A button's action, without the position that rendering adds."""
    return text(pressed.get("action_id")).partition("#")[0][:100]


def bots_of(envelope: dict[str, Any]) -> list[object]:
    """The bot users of the installations that the event was sent for."""
    return [each.get("user_id") for each in mappings(envelope.get("authorizations")) if each.get("is_bot")]
