"""Stands in for the chat provider on loopback: gives written replies, and keeps the prompts that have none."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, TextIO

from agent.inference.chat import Endpoint, using_endpoint
from hrassistant.runtime.ports import LOOPBACK

_DAY = re.compile(r"\d{4}-\d\d-\d\d|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b")


def prompt_key(messages: list[dict[str, Any]], schema: dict[str, Any]) -> str:
    """A digest of all that the model is told, except the day that the system message names."""
    told = [
        [message["role"], _DAY.sub("", message["content"]) if message["role"] == "system" else message["content"]]
        for message in messages
    ]
    return hashlib.sha256(json.dumps([told, schema], sort_keys=True).encode()).hexdigest()[:16]


class Replay:
    def __init__(self, replies: Mapping[str, str]) -> None:
        self._replies = replies
        self._unanswered: dict[str, dict[str, Any]] = {}
        self._question_id = ""
        # Whether the current question has met a prompt without a reply.
        self.is_waiting = False

    def begin(self, question_id: str) -> None:
        self._question_id, self.is_waiting = question_id, False

    def reply_to(self, messages: list[dict[str, Any]], schema: dict[str, Any]) -> str | None:
        # The rest of a conversation follows a quotation that stood in for the model, so its prompts are not real.
        if self.is_waiting:
            return None
        key = prompt_key(messages, schema)
        if key not in self._replies:
            self.is_waiting = True
            self._unanswered.setdefault(
                key, {"key": key, "id": self._question_id, "messages": messages, "schema": schema}
            )
        return self._replies.get(key)

    def write_prompts(self, out: TextIO) -> None:
        """By key, because a question file is often in the order of its labels."""
        for key in sorted(self._unanswered):
            print(json.dumps(self._unanswered[key], ensure_ascii=False), file=out)


@contextmanager
def replaying(replay: Replay) -> Iterator[None]:
    """Sends this thread's chat requests to `replay`, whatever provider is configured."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = replay.reply_to(request["messages"], request["response_format"]["json_schema"]["schema"])
            if reply is None:
                self._send(HTTPStatus.SERVICE_UNAVAILABLE, {"error": {"code": "no_written_reply"}})
            else:
                self._send(HTTPStatus.OK, {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]})

        def _send(self, status: HTTPStatus, answer: dict[str, Any]) -> None:
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """The report says what was missing."""

    with HTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            with using_endpoint(Endpoint("replay", f"http://{LOOPBACK}:{server.server_port}/v1", is_replay=True)):
                yield
        finally:
            server.shutdown()
