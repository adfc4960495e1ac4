"""HTML pages, and the HTML blocks inside Markdown."""

import re
import warnings
from collections.abc import Iterable

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.grids import Cell, add_table
from agent.knowledge.readers.links import LinkResolver, markdown_link
from agent.knowledge.readers.nesting import ListNesting
from agent.knowledge.readers.prose import joint

UNREAD = {"script", "style", "noscript", "template", "head", "title", "nav", "svg", "iframe", "select"}
HEADINGS = {f"h{level}": level for level in range(1, 7)}
CONTAINERS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "address", "center"),
    *("figure", "figcaption", "details", "summary", "dl", "dt", "dd", "form", "fieldset", "hr", "body", "html"),
    *("li", "tr", "td", "th", "tbody", "thead", "tfoot", "caption"),
}
BLOCKS = {*CONTAINERS, *HEADINGS, "ul", "ol", "table", "pre"}
HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")


def read_html(source: str, document: DocumentBuilder, links: LinkResolver) -> None:
    page = _parse(source)
    if page.title and not page.h1:
        document.title = page.title.get_text()
    _Walker(document, links).walk([page.main or page])


def add_fragment(source: str, document: DocumentBuilder, links: LinkResolver) -> None:
    _Walker(document, links).walk([_parse(source)])


def _parse(source: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Beautiful Soup remarks on markup that looks like XML or a file name.
        return BeautifulSoup(source, "lxml")


class _Walker:
    def __init__(self, document: DocumentBuilder, links: LinkResolver) -> None:
        self._document = document
        self._links = links
        self._nesting = ListNesting()

    def walk(self, nodes: Iterable[PageElement]) -> None:
        run: list[PageElement] = []
        for node in nodes:
            if isinstance(node, Tag) and (node.name in BLOCKS or node.find(BLOCKS)):
                self._paragraph(run)
                run = []
                self._block(node)
            else:
                run.append(node)
        self._paragraph(run)

    def _block(self, tag: Tag) -> None:
        if _is_unread(tag):
            return
        if tag.name in HEADINGS:
            text, references = self._resolved(tag.children)
            self._document.heading(HEADINGS[tag.name], text)
            self._document.place(references)
        elif tag.name in {"ul", "ol"}:
            self._list(tag)
        elif tag.name == "table" and not tag.find(["table", "h1", "h2"]):  # Those mark a table used for layout.
            self._table(tag)
        elif tag.name == "pre":
            self._document.text(tag.get_text())
        else:
            if tag.name == "figure" and tag.img and tag.figcaption:
                tag.img["alt"] = tag.figcaption.get_text()
            self.walk(tag.children)

    def _paragraph(self, nodes: list[PageElement]) -> None:
        text, references = self._resolved(nodes)
        self._nesting.write(self._document, text)
        self._document.place(references)

    def _list(self, tag: Tag) -> None:
        number = _number(tag, "start")
        self._nesting.depth += 1
        for child in tag.children:
            if isinstance(child, Tag) and child.name == "li":
                number = _number(child, "value", number)
                self._nesting.marker = f"{number}. " if tag.name == "ol" else "- "
                number += 1
            self.walk([child])
        self._nesting.depth -= 1
        if not self._nesting.depth:
            self._document.end_list()

    def _table(self, tag: Tag) -> None:
        if tag.caption:
            self.walk(tag.caption.children)
        rows = [row for row in tag.find_all("tr") if not _is_unread(row)]
        add_table(self._document, [[self._cell(cell) for cell in row.find_all(["td", "th"])] for row in rows])

    def _cell(self, tag: Tag) -> Cell:
        text, references = self._resolved(tag.children)
        return Cell(text, _number(tag, "colspan"), _number(tag, "rowspan"), tuple(references))

    def _resolved(self, nodes: Iterable[PageElement]) -> tuple[str, list[FileRef]]:
        text, references = self._links.resolve("".join(map(_inline, nodes)))
        return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n")))), references


def _inline(node: PageElement) -> str:
    if isinstance(node, NavigableString) and not isinstance(node, PreformattedString):
        return re.sub(r"(\S?)(?<!\s)\s*\n\s*(?=(\S?))", lambda gap: gap[1] + joint(gap[1], gap[2]), node)
    if not isinstance(node, Tag) or _is_unread(node):
        return ""
    if node.name == "br":
        return "\n"
    if node.name == "img":
        source = str(node.get("data-src") or node.get("src") or "")
        return "!" + markdown_link(" ".join(str(node.get("alt", "")).split()), source) if source else ""
    text = "".join(map(_inline, node.children))
    if node.name == "a" and node.get("href") and not node.img:
        return markdown_link(text, str(node["href"]))
    if node.name == "li":
        return f"\n- {text.strip()}\n"
    return f"\n{text}\n" if node.name in BLOCKS else text


def _is_unread(tag: Tag) -> bool:
    return tag.name in UNREAD or tag.has_attr("hidden") or bool(HIDDEN.search(str(tag.get("style", ""))))


def _number(tag: Tag, attribute: str, default: int = 1) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if re.fullmatch("[0-9]{1,3}", value) else default
