"""One rendered message as two, for when Slack finds it too long. Its limit is not documented, and counts markup."""

import json
from collections.abc import Sequence
from itertools import accumulate, pairwise

from agent.slack.markup import escape
from agent.slack.rendering.messages import (
    NOTIFICATION_CHARACTERS,
    Block,
    RenderedMessage,
    break_before,
    notification,
    visible_text,
)

# A refusal of anything smaller is not about its length.
SMALLEST_MESSAGE = 600
SHORTEST_TEXT = 100


def halves(message: RenderedMessage) -> tuple[RenderedMessage, RenderedMessage] | None:
    """The same words in the same order and styles, with the buttons still last. None if it cannot be cut."""
    if _size(message.blocks) < SMALLEST_MESSAGE or not (cut := _cut_among(message.blocks)):
        return None
    # A preview stands in for words that must stay off a lock screen, so both halves keep it.
    keeps_text = not _notifies_with_its_words(message)
    first, second = (
        RenderedMessage(message.text if keeps_text else notification(visible_text(blocks).strip()), blocks)
        for blocks in cut
    )
    return first, second


def _notifies_with_its_words(message: RenderedMessage) -> bool:
    words, text = ("".join(each.split()) for each in (escape(visible_text(message.blocks)), message.text))
    was_cut_short = len(message.text) > NOTIFICATION_CHARACTERS - len("&amp;")
    return words.startswith(text) if was_cut_short else words == text


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _cut_among(nodes: Sequence[Block]) -> tuple[list[Block], list[Block]] | None:
    """Inside the node that makes up most of the whole, if one does, and otherwise between two."""
    sizes = [_size(node) for node in nodes]
    half = sum(sizes) / 2
    largest = sizes.index(max(sizes))
    if sizes[largest] > half and (inner := _cut_inside(nodes[largest])):
        return [*nodes[:largest], inner[0]], [inner[1], *nodes[largest + 1 :]]
    ends = [0, *accumulate(sizes)]
    filled = [at for at, node in enumerate(nodes) if node["type"] != "text" or node["text"].strip()]
    if len(filled) < 2:
        return None
    # The blank between two paragraphs is dropped, because the next message takes its place.
    last, first = min(pairwise(filled), key=lambda pair: abs(ends[pair[1]] - half))
    return list(nodes[: last + 1]), list(nodes[first:])


def _cut_inside(node: Block) -> tuple[Block, Block] | None:
    if node["type"] in ("text", "plain_text"):
        text, middle = node["text"], len(node["text"]) // 2
        at = break_before(text, middle)
        at = at if at > middle // 2 else middle
        if len(text) < SHORTEST_TEXT or not (text[:at].strip() and text[at:].strip()):
            return None
        return node | {"text": text[:at]}, node | {"text": text[at:]}
    if node["type"] == "section":
        texts = _cut_inside(node["text"])
        return (node | {"text": texts[0]}, node | {"text": texts[1]}) if texts else None
    if node["type"] == "actions" or not node.get("elements") or not (cut := _cut_among(node["elements"])):
        return None
    first, second = (node | {"elements": elements} for elements in cut)
    if node.get("style") == "ordered" and (passed := len(node["elements"]) - len(cut[1])):
        second["offset"] = node.get("offset", 0) + passed
    return first, second
