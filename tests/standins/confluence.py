"""Confluence Cloud on loopback, strict about what the real one is strict about, with a second host for media."""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

EMAIL, TOKEN = "reader@lanternfish.example", "token-for-tests"
SPACE_ID = "98304"
SHORT_PAGE = 2  # Whatever limit is asked for, the server may give fewer.


@dataclass
class Content:
    id: str
    title: str
    body: str = ""
    parent: str | None = None
    type: str = "page"
    status: str = "current"
    # The kind of its own read restriction, which our account passes: "user" or "group".
    restricted_to: str = ""
    is_hidden: bool = False
    files: dict = field(default_factory=dict)

    def attach(self, name, data):
        number, version, _ = self.files.get(name, (f"att{self.id}{len(self.files)}", 0, b""))
        self.files[name] = (number, version + 1, data)
        return self


class Server(ThreadingHTTPServer):
    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.url = answer, f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        status, body, headers = self.server.answer(address.path, dict(parse_qsl(address.query)), self.headers)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Confluence:
    def __init__(self):
        self.contents, self.requests, self.media_headers, self._faults = {}, [], [], []
        self.site, self.media = Server(self._answer), Server(self._serve_media)
        self.address, self.next_origin = f"{self.site.url}/wiki/spaces/HR", ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in (self.site, self.media):
            server.shutdown()
            server.server_close()

    def add(self, title, body="", parent=None, **fields):
        content = Content(str(1001 + len(self.contents)), title, body, parent and parent.id, **fields)
        self.contents[content.id] = content
        return content

    def fail(self, pattern, status, times=1000, body=None):
        self._faults.append([pattern, status, times, body or {}])

    def mend(self):
        self._faults.clear()

    def _answer(self, path, query, headers):
        self.requests.append(address := f"{path}?{urlencode(query)}")
        if headers["Authorization"] != "Basic " + base64.b64encode(f"{EMAIL}:{TOKEN}".encode()).decode():
            return 401, {}, {}
        for fault in self._faults:
            if fault[2] and re.search(fault[0], address):
                fault[2] -= 1
                return fault[1], fault[3], {"Retry-After": 0}
        routes = {
            "/wiki/api/v2/spaces": (self._spaces, {"keys"}),
            f"/wiki/api/v2/spaces/{SPACE_ID}/pages": (
                self._pages,
                {"status", "body-format", "sort", "limit", "cursor"},
            ),
            r"/wiki/api/v2/pages/(\d+)/ancestors": (self._ancestors, {"limit"}),
            r"/wiki/api/v2/pages/(\d+)/attachments": (self._attachments, {"status", "limit", "cursor"}),
            r"/wiki/rest/api/content/(\d+)/restriction/byOperation/read": (self._restrictions, {"expand"}),
            r"/wiki/rest/api/content/(\d+)/child/attachment/(\w+)/download": (self._download, set()),
            "/wiki/rest/api/user": (self._user, {"accountId"}),
        }
        for pattern, (view, known) in routes.items():
            if found := re.fullmatch(pattern, path):
                if set(query) - known or int(query.get("limit", 25)) > 250:
                    return 400, {}, {}
                if found.groups() and (found[1] not in self.contents or self._is_hidden(self.contents[found[1]])):
                    return 404, {}, {}
                return view(path, query, *found.groups())
        # The `downloadLink` of an attachment is closed to API tokens.
        return (401 if path.startswith("/wiki/download/") else 404), {}, {}

    def _above(self, content):
        return [*self._above(parent), parent] if (parent := self.contents.get(content.parent)) else []

    def _is_hidden(self, content):
        return content.is_hidden or content.status == "trashed"

    def _paged(self, path, query, rows):
        start = int(query.get("cursor", "c0")[1:])
        more = f"{self.next_origin}{path}?{urlencode(query | {'cursor': f'c{start + SHORT_PAGE}'})}"
        link = {"Link": f'<{more}>; rel="next", <{self.site.url}/wiki>; rel="base"'}
        return 200, {"results": rows[start : start + SHORT_PAGE]}, link if rows[start + SHORT_PAGE :] else {}

    def _spaces(self, path, query):
        return 200, {"results": [{"id": SPACE_ID, "key": "HR"}] if query.get("keys") == "HR" else []}, {}

    def _pages(self, path, query):
        statuses = [query["status"]] if "status" in query else ["current", "archived"]
        rows = [
            {"id": each.id, "title": each.title, "status": each.status, "parentId": each.parent}
            | {"body": {"storage": {"value": each.body}} if query.get("body-format") == "storage" else {}}
            for each in self.contents.values()
            if each.type == "page" and each.status in statuses and not each.is_hidden
        ]
        return self._paged(path, query, rows)

    def _ancestors(self, path, query, number):
        return 200, {"results": [{"id": each.id, "type": each.type} for each in self._above(self.contents[number])]}, {}

    def _attachments(self, path, query, number):
        rows = [
            {"id": key, "title": name, "fileSize": len(data), "version": {"number": version}}
            | {"downloadLink": f"/download/attachments/{number}/{name}"}
            for name, (key, version, data) in self.contents[number].files.items()
        ]
        return self._paged(path, query, rows)

    def _restrictions(self, path, query, number):
        """Only its own: what it inherits is left out."""
        own = self.contents[number].restricted_to
        kinds = {kind: {"results": [{"type": kind}] if kind == own else []} for kind in ("user", "group")}
        return 200, {"operation": "read", "restrictions": kinds}, {}

    def _download(self, path, query, number, key):
        return 302, b"", {"Location": f"{self.media.url}/{number}/{key}?token=signed", "Set-Cookie": "s=1; Path=/"}

    def _user(self, path, query):
        return (200, {"displayName": "Mei Lin"}, {}) if query["accountId"] == "557058:mei" else (404, {}, {})

    def _serve_media(self, path, query, headers):
        self.media_headers.append({name.lower() for name in headers})
        if query.get("token") != "signed":
            return 403, b"", {}
        number, key = path.strip("/").split("/")
        return 200, next(data for each, _, data in self.contents[number].files.values() if each == key), {}
