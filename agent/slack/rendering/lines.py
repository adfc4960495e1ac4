"""Markdown as a flat list of styled lines, which is all that a phone has room for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
# CommonMark leaves **bold** alone when Chinese punctuation touches the marks.
_LEFTOVER_BOLD = re.compile(r"\*\*(\S(?:(?:(?!\*\*).)*?\S)?)\*\*")
# The parser drops blocks that lie deeper than this, and nests emphasis until Python's stack is full.
_DEEPEST = _PARSER.options["maxNesting"] - 1
_STYLES = {"strong": "bold", "em": "italic"}


@dataclass(frozen=True)
class Span:
    text: str
    styles: frozenset[str] = frozenset()
    url: str = ""


@dataclass(frozen=True)
class Line:
    spans: list[Span] = field(default_factory=list)
    kind: Literal["paragraph", "bullet", "ordered", "code"] = "paragraph"
    indent: int = 0
    number: int = 0
    quoted: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def markdown_lines(text: str, link_domains: Sequence[str]) -> list[Line]:
    tokens = _PARSER.parse(text)
    if _is_too_deep(tokens):
        return [Line([Span(text.strip())])]
    lines = _Reader(link_domains).blocks(SyntaxTreeNode(tokens).children, indent=0)
    return [line for line in lines if line.text.strip()]


def _is_too_deep(tokens: Sequence[Token]) -> bool:
    return any(token.level >= _DEEPEST or _is_too_deep(token.children or ()) for token in tokens)


@dataclass(frozen=True)
class _Reader:
    link_domains: Sequence[str]

    def blocks(self, nodes: Sequence[SyntaxTreeNode], indent: int) -> Iterator[Line]:
        for node in nodes:
            match node.type:
                case "paragraph":
                    yield Line(self.spans(node))
                case "heading":
                    yield Line(self.spans(node, frozenset({"bold"})))
                case "bullet_list" | "ordered_list":
                    yield from self.items(node, indent)
                case "blockquote":
                    yield from (replace(line, quoted=True) for line in self.blocks(node.children, indent))
                case "fence" | "code_block":
                    yield Line([Span(node.content.rstrip())], "code")
                case "table":
                    yield from self.rows(node, indent)

    def items(self, node: SyntaxTreeNode, indent: int) -> Iterator[Line]:
        for item in node.children:
            number = int(item.info or 0)  # Markdown would count on from the first, but a clause is cited by its own.
            lines = list(self.blocks(item.children, indent + 1))
            if lines and lines[0].kind == "paragraph":
                kind: Literal["ordered", "bullet"] = "ordered" if node.type == "ordered_list" else "bullet"
                lines[0] = replace(lines[0], kind=kind, indent=indent, number=number)
            elif node.type == "ordered_list" and not lines:
                lines = [Line([Span(f"{number}{item.markup}")])]
            yield from lines

    def rows(self, table: SyntaxTreeNode, indent: int) -> Iterator[Line]:
        """A table does not fit a phone, so each row becomes a bullet in which every value keeps its heading."""
        header, *rows = [[self.spans(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]
        headings = [Line(cell).text.strip() for cell in header]
        if not rows:
            yield Line([Span(" · ".join(filter(None, headings)))])
        for row in rows:
            spans: list[Span] = []
            for heading, cell in zip(headings, row, strict=False):
                if not Line(cell).text.strip():
                    continue
                bold = frozenset(() if spans else {"bold"})
                spans += [Span(" · ")] if spans else []
                spans += [Span(f"{heading}: ")] if heading else []
                spans += [replace(span, styles=span.styles | bold) for span in cell]
            yield Line(spans, "bullet", indent)

    def spans(self, node: SyntaxTreeNode, styles: frozenset[str] = frozenset()) -> list[Span]:
        spans: list[Span] = []
        for child in node.children:
            match child.type:
                case "text":
                    pieces = _LEFTOVER_BOLD.split(child.content)
                    spans += [Span(text, styles | {"bold"} if at % 2 else styles) for at, text in enumerate(pieces)]
                case "code_inline":
                    spans.append(Span(child.content, styles | {"code"}))
                case "softbreak" | "hardbreak":
                    spans.append(Span("\n"))
                case "link":
                    spans += self.link(Line(self.spans(child)).text, str(child.attrs["href"]), styles)
                case "strong" | "em":
                    spans += self.spans(child, styles | {_STYLES[child.type]})
                case _:
                    spans += self.spans(child, styles)
        return [span for span in spans if span.text]

    def link(self, label: str, url: str, styles: frozenset[str]) -> list[Span]:
        if self.is_trusted(url):
            return [Span(label or url, styles, url)]
        address = url.removeprefix("mailto:")
        has_address = re.match(r"[a-z][a-z0-9+.-]*:|www\.", url, re.IGNORECASE) and address != label
        return [Span(f"{label} ({address})" if has_address else label, styles)]

    def is_trusted(self, url: str) -> bool:
        try:
            parts = urlsplit(url)
        except ValueError:
            return False
        if parts.scheme != "https" or "@" in parts.netloc or "%" in parts.netloc or len(url) > 1000:
            return False
        return any(f".{parts.hostname}".endswith(f".{domain.lower()}") for domain in self.link_domains)
