"""The models that search, and the one that writes."""

import json
from collections.abc import Iterator

from django.conf import settings

from agent.console.doctor.findings import Caution, Fault, Finding, Works
from agent.inference.chat import ChatMessage, ChatUnavailable, chat_is_configured, complete
from agent.inference.embeddings import embed, embedding_model
from agent.inference.errors import InferenceError
from agent.inference.local import model_server
from agent.inference.provision import Absence, absence, cost_of_absence
from agent.inference.rerank import rerank

QUESTION = "How many days of annual leave do I get?"
RELEVANT, UNRELATED = "Employees get ten days of annual leave a year.", "The printer is on the third floor."

SCHEMA = {
    "type": "object",
    "properties": {"text": {"type": "string"}},
    "required": ["text"],
    "additionalProperties": False,
}
REQUEST = 'Reply with this JSON object and nothing else: {"text": "ready"}'

CHECK_KEY = "Check OPENAI_API_KEY."
CHECK_ADDRESS = "Check OPENAI_BASE_URL, the network and any proxy."
CHECK_NAME = "Check HRASSISTANT_CHAT_MODEL, and that OPENAI_BASE_URL ends in /v1."
CHECK_OPTIONS = "Try another HRASSISTANT_CHAT_RESPONSE_FORMAT or HRASSISTANT_CHAT_TOKEN_FIELD."
CHAT_REMEDIES = {
    **dict.fromkeys(["invalid_api_key", "http_401", "http_403"], CHECK_KEY),
    **dict.fromkeys(["unreachable", "bad_response"], CHECK_ADDRESS),
    **dict.fromkeys(["model_not_found", "http_404"], CHECK_NAME),
    **dict.fromkeys(["unsupported_parameter", "unsupported_value", "http_400", "http_422"], CHECK_OPTIONS),
    **dict.fromkeys(["insufficient_quota", "rate_limit_exceeded", "http_429"], "Check the quota at the provider."),
    "timeout": "Raise HRASSISTANT_CHAT_TIMEOUT, or use a faster model.",
    "length": "Raise HRASSISTANT_CHAT_MAX_TOKENS.",
}
SEARCH_REMEDIES = {
    None: "Read the log of `up`. Check HRASSISTANT_MODEL_SERVER_URL and HRASSISTANT_EMBEDDING_MODEL if they are set.",
    Absence.SWITCHED_OFF: "Start `up` without --without-models, and without HRASSISTANT_EMBEDDING_MODEL=none.",
    Absence.NOT_DOWNLOADED: "Set HF_ENDPOINT or HTTPS_PROXY, or run `hrassistant install_bundle`. Then restart `up`.",
}


def check_search_models() -> Iterator[Finding]:
    reason = None
    try:
        with model_server():
            reason = absence()
            relevant_score, unrelated_score = rerank(QUESTION, [RELEVANT, UNRELATED])
            question, relevant, unrelated = embed([QUESTION, RELEVANT, UNRELATED])
    except InferenceError as error:
        yield Fault(
            f"{error} {cost_of_absence() if reason else 'Search uses keywords alone.'}", SEARCH_REMEDIES[reason]
        )
        return
    if question @ relevant > question @ unrelated and relevant_score > unrelated_score:
        yield Works(f"{embedding_model()} and the reranker both found the answer to a test question.")
    else:
        yield Fault("The models ranked a test question wrongly.", "Delete the models in the cache, and start again.")


def check_chat_model() -> Iterator[Finding]:
    if not chat_is_configured():
        remedy = "For written answers, set HRASSISTANT_CHAT_MODEL and OPENAI_API_KEY."
        yield Caution("No chat model is set, so the assistant quotes policies word for word.", remedy)
        return
    try:
        text = complete([ChatMessage("user", REQUEST)], SCHEMA).text
        json.loads(text[text.index("{") : text.rindex("}") + 1])
    except ChatUnavailable as failure:
        remedy = CHAT_REMEDIES.get(failure.code, "Check the provider's status, then run this again.")
        yield Fault(f"{settings.CHAT_MODEL} failed ({failure.code}), so the assistant falls back to quoting.", remedy)
    except ValueError:
        yield Fault(f"{settings.CHAT_MODEL} did not answer in JSON.", CHECK_OPTIONS)
    else:
        yield Works(f"{settings.CHAT_MODEL} answered a test request in JSON.")
