"""Google Cloud Storage on loopback: strict about tokens, V4 signatures, expiry, generations and preconditions."""

import base64
import hashlib
import itertools
import json
import secrets
import threading
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import google_crc32c
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

BUCKET = "hr-files"
ACCOUNT = "assistant@project.invalid"
MAX_EXPIRY = 604_800


class Fault(Enum):
    SERVER_ERROR = auto()
    THROTTLED = auto()  # With a Retry-After of `retry_after` seconds.
    DENIED = auto()
    LOST_RESPONSE = auto()  # The work is done, and the connection dropped.
    STALL = auto()  # The same, after `stall_seconds` of silence.
    # The rest are for downloads.
    EXPIRED = auto()
    MISSING = auto()
    HALF_BODY = auto()
    ALTERED_BYTES = auto()
    WRONG_GENERATION = auto()


@dataclass
class Object:
    data: bytes
    generation: int
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


def json_reply(content, status=200):
    return Reply(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


def json_error(status, message):
    return json_reply({"error": {"code": status, "message": message}}, status)


def xml_error(status, code, message=""):
    body = f"<?xml version='1.0' encoding='UTF-8'?><Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Reply(status, body.encode(), {"Content-Type": "application/xml"})


@cache
def private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def is_signed(message, signature):
    try:
        private_key().public_key().verify(signature, message, padding.PKCS1v15(), hashes.SHA256())
    except InvalidSignature:
        return False
    return True


class GcsStandIn:
    """Operations are "upload", "download", "metadata", "list" and "delete". `calls` lists those asked for."""

    def __init__(self):
        self.objects = {}
        self.calls = []
        self.faults_made = Counter()
        self.signatures = []
        self.tokens = set()
        self.retry_after = 7
        # As for a VM with the default access scopes, whatever roles its account has.
        self.has_read_only_scope = False
        # Seconds by which Google's clock is ahead of the caller's.
        self.clock_ahead = 0
        self.stall_seconds = 25
        self._faults = defaultdict(deque)
        self._sessions = {}
        self._generations = itertools.count(1_700_000_000_000_001)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def fail_next(self, operation, *faults, times=1, first=False):
        """Queue faults, one for each coming request. None lets a request through."""
        assert operation in {"upload", "download", "metadata", "list", "delete"}
        queued = self._faults[operation]
        queued.extendleft(reversed(faults * times)) if first else queued.extend(faults * times)

    def clear_faults(self):
        with self._lock:
            self._faults.clear()

    def overwrite(self, key, data):
        """What a write by somebody else does in a bucket without versioning."""
        self.objects[key] = Object(data, next(self._generations))

    def issue_token(self):
        token = f"ya29.{secrets.token_hex(16)}"
        self.tokens.add(token)
        return token

    def write_key_file(self, path):
        pem = private_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"type": "service_account", "project_id": "project", "client_email": ACCOUNT}
        path.write_text(json.dumps({**account, "private_key": pem.decode(), "token_uri": f"{self.url}/token"}))
        return path

    def respond(self, request):
        """The reply, and the fault that is to spoil its transfer."""
        if request.path == "/token":
            return self._token(request), None
        with self._lock:
            operation, bucket, key, is_signed_url = self._route(request)
            self.calls.append(operation)
            fault = self._faults[operation].popleft() if self._faults[operation] else None
            self.faults_made.update([fault.name.lower()] if fault else [])
            refusal = self._check_signature(request) if is_signed_url else self._check_token(request)
            if self.has_read_only_scope and operation in {"upload", "delete"}:
                refusal = refusal or json_error(403, "Provided scope(s) are not authorized")
            if bucket != BUCKET:
                refusal = refusal or xml_error(404, "NoSuchBucket", "The specified bucket does not exist.")
            reply = refusal or self._injected(fault) or getattr(self, f"_{operation}")(request, key)
            return reply, fault

    def _route(self, request):
        if "/storage/v1/b/" not in request.path:
            bucket, _, key = request.path[1:].partition("/")
            return "download", bucket, unquote(key), True
        prefix, _, rest = request.path.partition("/storage/v1/b/")
        bucket, _, key = rest.partition("/o")
        plain = "delete" if request.method == "DELETE" else "metadata" if key else "list"
        return prefix[1:] or plain, bucket, unquote(key[1:]), False

    def _injected(self, fault):
        return {
            Fault.SERVER_ERROR: xml_error(500, "InternalError"),
            Fault.THROTTLED: Reply(429, b"Slow down", {"Retry-After": str(self.retry_after)}),
            Fault.DENIED: xml_error(403, "AccessDenied"),
            Fault.EXPIRED: xml_error(400, "ExpiredToken"),
            Fault.MISSING: xml_error(404, "NoSuchKey"),
        }.get(fault)

    def _token(self, request):
        message, _, signature = dict(parse_qsl(request.body.decode())).get("assertion", "").rpartition(".")
        if not is_signed(message.encode(), base64.urlsafe_b64decode(signature + "==")):
            return json_reply({"error": "invalid_grant"}, 400)
        return json_reply({"access_token": self.issue_token(), "expires_in": 3600})

    def _check_token(self, request):
        known = request.headers.get("Authorization", "").removeprefix("Bearer ") in self.tokens
        return None if known else json_error(401, "Invalid Credentials")

    def _check_signature(self, request):
        query = dict(request.query)
        signature = query.pop("X-Goog-Signature", None)
        if signature is None or query.get("X-Goog-Algorithm") != "GOOG4-RSA-SHA256":
            return xml_error(403, "AccessDenied")
        self.signatures.append(signature)
        try:
            signed_at = datetime.strptime(query["X-Goog-Date"], "%Y%m%dT%H%M%S%z").timestamp()
            lifetime = int(query["X-Goog-Expires"])
            account, _, scope = query["X-Goog-Credential"].partition("/")
            names = query["X-Goog-SignedHeaders"]
            raw_signature = bytes.fromhex(signature)
        except (KeyError, ValueError):
            return xml_error(400, "MalformedSecurityHeader")
        if lifetime > MAX_EXPIRY:
            return xml_error(400, "MalformedSecurityHeader")
        canonical = [
            request.method,
            request.path,
            "&".join(sorted(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in query.items())),
            "".join(f"{name}:{request.headers.get(name, '')}\n" for name in names.split(";")),
            names,
            "UNSIGNED-PAYLOAD",
        ]
        digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        message = "\n".join(["GOOG4-RSA-SHA256", query["X-Goog-Date"], scope, digest])
        if account != ACCOUNT or not is_signed(message.encode(), raw_signature):
            return xml_error(403, "SignatureDoesNotMatch")
        return xml_error(400, "ExpiredToken") if time.time() + self.clock_ahead > signed_at + lifetime else None

    def _find(self, request, key):
        found = self.objects.get(key)
        return found if found and request.query.get("generation") in {None, str(found.generation)} else None

    def _describe(self, key):
        found = self.objects[key]
        return {
            "name": key,
            "bucket": BUCKET,
            "generation": str(found.generation),
            "size": str(len(found.data)),
            "crc32c": base64.b64encode(google_crc32c.Checksum(found.data).digest()).decode(),
            "timeCreated": found.created.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }

    def _download(self, request, key):
        if not (found := self._find(request, key)):
            return xml_error(404, "NoSuchKey")
        headers = {"x-goog-generation": str(found.generation), "x-goog-stored-content-length": str(len(found.data))}
        return Reply(200, found.data, headers)

    def _metadata(self, request, key):
        return json_reply(self._describe(key)) if self._find(request, key) else json_error(404, "No such object")

    def _list(self, request, key):
        # Short pages, so that a caller who ignores the token is caught.
        start, keys = int(request.query.get("pageToken", 0)), sorted(self.objects)
        more = {"nextPageToken": str(start + 2)} if start + 2 < len(keys) else {}
        return json_reply({"items": [self._describe(key) for key in keys[start : start + 2]], **more})

    def _delete(self, request, key):
        if not self._find(request, key):
            return json_error(404, "No such object")
        del self.objects[key]
        return Reply(204)

    def _upload(self, request, key):
        if session := request.query.get("upload_id"):
            return self._create(*self._sessions.pop(session), request.body)
        if request.query["uploadType"] == "resumable":
            session = secrets.token_hex(8)
            self._sessions[session] = (request.query, json.loads(request.body))
            return Reply(200, headers={"Location": f"{self.url}{request.path}?upload_id={session}"})
        boundary = request.body.partition(b"\r\n")[0]
        description, data = (part.partition(b"\r\n\r\n")[2][:-2] for part in request.body.split(boundary)[1:3])
        return self._create(request.query, json.loads(description), data)

    def _create(self, query, description, data):
        key = description["name"]
        current = self.objects[key].generation if key in self.objects else 0
        if query.get("ifGenerationMatch") not in {None, str(current)}:
            return json_error(412, "Precondition Failed")
        self.overwrite(key, data)
        return json_reply(self._describe(key))


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), self.headers, body)
        reply, fault = self.server.standin.respond(request)
        if fault is Fault.STALL:
            time.sleep(self.server.standin.stall_seconds)
        if fault in (Fault.LOST_RESPONSE, Fault.STALL):
            return
        if fault is Fault.ALTERED_BYTES and reply.body:
            reply.body = reply.body[:-1] + bytes([reply.body[-1] ^ 1])
        if fault is Fault.WRONG_GENERATION:
            reply.headers["x-goog-generation"] = "1"
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if fault is Fault.HALF_BODY else reply.body)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *args):
        pass
