"""Content as Slack messages.

Everything goes into `rich_text` and `plain_text`, which Slack never parses. So no document, employee or model
can produce a mention or a hidden link, and bold works beside Chinese characters.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agent.messages.content import Button, Content, Link, Markdown, Plain
from agent.slack.markup import escape
from agent.slack.rendering.lines import Line, Span, markdown_lines

Block = dict[str, Any]

MESSAGE_CHARACTERS = 2800
MESSAGE_LINES = 40
NOTIFICATION_CHARACTERS = 3900
FOOTNOTE_CHARACTERS = 600
# Where a long line may be cut, best first. The last never falls inside an address.
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[。！？；]|[.!?;]\s", r"\s|[，、]", r"[^\x00-\x7f]")]


@dataclass(frozen=True)
class RenderedMessage:
    text: str
    blocks: list[Block]


def render(content: Content) -> list[RenderedMessage]:
    lines = [piece for item in content.body for line in _lines(item, content.link_domains) for piece in _fit(line)]
    groups = _group(lines)
    messages = []
    for group in groups:
        blocks: list[Block] = [{"type": "rich_text", "elements": _elements(group)}] if group else []
        text = [_plain(line) for line in group]
        if group is groups[-1]:
            blocks += _footnotes(content.footnotes) + _buttons(content.buttons)
            text += content.footnotes
        if blocks:
            messages.append(RenderedMessage(notification(content.preview or "\n".join(text)), blocks))
    return messages


def visible_text(blocks: object) -> str:
    """The words in a rendered message, for staff to read."""
    if isinstance(blocks, list):
        return "".join(visible_text(block) for block in blocks)
    if not isinstance(blocks, dict) or blocks.get("type") == "actions":
        return ""
    if blocks["type"] == "section":
        return visible_text(blocks["text"])
    if blocks["type"] == "rich_text_list":
        items = enumerate(blocks["elements"], blocks.get("offset", 0) + 1)
        return "".join(_marker(blocks["style"], number) + visible_text(item) for number, item in items)
    if "elements" not in blocks:
        return str(blocks["text"]) + ("\n" if blocks["type"] == "plain_text" else "")
    return visible_text(blocks["elements"]).rstrip("\n") + "\n"


def buttons_in(blocks: Sequence[Block]) -> list[Button]:
    """The buttons of a rendered message."""
    elements = [element for block in blocks if block["type"] == "actions" for element in block["elements"]]
    return [Button(each["text"]["text"], each["action_id"].partition("#")[0], each["value"]) for each in elements]


def simplified(blocks: Sequence[Block]) -> list[Block]:
    """The same words and buttons without styling, should Slack ever refuse the rich text."""
    return [
        {"type": "section", "text": plain_text(visible_text(block), 3000)} if block["type"] == "rich_text" else block
        for block in blocks
    ]


def _lines(item: Markdown | Plain | Link, link_domains: Sequence[str]) -> list[Line]:
    if isinstance(item, Link):
        return [Line([Span(item.label, url=item.url)])]
    if isinstance(item, Plain):
        span = Span(item.text.strip(), frozenset(["bold"] * item.bold + ["italic"] * item.italic))
        return [Line([span], quoted=item.quoted)] if span.text else []
    return [replace(line, quoted=line.quoted or item.quoted) for line in markdown_lines(item.text, link_domains)]


def _fit(line: Line) -> Iterator[Line]:
    """Cut a line that is longer than a message."""
    spans: list[Span] = []
    room = MESSAGE_CHARACTERS
    for span in line.spans:
        while len(span.text) > room:
            cut = 0 if span.url else break_before(span.text, room)
            if not cut and not spans:
                cut = room
            yield replace(line, spans=[*spans, replace(span, text=span.text[:cut])] if cut else spans)
            line = replace(line, kind="code" if line.kind == "code" else "paragraph")
            span, spans, room = replace(span, text=span.text[cut:]), [], MESSAGE_CHARACTERS
        spans.append(span)
        room -= len(span.text)
    yield replace(line, spans=spans)


def break_before(text: str, limit: int) -> int:
    cuts = [max((match.end() for match in pattern.finditer(text, 0, limit)), default=0) for pattern in _BREAKS]
    return next((cut for cut in cuts if cut > limit // 2), max(cuts))


def _group(lines: Sequence[Line]) -> list[list[Line]]:
    groups: list[list[Line]] = [[]]
    for line in lines:
        size = sum(len(earlier.text) + 2 for earlier in groups[-1])
        if groups[-1] and (size + len(line.text) > MESSAGE_CHARACTERS or len(groups[-1]) == MESSAGE_LINES):
            groups.append([])
        groups[-1].append(line)
    return groups


def _elements(lines: Sequence[Line]) -> list[Block]:
    elements: list[Block] = []
    for previous, line in zip([None, *lines], lines, strict=False):
        spans = [_span(span) for span in line.spans]
        continues = previous is not None and (previous.kind, previous.quoted) == (line.kind, line.quoted)
        if line.kind == "code":
            elements.append({"type": "rich_text_preformatted", "elements": spans})
        elif line.kind == "paragraph" and continues:
            elements[-1]["elements"] += [{"type": "text", "text": "\n\n"}, *spans]
        elif line.kind == "paragraph":
            elements.append({"type": "rich_text_quote" if line.quoted else "rich_text_section", "elements": spans})
        else:
            if not (previous and continues and _same_list(previous, line)):
                elements.append(_list(line))
            elements[-1]["elements"].append({"type": "rich_text_section", "elements": spans})
    return elements


def _same_list(previous: Line, line: Line) -> bool:
    return previous.indent == line.indent and (line.kind == "bullet" or line.number == previous.number + 1)


def _list(line: Line) -> Block:
    block: Block = {"type": "rich_text_list", "style": line.kind, "indent": min(line.indent, 4), "elements": []}
    if line.kind == "ordered" and line.number > 1:
        block["offset"] = line.number - 1
    if line.quoted:
        block["border"] = 1
    return block


def _span(span: Span) -> Block:
    element: Block = {"type": "link", "url": span.url} if span.url else {"type": "text"}
    element["text"] = span.text
    if span.styles:
        element["style"] = dict.fromkeys(sorted(span.styles), True)
    return element


def _plain(line: Line) -> str:
    return _marker(line.kind, line.number) + line.text


def _marker(kind: str, number: int) -> str:
    return {"bullet": "• ", "ordered": f"{number}. "}.get(kind, "")


def notification(text: str) -> str:
    return re.sub(r"&\w*$", "", escape(text)[:NOTIFICATION_CHARACTERS])


def plain_text(text: str, limit: int) -> Block:
    return {"type": "plain_text", "text": text if len(text) <= limit else text[: limit - 1] + "…", "emoji": False}


def _footnotes(footnotes: Sequence[str]) -> list[Block]:
    return [{"type": "context", "elements": [plain_text(note, FOOTNOTE_CHARACTERS)]} for note in footnotes[:40]]


def _buttons(buttons: Sequence[Button]) -> list[Block]:
    elements = []
    for position, button in enumerate(buttons):
        # Slack wants each action_id in a block to differ. Intake takes the position off again.
        element = {"type": "button", "action_id": f"{button.action}#{position}", "text": plain_text(button.label, 75)}
        elements.append(element | {"value": button.value or "-"} | ({"style": "primary"} if button.primary else {}))
    return [{"type": "actions", "elements": elements[at : at + 25]} for at in range(0, len(elements), 25)]
