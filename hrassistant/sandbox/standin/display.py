"""What Slack would draw for a message: paragraphs of styled spans, with no markup left to interpret."""

import re
from collections.abc import Iterator

from .blocks import controls_of
from .state import Json

_MARKS = {"*": "bold", "_": "italic", "~": "strike", "`": "code"}
# A mark counts only beside a space or ASCII punctuation, which is why bold fails between Chinese characters.
_MRKDWN = re.compile(
    r"<(?P<target>[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>"
    r"|(?<![^\s!-/:-@\[-`{-~])(?P<mark>[*_~`])(?P<inner>[^\n]+?)(?P=mark)(?![^\s!-/:-@\[-`{-~])"
    r"|(?P<bare>https?://[!-;=?-~]+)"
    r"|:(?P<emoji>[a-z][a-z0-9_+-]*|[+-]1):"
)
_RICH_KINDS = {"rich_text_section": "paragraph", "rich_text_quote": "quote", "rich_text_preformatted": "code"}
_MENTION_KEYS = {"user": "user_id", "channel": "channel_id", "usergroup": "usergroup_id", "broadcast": "range"}


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def as_typed(text: str) -> str:
    """The text of an event for what a person typed: escaped, with addresses turned into links."""
    pieces = re.split(r"(https?://[!#-;=?-{}~]+|[A-Za-z0-9.+_-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+)", text)
    pieces = [escape(piece) for piece in pieces]
    pieces[1::2] = [f"<{piece}>" if "://" in piece else f"<mailto:{piece}|{piece}>" for piece in pieces[1::2]]
    return "".join(pieces)


def as_editable(text: str) -> str:
    """The reverse of `as_typed`."""
    return unescape(re.sub(r"<(?:mailto:[^<>|]*\|)?([^<>]*)>", r"\1", text))


def mrkdwn_spans(text: str, *, verbatim: bool = False) -> list[Json]:
    spans: list[Json] = []
    position = 0
    for match in _MRKDWN.finditer(text):
        spans += [{"text": unescape(text[position : match.start()])}, *_marked_spans(match, verbatim)]
        position = match.end()
    return [span for span in [*spans, {"text": unescape(text[position:])}] if span["text"]]


def _marked_spans(match: re.Match[str], verbatim: bool) -> list[Json]:
    if mark := match["mark"]:
        return [span | {_MARKS[mark]: True} for span in mrkdwn_spans(match["inner"], verbatim=verbatim)]
    if match["emoji"]:
        return [{"text": match[0], "emoji": match["emoji"]}]
    target = unescape(match["target"] or match["bare"])
    if target[0] in "@#!":
        return [{"text": "@" + target[1:], "mention": target[1:]}]
    if match["bare"] and verbatim:
        return [{"text": target}]
    return [{"text": unescape(match["label"] or "") or target, "url": target}]


def _text_spans(text: Json) -> list[Json]:
    if text["type"] == "mrkdwn":
        return mrkdwn_spans(text["text"], verbatim=text.get("verbatim", False))
    return [{"text": text.get("text") or text["alt_text"]}]


def _rich_span(element: Json) -> Json:
    kind, style = element["type"], dict(element.get("style", {}))
    if kind == "link":
        return style | {"text": element.get("text") or element["url"], "url": element["url"]}
    if kind == "emoji":
        return {"text": f":{element['name']}:", "emoji": element["name"]}
    if kind in _MENTION_KEYS:
        return {"text": "@" + element[_MENTION_KEYS[kind]], "mention": element[_MENTION_KEYS[kind]]}
    return style | {"text": element.get("text") or element.get("fallback", "")}


def _rich_paragraphs(part: Json) -> Iterator[Json]:
    if part["type"] != "rich_text_list":
        yield {"kind": _RICH_KINDS[part["type"]], "spans": [_rich_span(element) for element in part["elements"]]}
        return
    for number, item in enumerate(part["elements"], part.get("offset", 0) + 1):
        marker = f"{number}." if part["style"] == "ordered" else "•"
        spans = [_rich_span(element) for element in item["elements"]]
        placing = {"indent": part.get("indent", 0), "quoted": bool(part.get("border"))}
        yield {"kind": "item", "marker": marker, "spans": spans, **placing}


def _block_paragraphs(block: Json) -> Iterator[Json]:
    match block["type"]:
        case "rich_text":
            for part in block["elements"]:
                yield from _rich_paragraphs(part)
        case "section":
            for text in filter(None, [block.get("text"), *block.get("fields", [])]):
                yield {"kind": "paragraph", "spans": _text_spans(text)}
        case "context":
            spans = [span for element in block["elements"] for span in [{"text": "  "}, *_text_spans(element)]]
            yield {"kind": "context", "spans": spans[1:]}
        case "markdown":
            yield {"kind": "paragraph", "spans": mrkdwn_spans(block["text"].replace("**", "*"))}
        case "header":
            yield {"kind": "header", "spans": _text_spans(block["text"])}
        case "image":
            yield {"kind": "context", "spans": _text_spans(block)}
        case "input":
            yield {"kind": "input", "spans": _text_spans(block["label"]), "block": block}
        case "divider":
            yield {"kind": "divider", "spans": []}
    if buttons := [control for control in controls_of(block) if control["type"] == "button"]:
        yield {"kind": "buttons", "spans": [], "block_id": block["block_id"], "buttons": buttons}


def paragraphs(text: str, blocks: list[Json]) -> list[Json]:
    """With blocks present, Slack shows `text` only in notifications."""
    if blocks:
        return [paragraph for block in blocks for paragraph in _block_paragraphs(block)]
    return [{"kind": "paragraph", "spans": mrkdwn_spans(text)}] if text else []


def attachment(shown: Json) -> Json:
    """A pasted table's rows, or the heading and text of a forward or a preview."""
    if "blocks" not in shown:
        return {"author": shown.get("author_name") or shown["title"], "paragraphs": paragraphs(shown["text"], [])}
    rows = shown["blocks"][0]["rows"]
    return {
        "rows": [
            [cell.get("text") or plain_text(paragraphs("", [cell])) if cell else "" for cell in row] for row in rows
        ]
    }


def plain_text(drawn: list[Json]) -> str:
    lines = []
    for paragraph in drawn:
        marker = f"{paragraph['marker']} " if "marker" in paragraph else ""
        if paragraph["spans"]:
            lines.append(marker + "".join(span["text"] for span in paragraph["spans"]))
    return "\n".join(lines)
