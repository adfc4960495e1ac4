"""One request to the old bot, signed as Slack would sign it.

Connecting is a step of its own, because only a failure there shows for certain that nothing was sent.
"""

import json
import time
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import parse_qs, urlsplit

import requests
from django.conf import settings
from slack_sdk.signature import SignatureVerifier

from agent.slack.cutover.models import ForwardKind, ForwardState

MAX_ANSWER_BYTES = 100_000
RESPONSE_URL_ORIGIN = "https://hooks.slack.com"
OPENERS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


class NotSent(Exception):
    def __init__(self, code: str) -> None:
        self.code = code


@dataclass(frozen=True)
class Fate:
    state: ForwardState
    code: str = ""


@dataclass(frozen=True)
class Line:
    """An open connection, good for one request."""

    kind: ForwardKind
    connection: HTTPConnection
    path: str = field(repr=False)

    def send(self, body: str) -> Fate:
        try:
            self.connection.request("POST", self.path, body.encode(), self._headers(body))
            response = self.connection.getresponse()
            answer = response.read(MAX_ANSWER_BYTES) if self.kind == ForwardKind.COMMAND else b""
        except (OSError, HTTPException, ValueError) as error:
            return Fate(ForwardState.UNKNOWN, "timeout" if isinstance(error, TimeoutError) else "connection_lost")
        if response.status >= 300:
            # A server error can come after the work was done. A redirect or a refusal cannot.
            state = ForwardState.UNKNOWN if response.status >= 500 else ForwardState.FAILED
            return Fate(state, f"http_{response.status}")
        return _relay(answer, body) if answer.strip() not in (b"", b"{}") else Fate(ForwardState.ACCEPTED)

    def close(self) -> None:
        self.connection.close()

    def _headers(self, body: str) -> dict[str, str]:
        timestamp = str(int(time.time()))
        return {
            "Content-Type": FORM if self.kind in (ForwardKind.COMMAND, ForwardKind.INTERACTION) else JSON,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": SignatureVerifier(_secret()).generate_signature(timestamp=timestamp, body=body) or "",
        }


def connect(kind: ForwardKind) -> Line:
    own = {
        ForwardKind.COMMAND: settings.OLD_BOT_COMMANDS_URL,
        ForwardKind.INTERACTION: settings.OLD_BOT_INTERACTIONS_URL,
    }
    if not (address := own.get(kind) or settings.OLD_BOT_URL):
        raise NotSent("no_address")
    if not _secret():
        raise NotSent("no_secret")
    try:
        url = urlsplit(address)
        opener = OPENERS.get(url.scheme)
        if opener is None or not url.hostname or not address.isascii() or " " in address:
            raise NotSent("bad_address")
        connection = opener(url.hostname, url.port or opener.default_port, timeout=settings.OLD_BOT_TIMEOUT)
        connection.connect()
    except OSError:
        raise NotSent("unreachable") from None
    except (ValueError, HTTPException):
        raise NotSent("bad_address") from None
    return Line(kind, connection, (url.path or "/") + (f"?{url.query}" if url.query else ""))


def _secret() -> str:
    return settings.OLD_BOT_SIGNING_SECRET or settings.SLACK_SIGNING_SECRET


def _relay(answer: bytes, command: str) -> Fate:
    """A bot may answer a command in its acknowledgement. Slack has had ours, so that goes to the response URL."""
    address = parse_qs(command).get("response_url", [""])[0]
    api = urlsplit(settings.SLACK_API_URL)
    if address.startswith((f"{RESPONSE_URL_ORIGIN}/", f"{api.scheme}://{api.netloc}/")):
        try:
            response = requests.post(
                address, json=_as_message(answer), timeout=settings.OLD_BOT_TIMEOUT, allow_redirects=False
            )
        except requests.RequestException:
            return Fate(ForwardState.UNKNOWN, "answer_not_relayed")
        if response.status_code == 200:
            return Fate(ForwardState.ACCEPTED)
    return Fate(ForwardState.UNKNOWN, "answer_not_relayed")


def _as_message(answer: bytes) -> dict[str, Any]:
    try:
        message = json.loads(answer)
    except ValueError:
        message = None
    return message if isinstance(message, dict) else {"text": answer.decode(errors="replace")}
