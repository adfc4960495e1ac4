"""One step of the model: a JSON object, always checked here whatever the server promised."""

import json
import re
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError, field_validator

Action = Literal["answer", "clarify", "no_answer", "escalate", "refuse", "small_talk", "search", "look"]

MAX_STEP_CHARACTERS = 60_000
_HANDLES = {"type": "array", "items": {"type": "string"}}
SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "action": {"type": "string", "enum": list(get_args(Action))},
        "text": {"type": "string"},
        "citations": _HANDLES,
        "assets": _HANDLES,
    },
    "required": ["action", "text", "citations", "assets"],
    "additionalProperties": False,
}
# Servers without a JSON mode wrap the object in a code fence, or think aloud before it.
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
# A brace in the prose before the object is not its start.
_OBJECT = re.compile(r'\{\s*"')


class Rejected(Exception):
    """The step may not be used. `advice` tells the model what to change."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(code)
        self.code, self.advice = code, advice


class Step(BaseModel, frozen=True):
    action: Action
    text: str = ""
    citations: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()

    @field_validator("citations", "assets")
    @classmethod
    def _bare(cls, handles: tuple[str, ...]) -> tuple[str, ...]:
        """The prompt shows handles in brackets, and models copy those."""
        return tuple(handle.strip("[] ") for handle in handles)

    @field_validator("text")
    @classmethod
    def _storable(cls, text: str) -> str:
        return text.replace("\x00", "").encode(errors="replace").decode().strip()


def parse_step(reply: str) -> Step:
    reply = _THINKING.sub("", reply[:MAX_STEP_CHARACTERS])
    opening = _OBJECT.search(reply)
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(reply[opening.start() :] if opening else "")
        return Step.model_validate({name: value for name, value in fields.items() if value is not None})
    except (ValueError, ValidationError, RecursionError):
        raise Rejected("malformed_step", "Reply with one JSON object in the form given.") from None
