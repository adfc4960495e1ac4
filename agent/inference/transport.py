"""HTTP calls to the local model server. Needs no Django, so that a file reader's subprocess can use it."""

import hmac
import json
import os
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from agent.inference.catalog import PRIORITY_HEADER, Priority
from agent.inference.errors import InferenceError, InferenceFailure
from agent.inference.provision import EXPLANATIONS, absence
from hrassistant.home import home_dir
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.ports import is_loopback

URL_VARIABLE = "HRASSISTANT_MODEL_SERVER_URL"
TOKEN_VARIABLE = "HRASSISTANT_MODEL_SERVER_TOKEN"
# Ingestion waits behind every chat, which on a busy morning takes minutes.
TIMEOUT_SECONDS = {Priority.TRIAGE: 8.0, Priority.CHAT: 30.0, Priority.INGESTION: 600.0}

_FAILURE_BY_STATUS: dict[int, InferenceFailure] = {
    HTTPStatus.BAD_REQUEST: InferenceFailure.REJECTED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: InferenceFailure.REJECTED,
    HTTPStatus.SERVICE_UNAVAILABLE: InferenceFailure.NOT_READY,
}
# Employees' questions must not leave for a proxy that the environment happens to name.
_opener = build_opener(ProxyHandler({}))


def announcement_path() -> Path:
    return home_dir() / "model-server.url"


def server_url() -> str:
    if configured := os.environ.get(URL_VARIABLE):
        return configured.rstrip("/")
    if reason := absence():
        raise InferenceError(InferenceFailure.UNREACHABLE, EXPLANATIONS[reason])
    try:
        return announcement_path().read_text().strip()
    except OSError:
        raise InferenceError(
            InferenceFailure.UNREACHABLE, gettext_noop("The local model server is not running.")
        ) from None


def post_json(path: str, payload: dict[str, Any], priority: Priority) -> Any:
    return post(path, json.dumps(payload).encode(), "application/json", priority)


def post(path: str, body: bytes, content_type: str, priority: Priority) -> Any:
    headers = {"Content-Type": content_type, PRIORITY_HEADER: priority.name}
    return send(request_to(server_url() + path, body, headers), TIMEOUT_SECONDS[priority])


def request_to(url: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Request:
    request = Request(url, body, headers or {})
    if credentials := _credentials():
        request.add_unredirected_header("Authorization", credentials)
    return request


def is_authorised(authorization: str) -> bool:
    """For the server. Without a token it listens on loopback alone, and answers anyone."""
    return not _credentials() or hmac.compare_digest(authorization.encode(), _credentials().encode())


def require_token_beyond_loopback(host: str) -> None:
    if not is_loopback(host) and not _credentials():
        raise SetupError(f"Any machine could use a model server on {host}: set {TOKEN_VARIABLE} on all of yours.")


def _credentials() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return f"Bearer {token}" if token else ""


def send(request: Request, timeout: float) -> Any:
    try:
        with _opener.open(request, timeout=timeout) as response:
            return json.load(response)
    except HTTPError as error:
        failure = _FAILURE_BY_STATUS.get(error.code, InferenceFailure.PROVIDER_ERROR)
        raise InferenceError(failure, _explanation(error)) from None
    except (OSError, HTTPException) as error:
        if isinstance(getattr(error, "reason", error), TimeoutError):
            message = gettext_noop("The local model server did not answer within %(limit)s seconds.")
            raise InferenceError(InferenceFailure.TIMEOUT, message % {"limit": f"{timeout:g}"}) from None
        raise InferenceError(
            InferenceFailure.UNREACHABLE, gettext_noop("The local model server cannot be reached.")
        ) from None
    except ValueError:
        raise unreadable_answer() from None


def another_model(wanted: str) -> InferenceError:
    message = gettext_noop("The model server does not run %(model)s: restart it with the same model settings.")
    return InferenceError(InferenceFailure.NOT_READY, message % {"model": wanted})


def unreadable_answer() -> InferenceError:
    return InferenceError(InferenceFailure.BAD_RESPONSE, gettext_noop("The model server's answer could not be read."))


def _explanation(error: HTTPError) -> str:
    try:
        with error:
            return str(json.load(error)["error"]["message"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return gettext_noop("The local model server answered with status %(status)d.") % {"status": error.code}
