"""One WebSocket to Slack. The SDK speaks the protocol and pings; when to reconnect is the receiver's decision."""

import contextlib
import json
import select
import socket
import threading
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from slack_sdk.errors import SlackClientError
from slack_sdk.socket_mode.builtin import SocketModeClient

from agent.slack.api import Effect, SlackFailure, call_api

# The SDK closes a socket on which four pings in a row went unanswered.
PING_SECONDS = 4.0


def socket_address(app_token: str) -> str:
    """Holds a one-use ticket, so it is never logged."""
    url = call_api(app_token, lambda client: client.apps_connections_open(app_token=app_token)).get("url")
    if not isinstance(url, str) or not url.startswith(("wss://", "ws://")):
        raise SlackFailure("bad_response", Effect.UNCERTAIN)
    return url


class Line(SocketModeClient):
    def __init__(self, url: str, deliver: Callable[["Line", str], None], ping_seconds: float = PING_SECONDS) -> None:
        """Connects, or raises SlackFailure. `deliver` is called from another thread with each message."""
        self._deliver = deliver
        super().__init__("", auto_reconnect_enabled=False, ping_interval=ping_seconds, receive_buffer_size=65536)
        self.wss_uri = url
        # The SDK takes the proxy from the environment but ignores no_proxy, and can tunnel only TLS.
        if url.startswith("ws://") or proxy_bypass(urlsplit(url).netloc):
            self.proxy = None
        self.connect()
        self.opened_at = time.monotonic()
        if not self.is_connected():
            self.hang_up()
            raise SlackFailure("socket_refused", Effect.NOT_NOW)

    def enqueue_message(self, message: str) -> None:
        # Past the SDK's pool of threads, which would reorder messages and reconnect by itself.
        self._deliver(self, message)

    @property
    def _socket(self) -> socket.socket | None:
        return self.current_session.sock if self.current_session else None

    @property
    def is_open(self) -> bool:
        if (sock := self._socket) is None:
            return False
        # The SDK does not notice that the other side has hung up until its pings have failed for a while.
        hang_ups = select.poll()
        try:
            hang_ups.register(sock, getattr(select, "POLLRDHUP", 0))
        except ValueError:
            return False
        return not hang_ups.poll(0)

    def acknowledge(self, envelope_id: str, answer: dict[str, Any] | None) -> None:
        # When this is lost Slack sends the envelope again, and intake recognises it.
        with contextlib.suppress(SlackClientError):
            self.send_message(json.dumps({"envelope_id": envelope_id} | ({"payload": answer} if answer else {})))

    def hang_up(self) -> None:
        """Slack stops using the socket at once. The SDK's threads take seconds to end, so nobody waits for them."""
        if sock := self._socket:
            with contextlib.suppress(OSError):
                # The plain socket's method: TLS's own would leave another thread writing unencrypted.
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
        threading.Thread(target=self.close, daemon=True).start()
