"""Markdown as handbooks and static sites hold it. The words stay as they were written."""

import html
import re
from collections.abc import Mapping
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.tree import SyntaxTreeNode

from agent.knowledge.readers import marks
from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.grids import Cell, add_table
from agent.knowledge.readers.limits import check_front_matter
from agent.knowledge.readers.links import CODE_SPAN, LABEL, OPENING, LinkResolver, markdown_link
from agent.knowledge.readers.markdown_marks import with_html_marks, without_tildes
from agent.knowledge.readers.nesting import ListNesting
from agent.knowledge.readers.outline import with_plain_titles
from agent.knowledge.readers.prose import clean, unwrap
from agent.knowledge.readers.template_tags import without_tags
from hrassistant.runtime.marking import gettext_noop

FRONT_MATTER = re.compile(r"\A\s*(?:---[ \t]*\n|\+\+\+[ \t]*\n)(.*?)^(?:---|\.\.\.|\+\+\+)[ \t]*$", re.S | re.M)
# What is never closed is matched to the end and kept, or the rest would be searched again for each later opening.
COMMENT = re.compile(rf"{CODE_SPAN}|<!--(?s:.*?)-->|(?P<unclosed><!--(?s:.*))")
HTML_TABLE = re.compile(r"<table\b.*?</table>|(?P<unclosed><table\b.*)", re.S | re.I)
WRAPPER = re.compile(r"(?im)^([ \t]*)</?(?:div|section|details|center)\b[^<>]*>[ \t]*$")
REFERENCE_LINK = re.compile(rf"{OPENING}(?P<label>{LABEL})\](?:\[(?P<name>[^\[\]]*)\])?(?!\()")
# Anything else in angle brackets, such as <your name>, is the author's own text.
HTML_NAMES = (
    "a|abbr|b|big|br|button|center|cite|code|details|div|em|figcaption|figure|font|h[1-6]|hr|i|iframe|img|ins|kbd"
    "|li|mark|ol|p|path|small|span|strong|sub|summary|sup|svg|table|tbody|td|th|thead|tr|u|ul|use|wbr"
)
INLINE_HTML = re.compile(
    rf"{CODE_SPAN}|<a\s(?P<anchor>[^<>]*)>(?P<label>(?:(?!<a\s).)*?)</a>"
    r"|<(?P<unread>script|style)\b(?:(?!<(?P=unread)\b).)*?</(?P=unread)>"
    r"|(?P<struck><(?:del|s|strike)>.*)"
    rf"|</?(?P<name>{HTML_NAMES})(?P<attributes>\s[^<>]*)?/?>|(?P<entity>&#?\w+;)",
    re.I,
)
SIGNS = {"white_check_mark": "✅", "heavy_check_mark": "✔", "x": "❌", "heavy_multiplication_x": "✖"}
SIGN_NAME = re.compile(rf"{CODE_SPAN}|(?<!\w):(?P<name>{'|'.join(SIGNS)}):")


def read_markdown(source: str, document: DocumentBuilder, links: LinkResolver) -> None:
    text = clean(source)
    if (front := FRONT_MATTER.match(text)) and (fields := _front_matter(front[1])):
        text = text[front.end() :]
        document.metadata.update({key: _plain(value, document) for key, value in fields.items()})
        document.title = document.metadata.get("title", "")
    text = COMMENT.sub(lambda found: found["code"] or found["unclosed"] or "", text)
    text = without_tags(text, document.metadata, document)
    text = HTML_TABLE.sub(_as_one_block, WRAPPER.sub("", with_html_marks(text)))
    # The invisible space, dropped later, stops a footnote from being taken for a link's definition.
    text = re.sub(r"(?m)^\[\^[^\[\]]+\](?=:)", "\\g<0>\u200b", text)
    # In a handbook, an indented paragraph is a slip or the body of a tag far more often than it is code.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["code", "inline"])
    environment: dict[str, dict[str, dict[str, str]]] = {}
    tree = SyntaxTreeNode(parser.parse(text, environment))
    addresses = {name: found["href"] for name, found in environment.get("references", {}).items()}
    styles = "".join(re.findall(r"(?is)<style\b[^<>]*>[^<]*</style>", text))
    _Walker(document, links, addresses, styles).walk(tree)
    document.blocks = with_plain_titles(document.blocks)


def _as_one_block(table: re.Match[str]) -> str:
    """A blank line would end an HTML block in the middle of its table."""
    return table["unclosed"] or re.sub(r"\n\s*\n", "\n", table[0]) + "\n\n"


def _plain(value: str, document: DocumentBuilder) -> str:
    return marks.current(document, INLINE_HTML.sub(_as_markdown, with_html_marks(without_tags(value, {}, document))))


def _front_matter(source: str) -> dict[str, str]:
    try:
        fields = yaml.load(source, yaml.BaseLoader)  # Every value stays a string, and no object is built.
    except yaml.YAMLError:
        fields = None
    if not isinstance(fields, dict):
        fields = _loose_fields(source)
    flat, size = {}, 0
    for key, value in fields.items():
        listed = value if isinstance(value, list) else [value]
        texts = [each for each in listed if isinstance(each, str)]
        # An alias repeats a value of any length in a few characters, so it is measured before it is written out.
        size += len(listed) + sum(map(len, texts))
        check_front_matter(size)
        flat[key] = ", ".join(texts)
    return flat


