"""Vectors for texts, from the local server or from a hosted OpenAI-compatible service."""

import os
from collections.abc import Sequence
from itertools import chain

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from agent.inference.catalog import LOCAL_EMBEDDER, NO_MODEL, Priority
from agent.inference.errors import InferenceError, InferenceFailure
from agent.inference.transport import post_json, unreadable_answer
from hrassistant.runtime.marking import gettext_noop

Vectors = NDArray[np.float32]

LOCAL_BATCH = 64
# The smallest limit among the common providers.
HOSTED_BATCH = 10
HOSTED_TIMEOUT_SECONDS = {Priority.TRIAGE: 8.0, Priority.CHAT: 8.0, Priority.INGESTION: 60.0}
HOSTED_RETRIES = {Priority.TRIAGE: 0, Priority.CHAT: 0, Priority.INGESTION: 3}


def embedding_model() -> str:
    """The model that new vectors are made with."""
    return os.environ.get("HRASSISTANT_EMBEDDING_MODEL", "").strip() or LOCAL_EMBEDDER


def embeds_elsewhere() -> bool:
    """Whether texts may go to the service at OPENAI_BASE_URL. The privacy notice is written from this."""
    return embedding_model() not in (LOCAL_EMBEDDER, NO_MODEL)


def embed(texts: Sequence[str], *, model: str | None = None, priority: Priority = Priority.CHAT) -> Vectors:
    """One unit-length row for each text, in order."""
    if not texts:
        return np.empty((0, 0), dtype=np.float32)
    model = model or embedding_model()
    # Search also asks for the model of vectors that are left from before a change. That must not reach a provider.
    if model != LOCAL_EMBEDDER and not embeds_elsewhere():
        raise InferenceError(InferenceFailure.NOT_READY, gettext_noop("No embedding model is in use."))
    request, size = (_embed_locally, LOCAL_BATCH) if model == LOCAL_EMBEDDER else (_embed_hosted, HOSTED_BATCH)
    batches = (list(texts[start : start + size]) for start in range(0, len(texts), size))
    try:
        rows = np.array(list(chain.from_iterable(request(batch, model, priority) for batch in batches)), np.float32)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise unreadable_answer() from None
    if len(rows) != len(texts) or not np.isfinite(rows).all() or not lengths.all():
        raise unreadable_answer()
    return np.asarray(rows / lengths, dtype=np.float32)


def _embed_locally(texts: list[str], model: str, priority: Priority) -> list[list[float]]:
    answer = post_json("/v1/embeddings", {"model": model, "input": texts}, priority)
    return [item["embedding"] for item in answer["data"]]


def _embed_hosted(texts: list[str], model: str, priority: Priority) -> list[list[float]]:
    import openai  # Costs every worker tens of megabytes, and most installations embed locally.

    try:
        with openai.OpenAI(
            # Self-hosted servers take any key, but the client insists on one.
            api_key=os.environ.get("OPENAI_API_KEY") or "unused",
            base_url=os.environ.get("OPENAI_BASE_URL", "").strip() or settings.OPENAI_BASE_URL,
            timeout=HOSTED_TIMEOUT_SECONDS[priority],
            max_retries=HOSTED_RETRIES[priority],
        ) as client:
            answer = client.embeddings.create(model=model, input=texts, encoding_format="float")
    except openai.APITimeoutError:
        raise InferenceError(
            InferenceFailure.TIMEOUT, gettext_noop("The embedding service did not answer in time.")
        ) from None
    except openai.APIConnectionError:
        raise InferenceError(
            InferenceFailure.UNREACHABLE, gettext_noop("The embedding service cannot be reached.")
        ) from None
    except openai.APIStatusError as error:
        message = gettext_noop("The embedding service refused model %(model)s with status %(status)d.")
        raise InferenceError(
            InferenceFailure.PROVIDER_ERROR, message % {"model": model, "status": error.status_code}
        ) from None
    return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
