"""Signed requests to the application, with Slack's retries."""

import contextlib
import hashlib
import hmac
import http.client
import json
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from .api_chat import answer_in_place
from .blocks import checked_modal
from .inputs import inputs_of
from .state import Json, Push, SlackError
from .workspace import EVENTS_PATH, Workspace

COMMANDS_PATH = "/slack/commands"
INTERACTIONS_PATH = "/slack/interactions"
ACK_SECONDS = 3
RETRY_DELAYS = (0, 60, 300)
# What Slack's client notes on a modal until its next submission is answered.
ON_SCREEN = ("errors", "trouble", "is_submitting")
TROUBLE = "We had some trouble connecting. Try again?"


@dataclass(frozen=True)
class AppReply:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


# Takes the path, body and headers. Raises TimeoutError or ConnectionError when nothing answers.
Transport = Callable[[str, bytes, dict[str, str]], AppReply | int]


def http_transport(app_url: str) -> Transport:
    url = urlsplit(app_url)

    def send(path: str, body: bytes, headers: dict[str, str]) -> AppReply:
        connection = http.client.HTTPConnection(url.netloc, timeout=ACK_SECONDS)
        try:
            connection.request("POST", url.path.rstrip("/") + path, body, headers)
            response = connection.getresponse()
            return AppReply(response.status, response.read(), dict(response.getheaders()))
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException) as error:
            raise ConnectionError(type(error).__name__) from error
        finally:
            connection.close()

    return send


class Courier:
    """Sends on the caller's thread, or from its own threads once `start` is called."""

    def __init__(self, workspace: Workspace, signing_secret: str, transport: Transport | None) -> None:
        self.workspace = workspace
        self.signing_secret = signing_secret
        self.transport = transport
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._busy_channels: set[str] = set()

    def headers(self, push: Push) -> dict[str, str]:
        timestamp = str(int(time.time()))
        digest = hmac.new(self.signing_secret.encode(), f"v0:{timestamp}:{push.body}".encode(), hashlib.sha256)
        headers = {
            "Content-Type": "application/json" if push.path == EVENTS_PATH else "application/x-www-form-urlencoded",
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": "v0=" + digest.hexdigest(),
        }
        if push.attempts:
            number = min(push.attempts, len(RETRY_DELAYS))
            headers |= {"X-Slack-Retry-Num": str(number), "X-Slack-Retry-Reason": push.reason or "http_timeout"}
        return headers

    def send(self, push: Push) -> None:
        if self._thread:
            with self.workspace.lock:
                self.workspace.state.pushes.append(push)
                self.workspace.unsaved = True
        else:
            self._deliver(push)

    def send_due(self, *, echoes: bool) -> list[Push]:
        with self.workspace.lock:
            self.workspace.finish_scans()
            due = [push for push in self._due() if push.echo == echoes]
            for push in due:
                self.workspace.state.pushes.remove(push)
        for push in due:
            self._deliver(push)
        return due

    def _due(self) -> list[Push]:
        now = time.time()
        return [push for push in self.workspace.state.pushes if push.due <= now]

    def _deliver(self, push: Push) -> None:
        while self.attempt(push):
            if delay := RETRY_DELAYS[push.attempts - 1]:
                with self.workspace.lock:
                    push.due = time.time() + delay
                    self.workspace.state.pushes.append(push)
                return

    def attempt(self, push: Push) -> bool:
        """Send once, and say whether Slack would try again."""
        reply = self._call(push)
        push.attempts += 1
        push.status = reply.status if reply else None
        acknowledged = reply is not None and 200 <= reply.status < 300
        if push.path != EVENTS_PATH:
            with self.workspace.lock:
                self._show_outcome(push, reply if acknowledged else None)
            return False
        declined = reply is not None and "x-slack-no-retry" in map(str.lower, reply.headers)
        return not acknowledged and not declined and push.attempts <= len(RETRY_DELAYS)

    def _call(self, push: Push) -> AppReply | None:
        try:
            if self.transport is None:
                raise ConnectionError
            reply = self.transport(push.path, push.body.encode(), self.headers(push))
        except (TimeoutError, ConnectionError) as error:
            push.reason = "http_timeout" if isinstance(error, TimeoutError) else "connection_failed"
            return None
        reply = AppReply(reply) if isinstance(reply, int) else reply
        push.reason = "" if 200 <= reply.status < 300 else "http_error"
        return reply

    def _show_outcome(self, push: Push, reply: AppReply | None) -> None:
        """Commands and clicks are never retried: the person sees the answer, or that there was none."""
        user = push.user or ""
        if push.path == INTERACTIONS_PATH and (payload := _interaction(push))["type"] == "view_submission":
            self._settle_modal(user, payload["view"]["id"], reply)
            return
        if reply is None:
            self.workspace.whisper(user, push.channel, "Slackbot: that failed because the app did not respond.")
            return
        try:
            if push.path == COMMANDS_PATH and reply.body.strip():
                answer_in_place(self.workspace, user, push.channel, _answer_of(reply))
        except SlackError as error:
            if error.code != "no_text":
                self.workspace.whisper(user, push.channel, f"Slackbot: the app's answer was refused ({error.code}).")

    def _settle_modal(self, user: str, view_id: str, reply: AppReply | None) -> None:
        modals = self.workspace.state.modals
        if user not in modals or modals[user]["id"] != view_id:
            return
        modal = modals[user] = {key: value for key, value in modals[user].items() if key not in ON_SCREEN}
        try:
            if reply is None:
                raise SlackError("no_answer")
            if reply.body.strip() and (answered := _modal_after(modal, _answer_of(reply))):
                modals[user] = answered
            else:
                del modals[user]
        except SlackError as error:
            modal["trouble"] = f"{TROUBLE} ({error.code})"

    def start(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._pump, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def _pump(self) -> None:
        with ThreadPoolExecutor(8) as pool:
            while not self._stopping.wait(0.02):
                with self.workspace.lock:
                    self.workspace.finish_scans()
                    for push in self._due():
                        # One at a time per DM, so that a run can be repeated. `hold` is the way to reorder.
                        if push.channel not in self._busy_channels:
                            self._busy_channels.add(push.channel)
                            self.workspace.state.pushes.remove(push)
                            pool.submit(self._deliver_in_turn, push)

    def _deliver_in_turn(self, push: Push) -> None:
        try:
            self._deliver(push)
        finally:
            with self.workspace.lock:
                self._busy_channels.discard(push.channel)
                self.workspace.unsaved = True


def _interaction(push: Push) -> Json:
    return dict(json.loads(parse_qs(push.body)["payload"][0]))


def _modal_after(modal: Json, answer: Json) -> Json | None:
    match answer:
        case {"response_action": "errors", "errors": dict(errors)} if errors:
            inputs = {block["block_id"] for block in inputs_of(modal)}
            if errors.keys() - inputs or not all(error and isinstance(error, str) for error in errors.values()):
                raise SlackError("invalid_errors")
            return modal | {"errors": errors}
        case {"response_action": "update" | "push", "view": view}:
            # An input whose id comes again keeps what was entered, whatever its new initial value.
            return checked_modal(view) | {"id": modal["id"], "entered": modal.get("entered", {})}
        case {"response_action": "clear"}:
            return None
    if answer:
        raise SlackError("invalid_response")
    return None


def _answer_of(reply: AppReply) -> Json:
    with contextlib.suppress(ValueError):
        if isinstance(answer := json.loads(reply.body), dict):
            return answer
    return {"text": reply.body.decode(errors="replace")}
