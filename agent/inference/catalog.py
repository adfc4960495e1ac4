"""The local models, and the order in which their server takes work."""

from enum import IntEnum

LOCAL_EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
LOCAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
LOCAL_MODELS = (LOCAL_EMBEDDER, LOCAL_RERANKER)
# As the embedding model: index and search by keywords alone, and download nothing.
NO_MODEL = "none"

PRIORITY_HEADER = "X-Priority"


class Priority(IntEnum):
    # One short text, on which a call for help may hang.
    TRIAGE = -1
    CHAT = 0
    INGESTION = 1
