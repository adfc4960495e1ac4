"""The chat page. Each view passes one thing that a person did to the stand-in, which tells the application."""

import base64
import csv
import io
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from . import cast
from .relay import RelayError, relay

MOST_FILES = 10
MOST_MEGABYTES = 50  # Above the assistant's own limit, so that its refusal can be seen.
MOST_CHARACTERS = 40_000
UPLOAD_METHOD = "files.getUploadURLExternal"
PAGE_OPERATIONS = {"click", "submit", "close_modal", "open_home", "edit"}
PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
PICTURE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}

View = Callable[..., HttpResponse]


def reports_errors(view: View) -> View:
    @wraps(view)
    def reporting(request: HttpRequest, **path: str) -> HttpResponse:
        try:
            return view(request, **path)
        except RelayError as error:
            return JsonResponse({"error": str(error)}, status=error.status)

    return reporting


@require_GET
@never_cache
def chat(request: HttpRequest) -> HttpResponse:
    try:
        people = cast.register_people()
    except RelayError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=error.status)
    regions = {person.region for person in people}
    context = {
        "people": [asdict(person) for person in people],
        "tour": [step for step in cast.tour() if all(prompt.region in regions for prompt in step.prompts)],
        "quotes_only": not settings.CHAT_MODEL,
        "reset_command": settings.SLACK_RESET_COMMAND,
    }
    response = render(request, "sandbox/chat.html", context)
    response["Content-Security-Policy"] = PAGE_POLICY
    return response


@require_GET
@never_cache
@reports_errors
def conversation(request: HttpRequest) -> HttpResponse:
    seen = relay("conversation", {"user": request.GET.get("user", "")})
    return JsonResponse(seen | {"uploads_broken": UPLOAD_METHOD in seen["failing"]})


def _attachments(request: HttpRequest) -> list[dict[str, Any]]:
    uploads = request.FILES.getlist("files")
    if len(uploads) > MOST_FILES or sum(upload.size or 0 for upload in uploads) > MOST_MEGABYTES * 1024 * 1024:
        limits = {"files": MOST_FILES, "megabytes": MOST_MEGABYTES}
        raise RelayError(_("A message here holds up to %(files)d files and %(megabytes)d MB.") % limits)
    files = [(upload.name, upload.read()) for upload in uploads]
    if sample := cast.sample_named(request.POST.get("sample", "")):
        files.append((sample.name, sample.read_bytes()))
    return [{"name": name, "base64": base64.b64encode(content).decode()} for name, content in files]


@require_POST
@reports_errors
def send(request: HttpRequest) -> HttpResponse:
    # Forms turn each line break into two characters, which Slack never sends.
    text, forwarded, table = (
        request.POST.get(key, "").replace("\r\n", "\n") for key in ("text", "forward_text", "table")
    )
    files = _attachments(request)
    if not (text + forwarded + table).strip() and not files:
        raise RelayError(_("Type a message or attach a file."))
    if len(text + forwarded + table) > MOST_CHARACTERS:
        raise RelayError(_("Slack takes up to %(count)d characters in a message.") % {"count": MOST_CHARACTERS})
    if not request.POST.get("user"):
        raise RelayError(_("Pick a person first."))
    message = {"user": request.POST["user"], "text": text, "files": files, "thread_ts": request.POST.get("thread_ts")}
    forward = {"author": request.POST.get("forward_author", ""), "text": forwarded} if forwarded else None
    quoted = {"forward": forward, "table": list(csv.reader(io.StringIO(table, newline=""), "excel-tab"))}
    return JsonResponse(relay("type", message | quoted | {"registered": settings.SLACK_RESET_COMMAND}))


@require_POST
@reports_errors
def act(request: HttpRequest, operation: str) -> HttpResponse:
    if operation not in PAGE_OPERATIONS:
        raise Http404
    try:
        arguments = dict(json.loads(request.POST.get("arguments", "")))
    except (TypeError, ValueError):
        raise RelayError(_("The request's arguments are not a JSON object.")) from None
    return JsonResponse(relay(operation, arguments))


@require_POST
@reports_errors
def switch_uploads(request: HttpRequest) -> HttpResponse:
    if request.POST.get("broken") == "true":
        return JsonResponse(relay("fail", {"target": UPLOAD_METHOD, "fault": "file_uploads_disabled", "times": None}))
    return JsonResponse(relay("heal", {"target": UPLOAD_METHOD}))


@require_GET
@reports_errors
def file(request: HttpRequest, file_id: str) -> HttpResponse:
    """Only bytes that start as a raster picture are shown. Anything else, SVG and HTML included, is a download."""
    stored = relay("file", {"file": file_id})
    content = base64.b64decode(stored["base64"])
    picture = next((kind for start, kind in PICTURE_TYPES.items() if content.startswith(start)), None)
    response = HttpResponse(content, picture or "application/octet-stream")
    response["Content-Disposition"] = content_disposition_header(not picture, stored["name"]) or "attachment"
    response["Content-Security-Policy"] = "default-src 'none'; sandbox"
    response["X-Content-Type-Options"] = "nosniff"
    response["Cache-Control"] = "private, max-age=3600"
    return response
