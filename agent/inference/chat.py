"""One Chat Completions call that returns a JSON object, on OpenAI or a compatible server."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from django.conf import settings

from agent.inference.usage import report_chat_call

# The SDK is a quarter of the time that a process takes to start, and only the chat workers always need it.
if TYPE_CHECKING:
    import openai


class ChatUnavailable(Exception):
    def __init__(self, code: str, tokens: tuple[int, int] = (0, 0)) -> None:
        super().__init__(code)
        self.code = code
        self.tokens = tokens  # In and out. An answer that cannot be used is paid for all the same.


@dataclass(frozen=True)
class ImagePart:
    media_type: str
    data: bytes

    def __repr__(self) -> str:
        return f"ImagePart({self.media_type}, {len(self.data)} bytes)"


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[ImagePart] = ()


@dataclass(frozen=True)
class Completion:
    text: str
    input_tokens: int
    output_tokens: int


def chat_is_configured() -> bool:
    return bool(settings.CHAT_MODEL)


def chat_reads_pictures() -> bool:
    return chat_is_configured() and settings.CHAT_READS_PICTURES


def complete(messages: Sequence[ChatMessage], schema: dict[str, Any]) -> Completion:
    """A refusal, a cut-off or an empty answer is a failure, like any HTTP error."""
    try:
        completion = _request(messages, schema)
    except ChatUnavailable as failure:
        report_chat_call(failure.code, *failure.tokens)
        raise
    report_chat_call("ok", completion.input_tokens, completion.output_tokens)
    return completion


def _request(messages: Sequence[ChatMessage], schema: dict[str, Any]) -> Completion:
    import openai

    client = _client(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY, settings.CHAT_TIMEOUT)
    try:
        response = client.chat.completions.create(
            model=settings.CHAT_MODEL, messages=[_payload(message) for message in messages], **_options(schema)
        )
        choice = response.choices[0]
        text, refusal = choice.message.content, choice.message.refusal
        usage = response.usage
        tokens = (usage and usage.prompt_tokens) or 0, (usage and usage.completion_tokens) or 0
    except openai.APITimeoutError:
        raise ChatUnavailable("timeout") from None
    except openai.APIConnectionError:
        raise ChatUnavailable("unreachable") from None
    except openai.APIStatusError as error:
        named = isinstance(error.code, str) and error.code.isidentifier()
        raise ChatUnavailable(str(error.code)[:60] if named else f"http_{error.status_code}") from None
    except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError):
        # The SDK does not validate a 200, so a proxy's page or an odd server surfaces here.
        raise ChatUnavailable("bad_response") from None
    if refusal:
        raise ChatUnavailable("refusal", tokens)
    if choice.finish_reason in ("length", "content_filter"):
        raise ChatUnavailable(choice.finish_reason, tokens)
    if not isinstance(text, str) or not text.strip():
        raise ChatUnavailable("empty", tokens)
    return Completion(text, *tokens)


@lru_cache(maxsize=2)
def _client(base_url: str, api_key: str, timeout: float) -> "openai.OpenAI":
    import openai

    # No retries: they sleep inside the worker, while a quotation can answer at once.
    return openai.OpenAI(base_url=base_url, api_key=api_key or "unused", timeout=timeout, max_retries=0)


def _options(schema: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {settings.CHAT_TOKEN_FIELD: settings.CHAT_MAX_TOKENS}
    if settings.CHAT_SENDS_STORE:
        options["store"] = False
    if settings.CHAT_RESPONSE_FORMAT == "json_schema":
        named_schema = {"name": "step", "strict": True, "schema": schema}
        options["response_format"] = {"type": "json_schema", "json_schema": named_schema}
    elif settings.CHAT_RESPONSE_FORMAT == "json_object":
        options["response_format"] = {"type": "json_object"}
    return options


def _payload(message: ChatMessage) -> Any:
    if not message.images:
        return {"role": message.role, "content": message.text}
    urls = [f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}" for image in message.images]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [{"type": "text", "text": message.text}, *images]}
