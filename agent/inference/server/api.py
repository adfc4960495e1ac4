"""The server's HTTP interface: /v1/embeddings, /v1/rerank, /v1/ocr and /health."""

import json
import logging
import socket
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from agent.inference.catalog import LOCAL_EMBEDDER, PRIORITY_HEADER, Priority, local_embedder, local_reranker
from agent.inference.errors import InferenceError
from agent.inference.ocr import MAX_PICTURE_BYTES
from agent.inference.server.service import Service
from agent.inference.transport import TOKEN_VARIABLE, is_authorised, require_token_beyond_loopback
from hrassistant.runtime.ports import Address

logger = logging.getLogger(__name__)

Texts = Annotated[list[str], Field(min_length=1, max_length=2048)]
Answer = dict[str, Any]


class EmbeddingsRequest(BaseModel):
    input: Texts | str
    model: str = LOCAL_EMBEDDER
    input_type: Literal["query", "passage"] = "query"


class RerankRequest(BaseModel):
    query: str
    documents: Texts


def embeddings(service: Service, body: bytes, priority: Priority) -> Answer:
    request = EmbeddingsRequest.model_validate_json(body)
    texts = [request.input] if isinstance(request.input, str) else request.input
    vectors = service.embed(texts, priority, model=request.model, as_passages=request.input_type == "passage")
    data = [{"object": "embedding", "index": index, "embedding": row.tolist()} for index, row in enumerate(vectors)]
    return {"object": "list", "model": request.model, "data": data}


def rerank(service: Service, body: bytes, priority: Priority) -> Answer:
    request = RerankRequest.model_validate_json(body)
    ranked = sorted(enumerate(service.rerank(request.query, request.documents, priority)), key=lambda item: -item[1])
    results = [{"index": index, "relevance_score": score} for index, score in ranked]
    return {"model": local_reranker(), "results": results}


def ocr(service: Service, body: bytes, priority: Priority) -> Answer:
    return {"text": service.read_picture(body, priority)}


Route = Callable[[Service, bytes, Priority], Answer]
ROUTES: dict[str, Route] = {"/v1/embeddings": embeddings, "/v1/rerank": rerank, "/v1/ocr": ocr}


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128
    service: Service | None = None

    def __init__(self, address: Address) -> None:
        require_token_beyond_loopback(address.host)
        self.address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        super().__init__((address.host, address.port), Handler)
        self.url = Address(address.host, self.server_port).origin


class Handler(BaseHTTPRequestHandler):
    server: ModelServer
    timeout = 60

    def do_GET(self) -> None:
        if not is_authorised(self.headers.get("Authorization", "")):
            self._refuse_stranger()
        elif self.path != "/health":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such path.")
        elif self.server.service is None:
            self._refuse_while_loading()
        else:
            self._reply(HTTPStatus.OK, {"status": "ok", "embedder": local_embedder(), "reranker": local_reranker()})

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._refuse(HTTPStatus.LENGTH_REQUIRED, "The request needs a Content-Length.")
        if int(length) > MAX_PICTURE_BYTES:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is larger than 40 MB.")
        body = self.rfile.read(int(length))
        if not is_authorised(self.headers.get("Authorization", "")):
            return self._refuse_stranger()
        if self.path not in ROUTES:
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such path.")
        if self.server.service is None:
            return self._refuse_while_loading()
        return self._answer(ROUTES[self.path], self.server.service, body)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each request would drown the other processes' logs."""

    def _answer(self, route: Route, service: Service, body: bytes) -> None:
        priority = Priority.__members__.get(self.headers.get(PRIORITY_HEADER, ""), Priority.CHAT)
        try:
            answer = route(service, body, priority)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            self._refuse(HTTPStatus.BAD_REQUEST, f"{first['loc'][0] if first['loc'] else 'body'}: {first['msg']}")
        except InferenceError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except Exception as error:  # The library's own message might quote the input.
            logger.error("path=%s error=%s", self.path, type(error).__name__)
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"The model failed with {type(error).__name__}.")
        else:
            self._reply(HTTPStatus.OK, answer)

    def _refuse_stranger(self) -> None:
        self._refuse(HTTPStatus.UNAUTHORIZED, f"The model server wants another {TOKEN_VARIABLE}.")

    def _refuse_while_loading(self) -> None:
        self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, "The local models are still loading.")

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._reply(status, {"error": {"message": message}})

    def _reply(self, status: HTTPStatus, answer: Answer) -> None:
        body = json.dumps(answer).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            logger.warning("path=%s error=client_gone", self.path)
