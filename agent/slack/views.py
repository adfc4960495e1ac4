"""Slack's three request URLs: verify the raw bytes, store, acknowledge."""

import json
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from slack_sdk.signature import SignatureVerifier

from agent.slack.applications import Application, application_named
from agent.slack.arrivals import keep, take_in_turn
from agent.slack.intake import asker_of, receive
from agent.slack.payloads import MalformedPayload


class Acknowledgement(HttpResponse):
    """The server closes a response after sending it, so the rest of intake keeps Slack waiting for nothing."""

    def __init__(self, afterwards: Callable[[], None]) -> None:
        super().__init__(headers={"Content-Length": "0"})
        self._afterwards = afterwards

    def close(self) -> None:
        try:
            self._afterwards()
        finally:
            super().close()


def from_slack(view: Callable[[HttpRequest, Application], HttpResponse]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    @require_POST
    @wraps(view)
    def verified(request: HttpRequest, name: str = "") -> HttpResponse:
        name = name or settings.SLACK_DEFAULT_APPLICATION
        if name not in settings.SLACK_APPLICATIONS:
            raise Http404
        application = application_named(name)
        if not _is_signed(request, application.credentials.signing_secret):
            return HttpResponse("The Slack signature is missing, wrong or too old.", "text/plain", status=401)
        try:
            return view(request, application)
        except MalformedPayload as error:
            return HttpResponse(str(error), "text/plain", status=400, headers={"X-Slack-No-Retry": "1"})

    return verified


@from_slack
def events(request: HttpRequest, application: Application) -> HttpResponse:
    envelope = _json_object(request.body)
    if sender := asker_of(envelope):
        keep(application, sender, envelope)
        return Acknowledgement(partial(take_in_turn, application, sender, envelope))
    return _acknowledge(receive(application, "events", envelope))


@from_slack
def commands(request: HttpRequest, application: Application) -> HttpResponse:
    return _acknowledge(receive(application, "commands", request.POST.dict()))


@from_slack
def interactions(request: HttpRequest, application: Application) -> HttpResponse:
    return _acknowledge(receive(application, "interactions", _json_object(request.POST.get("payload", ""))))


def _acknowledge(body: dict[str, Any] | None) -> HttpResponse:
    return JsonResponse(body) if body else HttpResponse()


def _is_signed(request: HttpRequest, secret: str) -> bool:
    try:
        return bool(secret) and SignatureVerifier(secret).is_valid_request(request.body, dict(request.headers))
    except (ValueError, TypeError, OverflowError):
        return False


def _json_object(raw: bytes | str) -> dict[str, Any]:
    try:
        payload = json.loads(raw)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise MalformedPayload("The payload is not a JSON object.")
    return payload
