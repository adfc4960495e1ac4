"""The shipped models, those chosen in their place, and the order in which their server takes work."""

import os
from enum import IntEnum

LOCAL_EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
LOCAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
LOCAL_MODELS = (LOCAL_EMBEDDER, LOCAL_RERANKER)
REVISIONS = {
    LOCAL_EMBEDDER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    LOCAL_RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
}
# The SHA-256 of the weights in those revisions.
WEIGHT_DIGESTS = {
    LOCAL_EMBEDDER: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
    LOCAL_RERANKER: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
}

# Read from the environment, because the model server has no Django.
EMBEDDING_VARIABLE = "HRASSISTANT_EMBEDDING_MODEL"
LOCAL_EMBEDDER_VARIABLE = "HRASSISTANT_LOCAL_EMBEDDER"
LOCAL_RERANKER_VARIABLE = "HRASSISTANT_LOCAL_RERANKER"
RERANK_URL_VARIABLE = "HRASSISTANT_RERANK_URL"
# As the embedding model: index and search by keywords alone, and download nothing.
NO_MODEL = "none"

PRIORITY_HEADER = "X-Priority"


class Priority(IntEnum):
    # One short text, on which a call for help may hang.
    TRIAGE = -1
    CHAT = 0
    INGESTION = 1


def chosen(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def local_embedder() -> str:
    """What search embeds with unless EMBEDDING_VARIABLE says otherwise. Triage always uses LOCAL_EMBEDDER."""
    return LOCAL_EMBEDDER if chosen(EMBEDDING_VARIABLE) else chosen(LOCAL_EMBEDDER_VARIABLE) or LOCAL_EMBEDDER


def local_embedders() -> list[str]:
    return list(dict.fromkeys([LOCAL_EMBEDDER, local_embedder()]))


def local_reranker() -> str | None:
    """None when a hosted one takes its place."""
    return None if chosen(RERANK_URL_VARIABLE) else chosen(LOCAL_RERANKER_VARIABLE) or LOCAL_RERANKER


def local_models() -> list[str]:
    """What the cache must hold. The shipped reranker is always among them: the shipped embedder uses its tokenizer."""
    return list(dict.fromkeys([*LOCAL_MODELS, local_embedder(), local_reranker() or LOCAL_RERANKER]))
