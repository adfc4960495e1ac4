"""An HR system's webhook, which checks signatures with another library's code."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai import InvalidWebhookSignatureError, OpenAI

KEY = b"a key that is only for the tests"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


class HrSystem(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/requests"
        # The idempotency key and the event of each call that was signed rightly.
        self.calls = []
        # Statuses for the next calls. None drops the connection after taking the call.
        self.statuses = []
        self.answer = {}
        # This client's verifier follows the Standard Webhooks specification, and makes no request.
        self.verifier = OpenAI(api_key="unused", base_url="http://127.0.0.1:9", webhook_secret=SECRET).webhooks
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def events(self):
        return [event["type"] for _, event in self.calls]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            self.server.verifier.verify_signature(body, dict(self.headers))
        except InvalidWebhookSignatureError:
            return self._answer(401)
        self.server.calls.append((self.headers["Idempotency-Key"], json.loads(body)))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        return self._answer(status) if status else None

    def _answer(self, status):
        body = json.dumps(self.server.answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
