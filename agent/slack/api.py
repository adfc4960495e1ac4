"""Calls to Slack's Web API. Every failure says whether Slack may have acted all the same."""

import http.client
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

from django.conf import settings
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

FILE_HOST = ("https", "files.slack.com")
# On Enterprise Grid the first host redirects to this one, which wants the token again.
GRID_FILE_HOST = ("https", "files-origin.slack.com")
DEAD_TOKEN_CODES = frozenset({"invalid_auth", "token_revoked", "token_expired", "account_inactive", "not_authed"})
_MAY_HAVE_ACTED_CODES = frozenset({"internal_error", "fatal_error", "request_timeout", "service_unavailable"})
MAX_RETRY_AFTER = 3600.0

# `acceptance` puts a client here that writes to test accounts only.
client_factory: ContextVar[Callable[..., WebClient]] = ContextVar("slack_client_factory", default=WebClient)


class Effect(Enum):
    REFUSED = auto()  # Slack did nothing, and would say the same again.
    NOT_NOW = auto()  # Slack did nothing. A later try may work.
    UNCERTAIN = auto()  # Slack may have acted.


class SlackFailure(Exception):
    def __init__(self, code: str, effect: Effect, retry_after: float = 0) -> None:
        super().__init__(code)
        self.code = code[:100]
        self.effect = effect
        self.retry_after = retry_after


def call_api(token: str, request: Callable[[WebClient], SlackResponse], timeout: float | None = None) -> dict[str, Any]:
    # The default retry handler resends after a dropped connection, which can post twice.
    client = client_factory.get()(
        token, base_url=settings.SLACK_API_URL, timeout=int(timeout or settings.SLACK_TIMEOUT), retry_handlers=[]
    )
    with _named_failures():
        data = request(client).data
    if not isinstance(data, dict):
        raise SlackFailure("bad_response", Effect.UNCERTAIN)
    return data


def is_slack_file_address(url: str) -> bool:
    """Whether the address may be given our token or a file's bytes."""
    try:
        address, api = urlsplit(url), urlsplit(settings.SLACK_API_URL)
    except ValueError:
        return False
    origin = (address.scheme, address.netloc.lower())
    is_own_api = origin == (api.scheme, api.netloc.lower()) and api.hostname != "slack.com"
    return origin in (FILE_HOST, GRID_FILE_HOST) or is_own_api


def failure_for_status(status: int, retry_after: str | None) -> SlackFailure:
    if status == 429:
        seconds = float(retry_after) if retry_after and retry_after.strip().isdigit() else 30.0
        return SlackFailure("ratelimited", Effect.NOT_NOW, min(max(seconds, 1), MAX_RETRY_AFTER))
    return SlackFailure(f"http_{status}", Effect.REFUSED if 400 <= status < 500 and status != 408 else Effect.UNCERTAIN)


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _failure_for_response(error.response) from None
    except (OSError, http.client.HTTPException, SlackClientError, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, ConnectionRefusedError | socket.gaierror | ssl.SSLCertVerificationError):
            raise SlackFailure("unreachable", Effect.NOT_NOW) from None
        code = "timeout" if isinstance(cause, TimeoutError) else "response_lost"
        raise SlackFailure(code, Effect.UNCERTAIN) from None


def _failure_for_response(response: object) -> SlackFailure:
    if not isinstance(response, SlackResponse):
        return SlackFailure("bad_response", Effect.UNCERTAIN)
    code = str(response.data.get("error", "")) if isinstance(response.data, dict) else ""
    retry_after = next((value for name, value in response.headers.items() if name.lower() == "retry-after"), None)
    if code in ("ratelimited", "rate_limited"):
        return failure_for_status(429, retry_after)
    if response.status_code != 200:
        return failure_for_status(response.status_code, retry_after)
    # For a body that is not JSON, the SDK makes up a sentence in place of a code.
    if not code.isidentifier():
        return SlackFailure("bad_response", Effect.UNCERTAIN)
    return SlackFailure(code, Effect.UNCERTAIN if code in _MAY_HAVE_ACTED_CODES else Effect.REFUSED)
