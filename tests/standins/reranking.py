"""A hosted reranker in Cohere's format. A score is the share of the query's words in the document, from 0 to 1."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class RerankingService(ThreadingHTTPServer):
    key = "rerank-key"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1/rerank"
        self.requests = []
        self.status = 200
        self.spoil = lambda results: results
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        asked = _words(request["query"])
        results = [
            {"index": index, "relevance_score": len(asked & _words(text)) / len(asked)}
            for index, text in enumerate(request["documents"])
        ]
        results.sort(key=lambda result: -result["relevance_score"])
        body = json.dumps({"results": self.server.spoil(results[: request.get("top_n")])}).encode()
        is_known = self.headers["Authorization"] == f"Bearer {self.server.key}"
        with suppress(ConnectionError):  # The caller gave up.
            self.send_response(self.server.status if is_known else 401)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass
