"""Every call from the application: its token, scope, rate limit, planned fault and line in the log."""

import json
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from . import api_chat, api_files, api_reads
from .faults import DOWNLOAD, RESPONSE_URL, UPLOAD, Fault, FaultKind, FaultPlan
from .httpd import Request, Response, json_response
from .sockets import Sockets
from .state import Json, SlackError
from .tiers import Tiers
from .workspace import Workspace

LOGIN_PAGE = b"<!DOCTYPE html><html><head><title>Slack</title></head><body><h1>Sign in to Sandbox</h1></body></html>"
TO_LOGIN = Response(302, headers={"Location": "/signin"})


@dataclass(frozen=True)
class Method:
    run: Callable[[Workspace, Json], Json] | None  # None for the one that takes the app-level token.
    scope: str | None = None
    reads_json: bool = False  # The other methods ignore a JSON body, as Slack's do.


METHODS = {
    "apps.connections.open": Method(None),
    "auth.test": Method(api_reads.auth_test, reads_json=True),
    "chat.getPermalink": Method(api_chat.get_permalink),
    "chat.postEphemeral": Method(api_chat.post_ephemeral, "chat:write", reads_json=True),
    "chat.postMessage": Method(api_chat.post_message, "chat:write", reads_json=True),
    "chat.update": Method(api_chat.update_message, "chat:write", reads_json=True),
    "conversations.history": Method(api_reads.history),
    "conversations.list": Method(api_reads.list_conversations, "im:read"),
    "conversations.open": Method(api_reads.open_conversation, "im:write", reads_json=True),
    "conversations.replies": Method(api_reads.replies),
    "files.completeUploadExternal": Method(api_files.complete_upload, "files:write", reads_json=True),
    "files.getUploadURLExternal": Method(api_files.get_upload_url, "files:write"),
    "files.delete": Method(api_files.delete_file, "files:write", reads_json=True),
    "files.info": Method(api_files.file_info, "files:read"),
    "files.upload": Method(api_files.old_upload),
    "reactions.add": Method(api_chat.add_reaction, "reactions:write", reads_json=True),
    "reactions.remove": Method(api_chat.remove_reaction, "reactions:write", reads_json=True),
    "users.info": Method(api_reads.user_info, "users:read"),
    "users.list": Method(api_reads.list_users, "users:read"),
    "users.lookupByEmail": Method(api_reads.user_by_email, "users:read.email"),
    "views.open": Method(api_chat.open_view, reads_json=True),
    "views.publish": Method(api_chat.publish_view, reads_json=True),
}


@dataclass
class Call:
    method: str
    args: Json
    at: float = field(default_factory=lambda: time.time())  # Looked up per call, so that a moved clock counts.
    had_token: bool = False
    fault: Fault | None = None
    error: str | None = None
    acted: bool = False


def _json_object(body: bytes) -> Json:
    try:
        value = json.loads(body or b"{}")
    except ValueError:
        raise SlackError("invalid_json") from None
    if not isinstance(value, dict):
        raise SlackError("json_not_object")
    return value


def _arguments(request: Request, reads_json: bool) -> Json:
    args: Json = dict(parse_qsl(request.query))
    if request.content_type == "application/x-www-form-urlencoded":
        return args | dict(parse_qsl(request.body.decode(errors="replace")))
    return args | _json_object(request.body) if request.content_type == "application/json" and reads_json else args


def _too_many(seconds: float) -> Response:
    return json_response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": str(math.ceil(seconds))})


