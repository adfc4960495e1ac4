"""What a posted message says about itself. It holds no words, and is all that is left of a reply after a restore."""

from dataclasses import dataclass
from typing import Any

from agent.slack.models import Part
from agent.slack.payloads import mapping, text


@dataclass(frozen=True)
class Label:
    marker: str
    # Of its reply. An earlier version's label has a marker and nothing else.
    key: str = ""
    position: int = 1
    # The timestamps of the messages that it answers.
    answers: tuple[str, ...] = ()
    is_private: bool = True


def label_for(part: Part) -> dict[str, Any]:
    reply = part.reply
    kind, _colon, item_id = reply.key.partition(":")
    answers = []
    if kind == "item" and item_id.isdecimal() and reply.answers_ts:
        together = reply.conversation.items.filter(answered_with=int(item_id)).values_list("ts", flat=True)
        answers = sorted({reply.answers_ts, *together})
    about = {"key": reply.key, "position": part.position, "answers": " ".join(answers)}
    return {"id": part.marker.hex, **about, "private": reply.is_confidential}


def label_of(message: dict[str, Any]) -> Label | None:
    payload = mapping(mapping(message.get("metadata")).get("event_payload"))
    if not (marker := text(payload.get("id"))):
        return None
    position = payload.get("position")
    return Label(
        marker,
        text(payload.get("key"))[:200],
        position if isinstance(position, int) and 0 < position < 1000 else 1,
        tuple(text(payload.get("answers")).split()),
        payload.get("private") is not False,
    )
