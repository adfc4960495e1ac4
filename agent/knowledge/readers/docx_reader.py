"""Word documents as they read with tracked changes accepted, and without comments, hidden text, headers or footers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import docx
from docx.oxml import parse_xml

from agent.knowledge.readers import marks
from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.docx_numbering import Element, Label, Numbering, W, setting
from agent.knowledge.readers.docx_styles import NO_FILL, OFF, Styles, worded_runs
from agent.knowledge.readers.equations import M, field_equation, office_equation
from agent.knowledge.readers.grids import Cell, add_grid
from agent.knowledge.readers.links import FOLLOWABLE, markdown_link
from agent.knowledge.readers.office_package import conventional
from agent.knowledge.readers.office_pictures import R, keep_office_picture, warn_of_drawn_diagram
from agent.knowledge.readers.outline import with_plain_titles
from agent.knowledge.readers.prose import ARTICLE, chapter_level, could_be_heading
from hrassistant.runtime.marking import gettext_noop

# Fallback repeats the drawing beside it, for old versions of Word.
UNREAD = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
NOT_PICTURES = {
    "chart": gettext_noop("chart"),
    "relIds": gettext_noop("SmartArt diagram"),
    "OLEObject": gettext_noop("embedded file"),
    "control": gettext_noop("ActiveX control"),
}
LARGE_HALF_POINTS = 28
ICON_WIDTH = 914_400  # An inch.


@dataclass
class _Content:
    """What a paragraph holds besides its own words."""

    files: list[FileRef] = field(default_factory=list)
    text_boxes: list[Element] = field(default_factory=list)


def read_docx(data: bytes, document: DocumentBuilder) -> None:
    source = docx.Document(conventional(data))
    if next(source.element.iter(W + "del", W + "ins", W + "moveFrom"), None) is not None:
        message = gettext_noop("The file has tracked changes. It was read as if they had all been accepted.")
        document.warn(WarningCode.DOUBTFUL, message)
    _Walker(source.part, document).walk(source.element.body)
    warn_of_drawn_diagram(document, source.element.body)
    document.blocks = with_plain_titles(document.blocks)


class _Walker:
    def __init__(self, part: Element, document: DocumentBuilder) -> None:
        self._part = part
        self._document = document
        related = {
            each.reltype.rsplit("/")[-1]: each.target_part for each in part.rels.values() if not each.is_external
        }
        wanted = ("styles", "numbering", "footnotes", "endnotes")
        xml = {name: parse_xml(related[name].blob) for name in wanted if name in related}
        self._styles = Styles(xml.get("styles"))
        self._numbering = Numbering(xml.get("numbering"))
        self._notes = {(_name(note), note.get(W + "id")): note for name in wanted[2:] for note in xml.get(name, ())}
        # The code of each field that has begun, or None once Word's own result for it has.
        self._fields: list[str | None] = []
        # The words of paragraphs whose end was deleted, which run on into the next.
        self._carried = ""
        self._has_backdrop = next(part.element.iter(W + "background", "{*}anchor", "{*}rect"), None) is not None

    def walk(self, container: Element) -> None:
        for element in _children(container, {"p", "tbl", "altChunk"}):
            match _name(element):
                case "p":
                    self._paragraph(element)
                case "tbl":
                    self._table(element)
                case _:
                    self._left_out(gettext_noop("inserted document"))

    def _paragraph(self, paragraph: Element) -> None:
        names = self._styles.names(paragraph)
        if names and re.fullmatch(r"toc (\d|heading)|table of figures", names[0]):
            return
        content = _Content()
        text, label = self._labelled(paragraph, content)
        if "title" in names[:1] and not self._document.title and not chapter_level(text):
            self._document.title = text
        if level := self._styled_level(paragraph, text) or self._bold_level(paragraph, text, label):
            self._document.heading(level, text)
        elif label and text and not ARTICLE.match(text) and not chapter_level(text):
            self._document.item("  " * label.depth + text)
        elif text:
            self._document.text(text)
        self._document.place(content.files)
        for box in content.text_boxes:
            self.walk(box)

    def _labelled(self, paragraph: Element, content: _Content) -> tuple[str, Label | None]:
        """A paragraph that is struck or empty still takes its number, so those after it keep theirs."""
        words, self._carried = self._carried + self._words(paragraph, content), ""
        is_deleted = setting(paragraph, "pPr/rPr/del") or setting(paragraph, "pPr/rPr/moveFrom")
        if is_deleted and _name(paragraph.getnext()) == "p":
            self._carried = words
            return "", None
        text = marks.legible(self._document, words).strip()
        if not text and (is_deleted or setting(paragraph, "pPr/rPr/vanish") not in OFF):
            return "", None
        depth, list_id = (self._styles.of_paragraph(paragraph, f"pPr/numPr/{name}") for name in ("ilvl", "numId"))
        style_id = setting(paragraph, "pPr/pStyle")
        label = self._numbering.next_label(list_id, None if depth is None else int(depth), style_id)
        if label and text:
            return f"{label.text} {text}".strip(), label
        return text, None if words.strip() else label

    def _styled_level(self, paragraph: Element, text: str) -> int:
        names, outline = self._styles.names(paragraph), self._styles.of_paragraph(paragraph, "pPr/outlineLvl")
        named = next(filter(None, (re.fullmatch(r"(?:heading|标题) ?([1-9])", name) for name in names)), None)
        if ARTICLE.match(text) and not could_be_heading(text):
            return 0  # Whole articles are often given a heading style, for the sake of its numbering.
        if "title" in names[:1]:
            return 1
        if outline == "9" or len(text) > 200:
            return 0
        return int(outline) + 1 if outline else int(named[1]) if named else 0

    def _bold_level(self, paragraph: Element, text: str, label: Label | None) -> int:
        """Many authors make a heading with the bold button and a larger size. A chapter's level is the outline's."""
        if not could_be_heading(text) or chapter_level(text) or not self._styles.is_bold(paragraph):
            return 0
        if re.search("caption|quote", " ".join(self._styles.names(paragraph))):
            return 0
        if all(self._styles.half_points(run) >= LARGE_HALF_POINTS for run in worded_runs(paragraph)):
            return 2 if self._document.blocks else 1
        return 0 if label else 4

    def _words(self, parent: Element, content: _Content) -> str:
        return "".join(self._inline(child, content) for child in parent)

    def _inline(self, element: Element, content: _Content) -> str:
        if (name := _name(element)) in UNREAD:
            return ""
        match name:
            case "r":
                return self._run(element, content)
            case "t":
                return self._styles.written(element.getparent(), element.text or "")
            case "sym":
                return _symbol(int(element.get(W + "char", "20"), 16), element.get(W + "font", ""))
            case "oMath" | "oMathPara" | "f" | "d" | "sSup" | "sSub" | "rad" if element.tag.startswith(M):
                return office_equation(element, lambda run: self._inline(run, content))
            case "fldChar" | "instrText":
                return self._field(element)
            case "fldSimple":
                return self._words(element, content) or _field_result(element.get(W + "instr", ""))
            case "sdt" if (state := element.find(f"{W}sdtPr/{{*}}checkbox")) is not None:
                shown = self._words(element, content)
                is_ticked = any(value not in OFF for box in state.findall("{*}checked") for value in box.values())
                return marks.checkbox(is_ticked) if re.fullmatch(r"[\w\ue000-\uf8ff]?", shown) else shown
            case "hyperlink" if (relation := self._part.rels.get(element.get(R + "id"))) is not None:
                label = self._words(element, content)
                is_link = re.search(r"\w", label) and FOLLOWABLE.match(relation.target_ref)
                return markdown_link(label, relation.target_ref) if is_link else label
            case "footnoteReference" | "endnoteReference":
                return self._note((name.removesuffix("Reference"), element.get(W + "id")), content)
            case "txbxContent":
                content.text_boxes.append(element)
            case "anchor" | "inline" if element.find("{*}docPr[@hidden='1']") is not None:
                return marks.hidden(name)
            case "blip" | "imagedata":
                if (sign := marks.pictured(_description(element))) and _width(element) <= ICON_WIDTH:
                    return sign
                content.files += keep_office_picture(self._document, self._part, element, _description(element))
            case _ if name in NOT_PICTURES:
                self._left_out(NOT_PICTURES[name])
            case _:
                return CHARACTERS.get(name) or self._words(element, content)
        return ""

    def _run(self, run: Element, content: _Content) -> str:
        removal = self._styles.removal(run)
        if not removal and (text := run.findtext(W + "t", "").strip()) and self._styles.is_white_on_white(run):
            if self._has_backdrop:
                message = gettext_noop("The text “%(near)s” is white, and may not show on the page. Check it.")
                marks.doubt(self._document, message, text)
            else:
                removal = marks.hidden
        if not removal:
            return self._words(run, content)
        if run.find(".//{*}graphic") is not None or run.find(W + "pict") is not None:
            return removal("picture")
        return removal(self._words(run, _Content()))

    def _note(self, key: tuple[str, str], content: _Content) -> str:
        """A note is put in brackets where its mark stands, so that it is quoted with what it qualifies."""
        if (note := self._notes.pop(key, None)) is None:  # Taken out meanwhile, as a note may refer to itself.
            return ""
        text = " ".join(self._words(paragraph, content).strip() for paragraph in note.iter(W + "p"))
        self._notes[key] = note
        text = marks.current(self._document, text).strip()
        return f" ({text})" if text else ""

    def _field(self, element: Element) -> str:
        match element.get(W + "fldCharType"), self._fields:
            case "begin", _:
                self._fields.append("")
                return _form_value(element.find(W + "ffData"))
            case None, [*_, str(code)]:
                self._fields[-1] = code + (element.text or "")
            case "separate", [*_, str(code)] if not _field_result(code):
                self._fields[-1] = None
            case "end", [*_, _]:
                return _field_result(self._fields.pop() or "")
        return ""

    def _table(self, table: Element) -> None:
        rows = list(_rows(table))
        if len(rows) == 1 and len(cells := list(_children(rows[0], {"tc"}))) == 1:
            self.walk(cells[0])  # A frame around ordinary text.
            return
        grid: list[list[Cell]] = []
        for source in rows:
            row = [Cell("") for _ in range(int(setting(source, "trPr/gridBefore") or 0))]
            for cell in _children(source, {"tc"}):
                if setting(cell, "tcPr/vMerge") not in {None, "restart"} and grid and len(row) < len(grid[-1]):
                    value = grid[-1][len(row)]
                elif setting(cell, "tcPr/hMerge") not in {None, "restart"} and row:
                    value = row[-1]
                else:
                    value = self._cell(cell, source)
                row += [value] * int(setting(cell, "tcPr/gridSpan") or 1)
            grid.append(row)
        add_grid(self._document, grid)

    def _cell(self, cell: Element, row: Element) -> Cell:
        if setting(row, "trPr/hidden") not in OFF:
            return Cell(marks.current(self._document, marks.hidden("".join(cell.itertext()))))
        content = _Content()
        text = "\n".join(filter(None, self._cell_lines(cell, content)))
        paragraphs = [each for each in _children(cell, {"p"}) if worded_runs(each)]
        level = self._styled_level(paragraphs[0], text) if len(paragraphs) == 1 else 0
        fill = setting(cell, "tcPr/shd", "fill")
        look = "th" if setting(row, "trPr/tblHeader") not in OFF else "" if fill in NO_FILL else str(fill)
        look = look or ("bold" if self._styles.is_bold(cell) else "")
        return Cell(text, files=tuple(content.files), look=look, level=level)

    def _cell_lines(self, cell: Element, content: _Content) -> Iterator[str]:
        for element in _children(cell, {"p", "tbl"}):
            if _name(element) == "p":
                text, label = self._labelled(element, content)
                yield text or (label.text.removeprefix("- ") if label else "")  # A "No." column is empty paragraphs.
                while content.text_boxes:
                    yield from self._cell_lines(content.text_boxes.pop(0), content)
            else:
                for row in _rows(element):
                    cells = [self._cell(inner, row) for inner in _children(row, {"tc"})]
                    content.files += [file for inner in cells for file in inner.files]
                    if any(inner.text for inner in cells):
                        yield " | ".join(inner.text.replace("\n", " ") for inner in cells)

    def _left_out(self, what: str) -> None:
        message = gettext_noop("Left out: %(element)s. If it matters, put it in as text or as a picture.")
        self._document.warn(WarningCode.LEFT_OUT, message % {"element": what})


def _name(element: Element) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2]


def _rows(table: Element) -> Iterator[Element]:
    return (row for row in _children(table, {"tr"}) if not setting(row, "trPr/del"))


def _symbol(code: int, font: str) -> str:
    return marks.signs(chr(code), font)


def _form_value(form: Element | None) -> str:
    if form is not None and (box := form.find(W + "checkBox")) is not None:
        return marks.checkbox((setting(box, "checked") or setting(box, "default")) not in OFF)
    entries = [] if form is None else [each.get(W + "val", "") for each in form.iter(W + "listEntry")]
    chosen = int(setting(form, "ddList/result") or setting(form, "ddList/default") or 0)
    return "".join(entries[chosen : chosen + 1])


def _field_result(code: str) -> str:
    """Of the few fields that Word draws afresh each time, and so stores no result for."""
    if found := re.match(r'(?i)\s*SYMBOL\s+(0x[\da-f]{1,4}|[1-9]\d{0,4})(?:.*\\f\s*"([^"]*)")?', code):
        return _symbol(int(found[1], 0), found[2] or "")
    if found := re.match(r"(?is)\s*(?:EQ\s(.{1,500})|MACROBUTTON\s+\S+\s(.*))", code):
        return field_equation(found[1]) if found[1] else found[2].strip()
    return ""


def _children(parent: Element, names: set[str]) -> Iterator[Element]:
    """Looks through the wrappers that content controls and tracked insertions add."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) in {"sdt", "sdtContent", "customXml", "ins", "moveTo"}:
            yield from _children(child, names)


def _width(picture: Element) -> int:
    frames = picture.iterancestors("{*}inline", "{*}anchor")
    return next((int(extent.get("cx", 0)) for frame in frames for extent in frame.findall("{*}extent")), 0)


def _description(picture: Element) -> str:
    frames = (ancestor.find("{*}docPr") for ancestor in picture.iterancestors("{*}inline", "{*}anchor"))
    return next((str(frame.get("descr", "")) for frame in frames if frame is not None), "")
