"""HTML pages, and the HTML blocks inside Markdown."""

import email
import email.policy
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from agent.knowledge.readers import html_styles, marks
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.docx_numbering import format_number
from agent.knowledge.readers.equations import mathml
from agent.knowledge.readers.grids import Cell, add_table
from agent.knowledge.readers.html_styles import Style, Stylesheet
from agent.knowledge.readers.links import LinkResolver, markdown_link
from agent.knowledge.readers.nesting import ListNesting
from agent.knowledge.readers.outline import with_plain_titles
from agent.knowledge.readers.prose import joint
from hrassistant.filetypes import decode_text
from hrassistant.runtime.marking import gettext_noop

UNREAD = {"script", "style", "noscript", "template", "head", "title", "nav", "svg", "iframe", "select", "rt", "rp"}
HEADINGS = {f"h{level}": level for level in range(1, 7)}
TABLE_PARTS = {"tr", "td", "th", "tbody", "thead", "tfoot"}
CONTAINERS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "address", "center"),
    *("figure", "figcaption", "details", "summary", "dl", "dt", "dd", "form", "fieldset", "hr", "body", "html"),
    *("li", "caption", *TABLE_PARTS),
}
BLOCKS = {*CONTAINERS, *HEADINGS, "ul", "ol", "table", "pre"}
NUMBER_STYLES = {
    "a|lower-alpha|lower-latin": "lowerLetter",
    "A|upper-alpha|upper-latin": "upperLetter",
    "i|lower-roman": "lowerRoman",
    "I|upper-roman": "upperRoman",
    "cjk-ideographic|(simp|trad)-chinese-informal": "chineseCounting",
    "decimal-leading-zero": "decimalZero",
}
# A cell with more than this holds a part of the page, not a label.
LABEL_CHARACTERS = 80


def read_html(source: str, document: DocumentBuilder, links: LinkResolver) -> None:
    page = _parse(source)
    if page.title and not page.h1:
        document.title = page.title.get_text()
    _Walker(page, document, links).walk([page.main or page])
    document.blocks = with_plain_titles(document.blocks)


def read_web_archive(data: bytes, document: DocumentBuilder, links: LinkResolver) -> None:
    """MHTML: a page and its pictures in one MIME message, which Confluence's "Export to Word" names .doc."""
    # MIME allows spaces after the "=" that joins two lines, and Python's decoder does not.
    data = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data.lstrip(b"\xef\xbb\xbf \r\n"))
    parts = list(email.message_from_bytes(data, policy=email.policy.default).walk())
    for part in parts:
        if isinstance(content := part.get_payload(decode=True), bytes):
            links.pack("".join(str(part.get("Content-Location", "")).split()), content)
            links.pack(f"cid:{str(part.get('Content-ID', '')).strip('<> ')}", content)
    page = next(part for part in parts if part.get_content_type() == "text/html")
    if isinstance(content := page.get_payload(decode=True), bytes):
        # A page that is labelled GB2312 often holds characters of the larger sets.
        charset = re.sub("gb2312|gbk", "gb18030", page.get_content_charset(""))
        read_html(decode_text(content, charset), document, links)


def add_fragment(source: str, document: DocumentBuilder, links: LinkResolver) -> None:
    page = _parse(source)
    _Walker(page, document, links).walk([page])


def lone_tag(source: str) -> Tag | None:
    return next((tag for tag in _parse(source).find_all(True) if tag.name not in {"html", "body"}), None)