def _loose_fields(source: str) -> dict[str, list[str]]:
    """TOML, or YAML with a slip such as a colon in its title. It may name the audience, so it must not be lost."""
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in filter(str.strip, source.split("\n")):
        if field := re.fullmatch(r"([\w-]+)\s*[:=：]\s*(.*)", line):
            listed = re.fullmatch(r"\[(.*)\]\s*", field[2])
            parts = listed[1].split(",") if listed else [field[2]]
            values = fields[field[1]] = [part.strip("\"' ") for part in parts if part.strip()]
        elif item := re.fullmatch(r"\s*-\s+(.*)", line):
            values.append(item[1].strip("\"' "))
        elif not fields and not line.startswith("#"):
            break  # Prose between two rules.
    return fields


class _Walker:
    def __init__(
        self, document: DocumentBuilder, links: LinkResolver, addresses: Mapping[str, str], styles: str
    ) -> None:
        self._styles = styles
        self._document = document
        self._links = links
        self._addresses = addresses
        self._nesting = ListNesting()

    def walk(self, parent: SyntaxTreeNode) -> None:
        for node in parent.children:
            match node.type:
                case "heading":
                    text, references = self._inline(node.children[0].content)
                    self._document.heading(int(node.tag[1]), re.sub(r"^(\*\*|__)([^*_]+)\1$", r"\2", text))
                    self._document.place(references)
                case "paragraph":
                    self._paragraph(node.children[0].content)
                case "bullet_list" | "ordered_list":
                    self._list(node)
                case "table":
                    self._table(node)
                case "fence":
                    self._document.text(f"{node.markup}\n{node.content}{node.markup}")
                case "html_block":
                    self._html(node.content)
                case _:
                    self.walk(node)

    def _paragraph(self, source: str) -> None:
        if self._nesting.marker:
            source = re.sub(r"^\[([ xX])\](?=\s)", lambda box: marks.checkbox(box[1] != " "), source)
        text, references = self._inline(source)
        self._nesting.write(self._document, text)
        self._document.place(references)

    def _list(self, node: SyntaxTreeNode) -> None:
        numbers = [int(item.info or 0) for item in node.children]
        # Writing "1." before every item asks for them to be counted. Any other numbers are the author's own.
        if any(first == second for first, second in pairwise(numbers)):
            numbers = list(range(numbers[0], numbers[0] + len(numbers)))
        with self._nesting.deeper(self._document):
            for number, item in zip(numbers, node.children, strict=True):
                self._nesting.marker = f"{number}{item.markup} " if node.type == "ordered_list" else "- "
                self.walk(item)

    def _table(self, node: SyntaxTreeNode) -> None:
        lines = [row for section in node.children for row in section.children]
        rows = [[self._inline(cell.children[0].content) for cell in row.children] for row in lines]
        cells = [[Cell(text, files=tuple(references)) for text, references in row] for row in rows]
        if any(cell.text for cell in cells[0]):
            add_table(self._document, cells)
        else:
            self._document.table([], [[cell.text for cell in row] for row in cells])
            self._document.place(file for row in cells for cell in row for file in cell.files)

    def _html(self, source: str) -> None:
        if not re.match(rf"(?i)\s*</?(?:{HTML_NAMES}|script|style|pre|dl|blockquote|section)\b", source):
            self._paragraph(source)
            return
        # Most pages hold no HTML, and need not wait for its parser to load.
        from agent.knowledge.readers.html_reader import add_fragment

        if re.search(r"(?i)<(iframe|video)\b", source):
            self._document.warn(WarningCode.LEFT_OUT, gettext_noop("An embedded page or video was left out."))
        add_fragment(self._styles + without_tildes(source), self._document, self._links)

    def _inline(self, source: str) -> tuple[str, list[FileRef]]:
        lines = [unwrap(part.split("\n")) for part in re.split(r"(?: {2}|\\)\n", source)]
        text = REFERENCE_LINK.sub(self._inline_link, "\n".join(lines))
        text, references = self._links.resolve(INLINE_HTML.sub(_as_markdown, without_tildes(text)))
        text = marks.legible(self._document, SIGN_NAME.sub(lambda found: found["code"] or SIGNS[found["name"]], text))
        return "\n".join(filter(None, map(str.strip, text.split("\n")))), references

    def _inline_link(self, found: re.Match[str]) -> str:
        address = self._addresses.get(normalizeReference(found["name"] or found["label"]))
        return found[0] if address is None else markdown_link(found["label"], address)


def _as_markdown(found: re.Match[str]) -> str:
    if found["code"]:
        return found[0]
    if found["entity"]:
        return html.unescape(found[0])
    if found["struck"]:
        return marks.struck(found[0])  # It was never closed.
    if found["anchor"]:
        return markdown_link(INLINE_HTML.sub(_as_markdown, found["label"]), _attribute(found["anchor"], "href"))
    name, attributes = (found["name"] or "").lower(), found["attributes"] or ""
    if name == "img":
        return "!" + markdown_link(_attribute(attributes, "alt"), _attribute(attributes, "src"))
    return "\n" if name in {"br", "li", "p", "div", "tr"} else ""


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""(?i)(?<![\w-]){name}\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", attributes)
    return html.unescape("".join(found.groups(""))) if found else ""
