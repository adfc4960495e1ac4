"""The loaded models behind one scheduler."""

import ctypes
import os
import threading
from functools import partial

from agent.inference.catalog import LOCAL_EMBEDDER, LOCAL_RERANKER, Priority
from agent.inference.embeddings import Vectors
from agent.inference.server.encoders import Embedder, Reranker, load_tokenizer
from agent.inference.server.pictures import picture_text
from agent.inference.server.scheduler import Scheduler
from agent.inference.server.weights import prepared_model

MAX_THREADS = 8


class Service:
    def __init__(self) -> None:
        # One text per thread needs no padding, and unlike threads within a text it holds up on busy cores.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(cores, MAX_THREADS)
        embedder, reranker = prepared_model(LOCAL_EMBEDDER), prepared_model(LOCAL_RERANKER)
        # The two models have one vocabulary, and a tokenizer for it takes some 300 MB.
        tokenizer = load_tokenizer(reranker)
        self._embedder = Embedder(embedder, tokenizer, threads)
        self._reranker = Reranker(reranker, tokenizer, threads)
        self._scheduler = Scheduler(threads)
        self._one_picture_at_a_time = threading.Lock()
        _return_freed_memory()

    def embed(self, texts: list[str], priority: Priority) -> list[Vectors]:
        return self._scheduler.map(self._embedder.embed, texts, priority)

    def rerank(self, query: str, texts: list[str], priority: Priority) -> list[float]:
        # The longest first, so that the threads finish together.
        ordered = sorted(set(texts), key=lambda text: -len(text.encode()))
        scores = self._scheduler.map(partial(self._reranker.score, query), ordered, priority)
        by_text = dict(zip(ordered, scores, strict=True))
        return [by_text[text] for text in texts]

    def read_picture(self, data: bytes, priority: Priority) -> str:
        # A page takes seconds and cannot be interrupted, so pictures never get more than one thread.
        with self._one_picture_at_a_time:
            try:
                return self._scheduler.submit(partial(picture_text, data), priority).result()
            finally:
                _return_freed_memory()


def _return_freed_memory() -> None:
    """Loading a model or reading a page leaves hundreds of freed megabytes with glibc. Other systems lack the call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
