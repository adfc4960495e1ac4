"""Forwarded messages and pasted tables, which Slack keeps outside a message's text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from agent.messages.quoted import Quoted
from agent.slack.markup import escape, parse_slack_text
from agent.slack.payloads import mapping, mappings, text

Json = dict[str, Any]

MAX_PIECES = 10
MAX_CHARACTERS = 12_000
MAX_DEPTH = 8
# Their children run on in one line.
_INLINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_MENTIONS = {"user": "@colleague", "usergroup": "@group", "team": "@group", "channel": "#channel"}


def quoted_in(message: Json) -> list[Quoted]:
    """The pieces share one allowance. Whichever is cut, or is the last to fit, says so."""
    found = list(islice(_pieces(message), MAX_PIECES + 1))
    kept: list[Quoted] = []
    room = MAX_CHARACTERS
    for piece in found[:MAX_PIECES]:
        if len(piece.text) > room:
            # Half a row would put a wrong figure in a table.
            fitting = piece.text[:room].rpartition("\n")[0] if piece.kind == "table" else piece.text[:room]
            return [*kept, replace(piece, text=fitting, is_partial=True)]
        kept.append(piece)
        room -= len(piece.text)
    return kept if len(found) <= MAX_PIECES else [*kept[:-1], replace(kept[-1], is_partial=True)]


def files_in(message: Json) -> list[Json]:
    """The message's own files, then those of what it forwards, each once."""
    files = mappings(message.get("files"))
    seen = {text(file.get("id")) for file in files}
    for forward, _ in _forwards(message):
        for file in mappings(forward.get("files")):
            if text(file.get("id")) not in seen:
                seen.add(text(file.get("id")))
                files.append(file)
    return files


def tables_in(message: Json) -> list[str]:
    """A pasted table is a block of the message, or of an attachment that came from nowhere else."""
    own = [each for each in mappings(message.get("attachments")) if not _has_source(each)]
    blocks = (block for holder in (message, *own) for block in mappings(holder.get("blocks")))
    return [table for block in blocks if block.get("type") == "table" and (table := _markdown_rows(block))]


def _pieces(message: Json) -> Iterator[Quoted]:
    yield from (Quoted("table", table) for table in tables_in(message))
    for forward, is_deepest in _forwards(message):
        author = _author(forward)
        # A bot's text is only its notification, and its blocks are what people saw.
        words = max(parse_slack_text(text(forward.get("text"))), _words(forward["blocks"]), key=len)
        tables = tables_in(forward)
        is_unreadable = not (words or tables or forward.get("files") or forward["attachments"])
        yield Quoted("forward", words, author, is_partial=is_unreadable or is_deepest)
        yield from (Quoted("table", table, author) for table in tables)


def _forwards(message: Json, depth: int = 1) -> Iterator[tuple[Json, bool]]:
    """Each in the shape of a message, followed by those that it forwards, and whether more lie below the limit."""
    for attachment in mappings(message.get("attachments")):
        if _is_forward(attachment, text(message.get("text"))):
            held = [attachment, *(mapping(each.get("message")) for each in mappings(attachment.get("message_blocks")))]
            forward = attachment | {
                key: next(filter(None, (mappings(each.get(key)) for each in held)), [])
                for key in ("blocks", "attachments")
            }
            yield forward, depth == MAX_DEPTH and bool(forward["attachments"])
            if depth < MAX_DEPTH:
                yield from _forwards(forward, depth + 1)


def _is_forward(attachment: Json, typed: str) -> bool:
    """Slack marks the preview of a link to a message much as it marks a forward, but there the link was typed."""
    address = text(attachment.get("from_url") or attachment.get("original_url")).partition("?")[0]
    return bool(attachment.get("is_share") or (attachment.get("is_msg_unfurl") and address not in typed))


def _has_source(attachment: Json) -> bool:
    marks = ("is_share", "is_msg_unfurl", "is_app_unfurl", "from_url", "original_url", "app_unfurl_url")
    return any(attachment.get(mark) for mark in marks)


def _author(forward: Json) -> str:
    name = parse_slack_text(text(forward.get("author_name") or forward.get("author_subname")))
    return "" if name == forward.get("author_id") else " ".join(name.split())[:80]


def _markdown_rows(table: Json) -> str:
    given = table["rows"] if isinstance(table.get("rows"), list) else []
    rows = [[" ".join(_words(cell).split()).replace("|", "\\|") for cell in mappings(row)] for row in given]
    if not (rows := [row for row in rows if any(row)]):
        return ""
    width = max(map(len, rows))
    lines = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width, *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _words(blocks: object) -> str:
    return parse_slack_text(_markup(blocks, 0))


def _markup(node: object, depth: int) -> str:
    if depth > MAX_DEPTH * 2:
        return "…"
    if isinstance(node, list):
        return "\n".join(filter(None, (_markup(each, depth + 1) for each in node)))
    block = mapping(node)
    match kind := text(block.get("type")):
        case "actions" | "table":
            return ""
        case "mrkdwn":
            return text(block.get("text"))
        case "link":
            return f"<{escape(text(block.get('url')))}|{escape(text(block.get('text')))}>"
        case "emoji":
            return f":{escape(text(block.get('name')))}:"
        case "broadcast":
            return f"@{escape(text(block.get('range')))}"
        case "raw_number" if not block.get("text") and isinstance(block.get("value"), int | float):
            return str(block["value"])
        case _ if kind in _MENTIONS:
            return _MENTIONS[kind]
        case _ if kind in _INLINE:
            return "".join(_markup(each, depth + 1) for each in mappings(block.get("elements")))
    if children := [block[key] for key in ("text", "fields", "elements") if isinstance(block.get(key), dict | list)]:
        return _markup(children, depth)
    return escape(text(block.get("text") or block.get("fallback")))
