"""The bot that a company is moving off. It checks Slack's signature, and shares our Slack app and bot user.

It has no memory of what it has answered, so whatever reaches it twice shows up in Slack twice.
"""

import hashlib
import hmac
import json
import socket
import threading
import time
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from slack_sdk import WebClient

SAYS = "The old bot says"


class OldBot:
    def __init__(self, slack, signing_secret=None):
        self.signing_secret = signing_secret or slack.signing_secret
        self.client = WebClient(slack.token, base_url=slack.api_url)
        self.received, self.paths, self.forged = [], [], 0
        # For the next requests: an HTTP status, "hang_up" or "stall". All but a status below 500 act first.
        self.faults = deque()
        # Takes the payload and a claim id, and returns the claim's answer. Without it, the bot answers everything.
        self.claim = None
        self.replies_in_thread = False
        self.released = threading.Event()
        # Keeps the port ours while the bot is down, and refuses connections because it does not listen.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._reserved.getsockname()[1]}"
        self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.released.set()
        self.stop()
        self._reserved.close()

    def start(self):
        self._server = Server(self._reserved.getsockname(), Handler)
        self._server.bot = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    @property
    def texts(self):
        return [payload["event"]["text"] for payload in self.received if "text" in payload.get("event", {})]

    def is_signed(self, body, headers):
        timestamp = headers.get("X-Slack-Request-Timestamp", "0")
        digest = hmac.new(self.signing_secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256)
        is_fresh = abs(time.time() - int(timestamp)) < 300
        return is_fresh and hmac.compare_digest(f"v0={digest.hexdigest()}", headers.get("X-Slack-Signature", ""))

    def act(self, payload):
        """Returns the body of the acknowledgement."""
        self.received.append(payload)
        if self.claim and not self.claim(payload, uuid.uuid4().hex)["reply"]:
            return b""
        if "command" in payload:
            return json.dumps({"text": f"{SAYS}: {payload['command']} done"}).encode()
        event = payload.get("event", {})
        if event.get("type") == "message" and "subtype" not in event and "bot_id" not in event:
            thread_ts = event.get("thread_ts") or (event["ts"] if self.replies_in_thread else None)
            self.client.chat_postMessage(channel=event["channel"], text=f"{SAYS}: hello", thread_ts=thread_ts)
        return b""


class Server(ThreadingHTTPServer):
    allow_reuse_port = True
    request_queue_size = 64


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        bot, body = self.server.bot, self.rfile.read(int(self.headers["Content-Length"]))
        if not bot.is_signed(body, self.headers):
            bot.forged += 1
            return self.answer(401)
        fault = bot.faults.popleft() if bot.faults else 200
        if isinstance(fault, int) and 300 <= fault < 500:
            return self.answer(fault)
        bot.paths.append(self.path)
        answer = bot.act(self.parse(body))
        if fault == "stall":
            bot.released.wait(30)
        return None if isinstance(fault, str) else self.answer(fault, answer)

    def parse(self, body):
        if self.headers["Content-Type"] == "application/json":
            return json.loads(body)
        form = dict(parse_qsl(body.decode()))
        return json.loads(form["payload"]) if "payload" in form else form

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
