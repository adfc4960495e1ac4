"""One step of the model: a JSON object, always checked here whatever the server promised."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError, field_validator

Action = Literal["answer", "clarify", "no_answer", "escalate", "refuse", "off_topic", "small_talk", "search", "look"]
Concern = Literal["none", "maybe_personal", "maybe_danger", "personal", "self_harm", "violence"]
# Each tool's name, and the fields that hold its arguments.
ToolFields = Mapping[str, Collection[str]]

MAX_STEP_CHARACTERS = 60_000


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def step_schema(tools: Collection[str] = (), arguments: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Flat and strict. The model writes in this order, so it judges and quotes before it words the answer."""
    text = {"type": "string"}
    fields = {
        "concern": {"type": "string", "enum": list(get_args(Concern))},
        "action": {"type": "string", "enum": list(dict.fromkeys([*get_args(Action), *tools]))},
        "evidence": {"type": "array", "items": _object({"source": text, "words": text})},
        "text": text,
        "citations": {"type": "array", "items": text},
        "assets": {"type": "array", "items": text},
    }
    more = {name: {"anyOf": [kind, {"type": "null"}]} for name, kind in (arguments or {}).items() if name not in fields}
    return _object(fields | more)


SCHEMA = step_schema()
# Servers without a JSON mode wrap the object in a code fence, or think aloud before it. Some chat templates put the
# opening tag in the prompt, so that only the closing one comes back, on a line of its own.
_THINKING = re.compile(r"\A\s*<think>.*?</think>|\A.*?^</think>", re.DOTALL | re.MULTILINE)
# A brace in the prose before the object is not its start.
_OBJECT = re.compile(r'\{\s*"')


class Rejected(Exception):
    """The step may not be used. `advice` tells the model what to change."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(code)
        self.code, self.advice = code, advice


class Support(BaseModel, frozen=True):
    """The words of a passage, or of a tool's result, that carry a claim."""

    source: str = ""
    words: str


class Step(BaseModel, frozen=True):
    action: str
    text: str = ""
    citations: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()
    # None when the model left the field out.
    evidence: tuple[Support, ...] | None = None
    concern: Concern | None = None
    # The fields that belong to the tool which `action` names.
    arguments: dict[str, Any] = {}

    @field_validator("citations", "assets")
    @classmethod
    def _bare(cls, handles: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(bare_handle, handles))

    @field_validator("text")
    @classmethod
    def _storable(cls, text: str) -> str:
        return text.replace("\x00", "").encode(errors="replace").decode().strip()


def bare_handle(handle: str) -> str:
    """The prompt shows handles in brackets, and models copy those."""
    return handle.strip("[] ")


def parse_step(reply: str, tools: ToolFields | None = None) -> Step:
    reply, tools = _THINKING.sub("", reply[:MAX_STEP_CHARACTERS], count=1), tools or {}
    opening = _OBJECT.search(reply)
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(reply[opening.start() :] if opening else "")
        given = {name: value for name, value in fields.items() if value is not None}
        step = Step.model_validate(given | {"arguments": {}})
    except (ValueError, ValidationError, RecursionError):
        step = None
    if step is None or step.action not in (*get_args(Action), *tools):
        raise Rejected("malformed_step", "Reply with one JSON object in the form given.")
    cleaned = given | step.model_dump(include={"text", "assets"})
    arguments = {name: cleaned[name] for name in tools.get(step.action, ()) if name in cleaned}
    return step.model_copy(update={"arguments": arguments})
