"""Markdown as a flat list of styled lines, which is all that a phone has room for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode


def _asterisks(state: StateInline, silent: bool) -> bool:
    """CommonMark leaves **bold** alone beside Chinese punctuation, and takes the stars out of 2*3*4 and 138****0000."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    length, before, after = state.pos - start, state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*":
        for delimiter in state.delimiters[-length:]:
            if length == 2:
                delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
            elif (before.isalnum() or before in {")", "%", "）"}) and (length != 3 or before.isdigit()):
                delimiter.open = False
    return True


def _tildes(state: StateInline, silent: bool) -> bool:
    """As for asterisks, and 3~~5 is a range."""
    start = state.pos
    if not strikethrough.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    state.delimiters[-1].open = bool(after.strip()) and not (before.isdigit() and after.isdigit())
    state.delimiters[-1].close = bool(before.strip())
    return True


# Indentation is a sub-clause far more often than it is code.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("code")
_PARSER.inline.ruler.at("emphasis", _asterisks)
_PARSER.inline.ruler.at("strikethrough", _tildes)
# The parser drops blocks that lie deeper than this, and nests emphasis until Python's stack is full.
_DEEPEST = _PARSER.options["maxNesting"] - 1
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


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
    lines_read = [line for line in lines if line.text.strip()]
    # Struck words are left out, as a notification would show them unstruck, unless there is nothing else to show.
    current = [replace(line, spans=[span for span in line.spans if "strike" not in span.styles]) for line in lines_read]
    return [line for line in current if line.text.strip()] or lines_read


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
                case "fence":
                    yield Line([Span(node.content.rstrip())], "code")
                case "table":
                    yield from self.rows(node, indent)

    def items(self, node: SyntaxTreeNode, indent: int) -> Iterator[Line]:
        """Each keeps the number that it was written with: a quotation may skip clauses, or start again."""
        for item in node.children:
            lines, number = list(self.blocks(item.children, indent + 1)), int(item.info or 0)
            if lines and lines[0].kind == "paragraph":
                if node.type != "ordered_list":
                    lines[0] = replace(lines[0], kind="bullet", indent=indent)
                elif indent or not number:  # Slack would letter an inner list, and cannot count from 0.
                    label = Span("\u2003" * indent + f"{number}{item.markup} ")
                    lines[0] = replace(lines[0], spans=[label, *lines[0].spans])
                else:
                    lines[0] = replace(lines[0], kind="ordered", number=number)
            elif node.type == "ordered_list" and not lines:
                lines = [Line([Span(f"{number}{item.markup}")])]
            yield from lines

    def rows(self, table: SyntaxTreeNode, indent: int) -> Iterator[Line]:
        """A table does not fit a phone, so each row becomes a bullet in which every value keeps its heading."""
        header, *rows = [[self.cell(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]
        headings = [" ".join(Line(cell).text.split()) for cell in header]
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

    def cell(self, node: SyntaxTreeNode) -> list[Span]:
        return [replace(span, text=span.text.replace("<br>", "\n")) for span in self.spans(node)]

    def spans(self, node: SyntaxTreeNode, styles: frozenset[str] = frozenset()) -> list[Span]:
        spans: list[Span] = []
        for child in node.children:
            match child.type:
                case "text":
                    spans.append(Span(child.content, styles))
                case "code_inline":
                    spans.append(Span(child.content, styles | {"code"}))
                case "softbreak" | "hardbreak":
                    spans.append(Span("\n"))
                case "link":
                    spans += self.link(
                        "".join(each.text for each in self.spans(child) if "strike" not in each.styles),
                        str(child.attrs["href"]),
                        styles,
                    )
                case "strong" | "em" | "s":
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
