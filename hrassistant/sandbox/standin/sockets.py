"""Socket Mode: tickets, sockets, envelopes and their acknowledgements."""

import contextlib
import json
import logging
import queue
import random
import secrets
import socket
import threading
import uuid
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame
from websockets.http11 import Request, Response
from websockets.sync.server import Server, ServerConnection, serve

from .httpd import HOST
from .outbound import ACK_SECONDS, COMMANDS_PATH, AppReply
from .state import APP_ID, Json, SlackError
from .workspace import EVENTS_PATH

MAX_SOCKETS = 10
DISCONNECT_REASONS = ("warning", "refresh_requested", "link_disabled")
# Slack does not say that it keeps an event for an app with no socket open, so the stand-in loses it.
LOST = AppReply(503, headers={"X-Slack-No-Retry": "1"})
# The library logs addresses and frames, which hold tickets and people's text.
_QUIET = logging.Logger("sockets", logging.CRITICAL)


class _Socket(ServerConnection):
    is_silent = False

    def process_event(self, event: Request | Response | Frame) -> None:
        if not self.is_silent:
            super().process_event(event)

    def send_data(self) -> None:
        if self.is_silent:
            self.protocol.data_to_send()
        else:
            super().send_data()

    def cut(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)


class Sockets:
    def __init__(self, app_token: str) -> None:
        self.app_token = app_token
        self.ack_seconds: float = ACK_SECONDS
        self.is_enabled = True
        self.opened = 0
        self._lock = threading.Lock()
        self._tickets: set[str] = set()
        self._open: list[_Socket] = []
        self._acks: dict[str, queue.SimpleQueue[Json]] = {}
        self._server: Server = serve(
            self._serve,
            HOST,
            0,
            create_connection=_Socket,
            process_request=self._admit,
            compression=None,
            ping_interval=None,
            close_timeout=1,
            logger=_QUIET,
        )
        self._port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def count(self) -> int:
        return len(self._sockets())

    def close(self) -> None:
        self.drop()
        self._server.shutdown()

    def new_address(self) -> str:
        ticket = secrets.token_hex(16)
        with self._lock:
            self._tickets.add(ticket)
        return f"ws://{HOST}:{self._port}/link/?ticket={ticket}&app_id={APP_ID}"

    def drop(self) -> None:
        """Cut every socket without a word."""
        for each in self._sockets():
            self._forget(each)
            each.cut()

    def go_silent(self) -> None:
        """The open sockets stay open, and carry nothing more in either direction: not even a pong."""
        for each in self._sockets():
            each.is_silent = True

    def disconnect(self, reason: str = "refresh_requested") -> None:
        """A `warning` leaves the socket open. After `link_disabled`, new ones are turned away until `heal`."""
        if reason not in DISCONNECT_REASONS:
            raise SlackError("unknown_reason")
        self.is_enabled = self.is_enabled and reason != "link_disabled"
        for each in self._sockets():
            _tell(each, {"type": "disconnect", "reason": reason})
            if reason != "warning":
                self._forget(each)
                each.close()

    def send(self, path: str, body: bytes, headers: dict[str, str]) -> AppReply:
        """A transport: the request that HTTP would have carried goes down any one socket."""
        if not (sockets := self._sockets()):
            return LOST
        envelope_id = str(uuid.uuid4())
        acks = self._acks[envelope_id] = queue.SimpleQueue()
        try:
            _tell(random.choice(sockets), {"envelope_id": envelope_id, **_envelope(path, body.decode(), headers)})
            answer = acks.get(timeout=self.ack_seconds).get("payload")
        except queue.Empty:
            raise TimeoutError from None
        finally:
            del self._acks[envelope_id]
        return AppReply(200, json.dumps(answer).encode() if answer else b"")

    def _sockets(self) -> list[_Socket]:
        with self._lock:
            return list(self._open)

    def _forget(self, connection: _Socket) -> None:
        with self._lock:
            self._open = [each for each in self._open if each is not connection]

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        ticket = parse_qs(urlsplit(request.path).query).get("ticket", [""])[0]
        with self._lock:
            if ticket not in self._tickets or len(self._open) >= MAX_SOCKETS:
                return connection.respond(401, "The ticket is unknown or used, or too many sockets are open.")
            self._tickets.remove(ticket)
        return None

    def _serve(self, connection: ServerConnection) -> None:
        assert isinstance(connection, _Socket)
        if not self.is_enabled:
            _tell(connection, {"type": "disconnect", "reason": "link_disabled"})
            return
        with self._lock:
            self._open.append(connection)
            self.opened += 1
            hello = {"type": "hello", "num_connections": len(self._open), "connection_info": {"app_id": APP_ID}}
            _tell(connection, hello)
        try:
            with contextlib.suppress(ConnectionClosed, ValueError):
                for message in connection:
                    ack = json.loads(message)
                    if isinstance(ack, dict) and (acks := self._acks.get(str(ack.get("envelope_id")))):
                        acks.put(ack)
        finally:
            self._forget(connection)


def _tell(connection: ServerConnection, message: Json) -> None:
    with contextlib.suppress(ConnectionClosed):
        connection.send(json.dumps(message))


def _envelope(path: str, body: str, headers: Mapping[str, str]) -> dict[str, Any]:
    if path == EVENTS_PATH:
        attempt = int(headers.get("X-Slack-Retry-Num", 0))
        retry = {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        return {"type": "events_api", "payload": json.loads(body), "accepts_response_payload": False, **retry}
    form = dict(parse_qsl(body, keep_blank_values=True))
    if path == COMMANDS_PATH:
        return {"type": "slash_commands", "payload": form, "accepts_response_payload": True}
    payload = json.loads(form["payload"])
    return {"type": "interactive", "payload": payload, "accepts_response_payload": payload["type"] != "block_actions"}