def sign_of(tag: Tag, style: Style) -> str:
    """The tick, cross or box that an element without words draws."""
    if tag.name == "input":
        kind = str(tag.get("type", "text")).lower()
        if kind in {"checkbox", "radio"}:
            return marks.checkbox(tag.has_attr("checked")) + " "
        return str(tag.get("value", "")) if kind in {"text", "number", "date"} else ""
    if tag.name not in {"img", "svg", "i", "span", "div", "td"} or (tag.name != "svg" and tag.contents):
        return ""
    if tag.has_attr("aria-checked"):
        return marks.checkbox(tag["aria-checked"] == "true") + " "
    classes = [str(name) for name in tag.get_attribute_list("class") if name]
    is_icon = {"emoji", "emoticon"}.intersection(classes) or 0 < _number(tag, "width", 0) <= 64
    if tag.name == "img" and not is_icon:
        return ""  # Its size is not known until it is found.
    described = [str(tag.get(name, "")) for name in ("data-emoji-fallback", "alt", "aria-label", "title")]
    described += [tag.title.get_text()] if tag.title else []
    names = [*described, str(tag.get("data-emoticon-name", "")), *classes, style.get("content", "")]
    names += [] if tag.get("alt") else [str(tag.get("src", ""))[-80:].rpartition("/")[2]]
    if sign := next(filter(None, map(marks.pictured, names)), ""):
        return sign + " " * (sign in {marks.TICKED, marks.UNTICKED})
    speaks = tag.find_parent("td") if tag.name != "img" else {"emoji", "emoticon"}.intersection(classes)
    return next(filter(None, described), "") if speaks else ""