class Gateway:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.plan = FaultPlan()
        self.calls: deque[Call] = deque(maxlen=20_000)
        self.post_burst: int | None = None  # Posts allowed at once before one a second applies; None for no limit.
        self.tiers: Tiers | None = None
        self.grid_file_origin = ""  # On Enterprise Grid, the second host, which holds the files.
        self.released = threading.Event()
        self.sockets: Sockets | None = None
        self._busy_until: dict[str, float] = {}

    def handle(self, request: Request, *, on_grid_host: bool = False) -> Response:
        try:
            match request.path.strip("/").split("/"):
                case ["api", name] if name in METHODS:
                    args = _arguments(request, METHODS[name].reads_json)
                    token = args.pop("token", None) or request.token
                    return self._serve(Call(name, args, had_token=bool(token)), lambda: self._api(name, args, token))
                case ["api", _]:
                    raise SlackError("unknown_method")
                case ["upload", "v1", file_id]:
                    call = Call(UPLOAD, {"file": file_id, "length": len(request.body)}, had_token=bool(request.token))
                    return self._serve(call, lambda: self._upload(file_id, request.body))
                case ["files-pri", *_] if self.grid_file_origin and not on_grid_host:
                    return Response(302, headers={"Location": self.grid_file_origin + request.path})
                case ["files-pri", folder, *_]:
                    file_id = folder.partition("-")[2]
                    call = Call(DOWNLOAD, {"file": file_id}, had_token=bool(request.token))
                    return self._serve(call, lambda: self._download(file_id, request.token))
                case ["respond", key]:
                    args = _json_object(request.body)
                    return self._serve(Call(RESPONSE_URL, args), lambda: self._respond(key, args))
                case ["files" | "archives", *_]:
                    return TO_LOGIN
                case ["signin"]:
                    return Response(200, LOGIN_PAGE, "text/html; charset=utf-8")
        except SlackError as error:
            return json_response(error.body)
        return Response(404, b"Not found")

    def _serve(self, call: Call, work: Callable[[], Response]) -> Response:
        with self.workspace.lock:
            self.calls.append(call)
            call.fault = fault = self.plan.draw(call.method)
            released = self.released
        if fault is None:
            return self._act(call, work)
        response = self._act(call, work) if fault.acts else None
        if fault.kind == FaultKind.STALL:
            released.wait(fault.seconds)
            return response or self._act(call, work)
        if fault.kind == FaultKind.HALF and response:
            return Response(response.status, response.body, response.content_type, cut_at=len(response.body) // 2)
        return self._spoiled(call, fault)

    def _spoiled(self, call: Call, fault: Fault) -> Response:
        match fault.kind:
            case FaultKind.ERROR:
                return self._refusal(call, SlackError(fault.code), 500)
            case FaultKind.HTTP:
                return Response(fault.status, b"<html><body>Server Error</body></html>", "text/html")
            case FaultKind.RATE_LIMITED:
                return _too_many(fault.seconds)
            case FaultKind.LOGIN_PAGE:
                return TO_LOGIN
            case FaultKind.REDIRECT:
                return Response(302, headers={"Location": fault.location})
        return Response(0, hang_up=True)

    def _act(self, call: Call, work: Callable[[], Response]) -> Response:
        with self.workspace.lock:
            self.workspace.unsaved = True
            self.workspace.finish_scans()
            try:
                response = work()
            except SlackError as error:
                return self._refusal(call, error, 404 if error.code.endswith(("_url", "_not_found")) else 400)
        call.acted = response.status == 200
        call.error = {429: "ratelimited", 302: "login_required"}.get(response.status)
        return response

    def _refusal(self, call: Call, error: SlackError, status_outside_api: int) -> Response:
        call.error = error.code
        if call.method not in METHODS:
            return Response(status_outside_api, error.code.encode())
        if error.code == "missing_scope":
            error.body.setdefault("needed", METHODS[call.method].scope)
            error.body.setdefault("provided", ",".join(sorted(self.workspace.scopes - {error.body["needed"]})))
        return json_response(error.body)

    def _api(self, name: str, args: Json, token: str | None) -> Response:
        workspace, method = self.workspace, METHODS[name]
        if self.tiers and (wait := self.tiers.wait_for(name)):
            return _too_many(wait)
        if method.run is None:
            return self._open_socket(token)
        if token != workspace.token:
            raise SlackError("invalid_auth" if token else "not_authed")
        if workspace.revoked:
            raise SlackError("token_revoked")
        if method.scope:
            api_reads.require_scope(workspace, method.scope)
        if name == "chat.postMessage" and (wait := self._wait_to_post(str(args.get("channel")))):
            return _too_many(wait)
        scopes = {"x-oauth-scopes": ",".join(sorted(workspace.scopes))}
        return json_response({"ok": True, **method.run(workspace, args)}, headers=scopes)

    def _open_socket(self, token: str | None) -> Response:
        if token == self.workspace.token:
            raise SlackError("not_allowed_token_type")
        if self.sockets is None or token != self.sockets.app_token:
            raise SlackError("invalid_auth" if token else "not_authed")
        return json_response({"ok": True, "url": self.sockets.new_address()})

    def _wait_to_post(self, channel: str) -> float:
        if self.post_burst is None:
            return 0
        now = time.time()
        busy_until = max(self._busy_until.get(channel, now), now)
        wait = max(busy_until - now - (self.post_burst - 1), 0)
        if not wait:
            self._busy_until[channel] = busy_until + 1
        return wait

    def _upload(self, file_id: str, content: bytes) -> Response:
        api_files.receive_upload(self.workspace, file_id, content)
        return Response(200, b"OK - %d" % len(content))

    def _download(self, file_id: str, token: str | None) -> Response:
        workspace = self.workspace
        if token != workspace.token or workspace.revoked or "files:read" not in workspace.scopes:
            return TO_LOGIN
        file = workspace.state.files.get(file_id)
        if file is None or file.completed_at is None or file.external_url:
            raise SlackError("file_not_found")
        return Response(200, workspace.content(file), file.mimetype or "application/octet-stream")

    def _respond(self, key: str, args: Json) -> Response:
        return json_response({"ok": True, **api_chat.respond(self.workspace, key, args)})
