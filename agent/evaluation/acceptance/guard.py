"""Every call to Slack's Web API passes here during a run. What is not known to be harmless is refused."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from agent.slack.api import Effect, SlackFailure, client_factory

REFUSAL = "not_a_test_account"
RESERVE_UPLOAD = "files.getUploadURLExternal"
# An upload slot shows nobody anything until it is completed.
HARMLESS = {"auth.test", "users.info", "files.info", "conversations.history", "conversations.replies", RESERVE_UPLOAD}
NAMES_ITS_CHANNEL = {
    "chat.postMessage": "channel",
    "reactions.add": "channel",
    "reactions.remove": "channel",
    "files.completeUploadExternal": "channel_id",
}


class Guard:
    def __init__(self, user_ids: Iterable[str]) -> None:
        self.user_ids = frozenset(user_ids)
        self.held_back = 0
        # Learned from Slack's own answers, never from our records.
        self._channels: set[str] = set()
        self._uploads: set[str] = set()
        self._simulated: dict[str, str] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = client_factory.set(partial(_GuardedClient, self))
        try:
            yield
        finally:
            client_factory.reset(token)

    @contextmanager
    def simulating(self, method: str, code: str) -> Iterator[None]:
        """Refuse a method as Slack would, since nobody should take a scope from a live app to try it."""
        self._simulated[method] = code
        try:
            yield
        finally:
            del self._simulated[method]

    def admit(self, method: str, arguments: dict[str, Any]) -> None:
        if not self._allows(method, arguments):
            self.held_back += 1
            raise SlackFailure(REFUSAL, Effect.REFUSED)
        if method in self._simulated:
            raise SlackFailure(self._simulated[method], Effect.REFUSED)

    def learn(self, method: str, response: SlackResponse) -> None:
        if method == "conversations.open":
            self._channels.add(response["channel"]["id"])
        elif method == RESERVE_UPLOAD:
            self._uploads.add(response["file_id"])

    def _allows(self, method: str, arguments: dict[str, Any]) -> bool:
        if method == "conversations.open":
            return str(arguments.get("users")) in self.user_ids and not arguments.get("channel")
        if method == "files.delete":
            return arguments.get("file") in self._uploads
        if method in NAMES_ITS_CHANNEL:
            return arguments.get(NAMES_ITS_CHANNEL[method]) in self._channels and not arguments.get("channels")
        return method in HARMLESS


class _GuardedClient(WebClient):
    def __init__(self, guard: Guard, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._guard = guard

    def api_call(self, api_method: str, **kwargs: Any) -> SlackResponse:
        arguments = {
            name: value for part in ("params", "data", "json") for name, value in (kwargs.get(part) or {}).items()
        }
        self._guard.admit(api_method, arguments)
        response = super().api_call(api_method, **kwargs)
        self._guard.learn(api_method, response)
        return response