def _parse(source: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Beautiful Soup remarks on markup that looks like XML or a file name.
        return BeautifulSoup(source, "lxml")


@dataclass(frozen=True)
class _Inherited:
    """What an element takes from those around it."""

    is_struck: bool = False
    is_white: bool = False
    has_background: bool = False
    font: str = ""


class _Walker:
    def __init__(self, page: BeautifulSoup, document: DocumentBuilder, links: LinkResolver) -> None:
        self._document = document
        self._links = links
        self._nesting = ListNesting()
        sheets = [
            tag.get_text() if tag.name == "style" else links.stylesheet(str(tag.get("href", "")))
            for tag in page.select("style, link[rel~=stylesheet]")
            if tag.get("media") != "print"
        ]
        self._knows_every_style = None not in sheets
        stylesheet, tags = Stylesheet(filter(None, sheets)), page.find_all(True)
        self._styles = {id(tag): (tag, stylesheet.of(tag)) for tag in tags}
        # What a button on the page unfolds is there to be read.
        openers = [tag for tag in tags if tag.has_attr("aria-controls") or tag.has_attr("aria-expanded")]
        names = ("aria-controls", "href", "data-target", "data-bs-target")
        self._unfolds = {str(tag[name]).lstrip("#") for tag in openers for name in names if tag.has_attr(name)}
        self._show(page.main or page, _Inherited(has_background=page.main is not None))

    def _style(self, tag: Tag) -> Style:
        return self._styles.get(id(tag), (tag, {}))[1]

    def _show(self, parent: Tag, around: _Inherited) -> None:
        """Rewrite the tree to hold what a browser shows, with marks in place of what is struck or hidden."""
        for node in list(parent.children):
            if isinstance(node, Tag):
                self._show_tag(node, around)
            elif _is_text(node) and (text := self._shown_text(str(node), around)) != str(node):
                node.replace_with(text)

    def _shown_text(self, text: str, around: _Inherited) -> str:
        if around.is_struck:
            return re.sub(r"\S(?:.*\S)?", lambda words: marks.struck(words[0]), text, flags=re.S)
        if around.is_white and not around.has_background and text.strip():
            if self._knows_every_style:
                return marks.hidden(text)
            message = gettext_noop("The text “%(near)s” is white, and may not show on the page. Check it.")
            marks.doubt(self._document, message, text)
        return marks.signs(text, around.font)

    def _show_tag(self, tag: Tag, around: _Inherited) -> None:
        style = self._style(tag)
        removal = html_styles.removal(tag, style)
        if removal is marks.hidden and tag.get("id") not in self._unfolds and tag.name not in {*UNREAD, "col"}:
            self._hide(tag, style)
            return
        if "katex-html" in tag.get_attribute_list("class"):  # A drawing of the MathML beside it.
            tag.extract()
            return
        white = html_styles.is_white(tag, style)
        within = replace(
            around,
            is_struck=around.is_struck or removal is marks.struck,
            is_white=around.is_white if white is None else white,
            has_background=around.has_background or bool(html_styles.background(tag, style)),
            font=(style.get("font-family") or str(tag.get("face", ""))).partition(",")[0] or around.font,
        )
        if words := mathml(tag) if tag.name == "math" else sign_of(tag, style):
            tag.name, tag.string = "td" if tag.name == "td" else "span", words
        elif within.is_struck and tag.name == "img":
            tag.name, tag.string = "span", "picture"
        elif tag.name in UNREAD:
            tag.extract()
            return
        elif tag.has_attr("data-inline-task-id"):  # Confluence draws a task's box from its class.
            tag.insert(0, marks.checkbox("checked" in tag.get_attribute_list("class")) + " ")
        elif sign := marks.pictured(style.get("content", "")):
            tag.insert(0, f"{sign} ")
        self._show(tag, within)
        if "counter" in style.get("content", ""):
            message = gettext_noop("The page's style draws the numbers near “%(near)s”. Check that they were read.")
            marks.doubt(self._document, message, marks.current(self._document, tag.get_text()))
        if (shift := html_styles.shift(tag, style)) and not tag.find([*BLOCKS, "img"]):
            tag.string = shift(tag.get_text())

    def _hide(self, tag: Tag, style: Style) -> None:
        mark = marks.hidden(tag.get_text() or ("picture" if tag.name == "img" or tag.img else ""))
        if not html_styles.is_undisplayed(tag, style) and tag.name in {*TABLE_PARTS, "li"}:
            for cell in [tag] if tag.name in {"td", "th", "li"} else tag.find_all(["td", "th"]):
                cell.string = mark
        elif tag.name in TABLE_PARTS and (table := tag.find_parent("table")):
            table.insert_before(mark)
            tag.extract()
        else:
            tag.replace_with(mark)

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
        if tag.name in HEADINGS:
            text, references = self._resolved(tag.children)
            self._document.heading(HEADINGS[tag.name], text)
            self._document.place(references)
        elif tag.name in {"ul", "ol"}:
            self._list(tag)
        elif tag.name == "table" and not _is_layout(tag):
            self._table(tag)
        elif tag.name == "pre":
            self._document.text(marks.legible(self._document, tag.get_text()))
        else:
            if tag.name == "figure" and tag.img and tag.figcaption:
                tag.img["alt"] = tag.figcaption.get_text()
            self.walk(tag.children)

    def _paragraph(self, nodes: list[PageElement]) -> None:
        text, references = self._resolved(nodes)
        self._nesting.write(self._document, text)
        self._document.place(references)

    def _list(self, tag: Tag) -> None:
        with self._nesting.deeper(self._document):
            for marker, child in self._items(tag):
                self._nesting.marker = marker or self._nesting.marker
                self.walk([child])

    def _items(self, tag: Tag) -> Iterable[tuple[str, PageElement]]:
        """The children of a list, each item with the marker that a browser gives it."""
        step = -1 if tag.has_attr("reversed") else 1
        number = _number(tag, "start", 1 if step > 0 else len(tag.find_all("li", recursive=False)))
        for child in tag.children:
            if not isinstance(child, Tag) or child.name != "li":
                yield "", child
                continue
            number = _number(child, "value", number)
            kind = (self._list_type(child) or self._list_type(tag)).split()
            style = next((name for key, name in NUMBER_STYLES.items() if any(re.fullmatch(key, k) for k in kind)), "")
            is_typed = {"none", "disc", "circle", "square"}.intersection(kind)
            is_counted = "counter" in self._style(child).get("content", "") or "decimal" in kind or style
            is_numbered = is_counted or (tag.name == "ol" and not is_typed)
            yield f"{format_number(number, style)}. " if is_numbered else "- ", child
            number += step

    def _list_type(self, tag: Tag) -> str:
        style = self._style(tag)
        return style.get("list-style-type") or style.get("list-style") or str(tag.get("type", ""))

    def _table(self, tag: Tag) -> None:
        if caption := tag.find("caption", recursive=False):
            self.walk(caption.children)
        groups = tag.select(":scope > col, :scope > colgroup > col", limit=1000)
        columns = [column for column in groups for _ in range(_number(column, "span"))]
        hidden = {at for at, column in enumerate(columns) if html_styles.removal(column, self._style(column))}
        if hidden:
            marks.current(self._document, marks.hidden("column"))
        add_table(self._document, [[self._cell(cell) for cell in row] for row in _rows(tag)], hidden)

    def _cell(self, tag: Tag) -> Cell:
        text, references = self._resolved(tag.children)
        if not text and len(references) == 1:
            text = references[0].caption
        whole = [each for each in tag.find_all(True, limit=5) if each.get_text().strip() == tag.get_text().strip()]
        level = next((HEADINGS[each.name] for each in whole if each.name in HEADINGS), 0)
        boxes = [tag, *([tag.parent] if tag.parent else [])]
        weights = [self._style(each).get("font-weight", "") for each in (*boxes, *whole)]
        is_bold = level or {"bold", "600", "700"}.intersection(weights) or any(t.name in {"b", "strong"} for t in whole)
        is_heading = tag.name == "th" or any(box.parent and box.parent.name == "thead" for box in boxes)
        shade = "".join(html_styles.background(box, self._style(box)) for box in boxes)
        look = "th" if is_heading else shade or ("bold" if is_bold else "")
        # A span of 0 reaches to the end of the table.
        return Cell(text, _number(tag, "colspan"), _number(tag, "rowspan") or 999, tuple(references), look, level)

    def _resolved(self, nodes: Iterable[PageElement]) -> tuple[str, list[FileRef]]:
        text, references = self._links.resolve("".join(map(self._inline, nodes)))
        lines = marks.legible(self._document, text).split("\n")
        return "\n".join(filter(None, (" ".join(line.split()) for line in lines))), references

    def _inline(self, node: PageElement) -> str:
        if _is_text(node):
            return re.sub(r"(\S?)(?<!\s)\s*\n\s*(?=(\S?))", lambda gap: gap[1] + joint(gap[1], gap[2]), str(node))
        if not isinstance(node, Tag):
            return ""
        match node.name:
            case "br":
                return "\n"
            case "img":
                source = str(node.get("data-src") or node.get("src") or "")
                return "!" + markdown_link(" ".join(str(node.get("alt", "")).split()), source) if source else ""
            case "ul" | "ol":
                items = ((marker, self._inline(child).strip()) for marker, child in self._items(node))
                return "".join(f"\n{marker * marks.has_words(text)}{text}\n" for marker, text in items)
            case "tr":
                cells = (" ".join(self._inline(cell).split()) for cell in node.find_all(["td", "th"], recursive=False))
                return f"\n{' | '.join(cells)}\n"
        text = "".join(map(self._inline, node.children))
        if node.name == "a" and node.get("href") and not node.img and marks.has_words(text):
            is_note = re.fullmatch(r"\d{1,3}", text) and str(node["href"]).startswith("#")
            return marks.apart(text) if is_note else markdown_link(text, str(node["href"]))
        return f"\n{text}\n" if node.name in BLOCKS else text


def _is_text(node: PageElement) -> bool:
    return isinstance(node, NavigableString) and not isinstance(node, PreformattedString)


def _rows(table: Tag) -> list[list[Tag]]:
    """Its own rows, in the order shown, whatever the order of its head, body and foot."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    rows.sort(key=lambda row: {"thead": -1, "tfoot": 1}.get(row.parent.name if row.parent else "", 0))
    return [[cell for cell in row.find_all(["td", "th"]) if cell.find_parent("tr") is row] for row in rows]


def _is_layout(table: Tag) -> bool:
    """A table that holds headings or other tables lays out a page, unless it opens with a row of labels."""
    if table.get("role") == "presentation":
        return True
    if not table.find(["table", "h1", "h2", "h3"]):
        return False
    top = next((row for row in _rows(table)[:-1] if len(row) > 1), [])
    return not top or any(cell.table or len(cell.get_text().strip()) > LABEL_CHARACTERS for cell in top)


def _number(tag: Tag, attribute: str, default: int = 1) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if re.fullmatch("[0-9]{1,3}", value) else default
