"""Blocks as Markdown that a curator can correct, and back again without loss.

This is not the reader of uploaded Markdown: it changes nothing, so that saving without an edit is no edit.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from agent.knowledge.readers.blocks import AttachmentRef, Block, Heading, PictureRef, Table, Text
from hrassistant.tabular import MAX_CELLS

HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
PAGE_MARK = re.compile(r"\s*<!--\s*(?:page (\d{1,9})|no page)\s*-->\s*")
REFERENCE = re.compile(r"!?(?<!\\)\[((?:\\.|[^\\\[\]])*)\]\((picture|attachment):([^\s()]+)\)")
TABLE_RULE = re.compile(r"\s*\|(?:\s*:?-+:?\s*\|)*(?:\s*:?-+:?\s*+\|?)\s*")
CELL = re.compile(r"\|((?:\\.?|[^\\|])*)")


def to_markdown(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    page = None
    for block in blocks:
        if block.page != page:
            page = block.page
            parts.append("<!-- no page -->" if page is None else f"<!-- page {page} -->")
        parts.append(_write(block))
    return "\n\n".join(parts) + "\n" if parts else ""


def from_markdown(text: str) -> list[Block]:
    lines = text.replace("\r\n", "\n").split("\n")
    blocks: list[Block] = []
    paragraph: list[str] = []
    page: int | None = None
    position = 0

    def end_paragraph() -> None:
        if "".join(paragraph).strip():
            blocks.append(Text("\n".join(paragraph), page))
        paragraph.clear()

    while position < len(lines):
        line = lines[position]
        position += 1
        if not line.strip():
            end_paragraph()
        elif line.startswith("\\") and _looks_structural(line):
            paragraph.append(line[1:])
        elif mark := PAGE_MARK.fullmatch(line):
            end_paragraph()
            page = int(mark[1]) if mark[1] else None
        elif heading := HEADING.fullmatch(line):
            end_paragraph()
            blocks.append(Heading(len(heading[1]), heading[2].strip(), page))
        elif _is_row(line) and position < len(lines) and TABLE_RULE.fullmatch(lines[position]):
            end_paragraph()
            body = list(takewhile(_is_row, map(lines.__getitem__, range(position + 1, len(lines)))))
            blocks.append(_read_table([line, *body], page))
            position += 1 + len(body)
        elif REFERENCE.search(line):
            if words := REFERENCE.sub("", line).rstrip():
                paragraph.append(words)
            end_paragraph()
            blocks.extend(_read_references(line, page))
        else:
            paragraph.append(line)
    end_paragraph()
    return blocks


def _write(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {block.text}"
        case Text():
            return "\n".join(f"\\{line}" if _looks_structural(line) else line for line in block.text.split("\n"))
        case Table():
            rows = [block.header, ("---",) * len(block.header), *block.rows]
            return "\n".join(f"| {' | '.join(_escape(cell, '|') for cell in row)} |" for row in rows)
        case PictureRef():
            return f"![{_escape(block.caption, '[]')}](picture:{block.key})"
        case AttachmentRef():
            return f"[{_escape(block.caption, '[]')}](attachment:{block.key})"


def _looks_structural(line: str) -> bool:
    """Such a line inside a paragraph is written behind a backslash, which keeps it in the paragraph."""
    bare = line.lstrip("\\")
    return bool(not bare.strip() or _is_row(bare) or HEADING.fullmatch(bare) or PAGE_MARK.fullmatch(bare)) or bool(
        REFERENCE.search(bare)
    )


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _escape(text: str, specials: str) -> str:
    return re.sub(rf"[\\{re.escape(specials)}]|<br>", r"\\\g<0>", text).replace("\n", "<br>")


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\|\[\]<])|<br>", lambda found: found[1] or "\n", text)


def _read_table(lines: list[str], page: int | None) -> Table | Text:
    rows = []
    for line in lines:
        cells = CELL.findall(line.strip())
        rows.append([_unescape(cell.strip()) for cell in (cells if cells[-1] else cells[:-1])])
    width = max(1, *map(len, rows))
    if width * len(rows) > MAX_CELLS:  # One very long row would have every other row padded to its width.
        return Text("\n".join(lines), page)
    header, *body = (tuple(row + [""] * (width - len(row))) for row in rows)
    return Table(header, tuple(body), page)


def _read_references(line: str, page: int | None) -> Iterator[Block]:
    for caption, kind, key in REFERENCE.findall(line):
        yield (PictureRef if kind == "picture" else AttachmentRef)(key, _unescape(caption), page)
