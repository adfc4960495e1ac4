"""PowerPoint decks. A slide is a page; its shapes are read from the top down."""

from collections.abc import Iterator
from typing import Any

import pptx

from agent.knowledge.readers import marks
from agent.knowledge.readers.blocks import Heading, Text, WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.docx_numbering import Element, format_number
from agent.knowledge.readers.equations import M, office_equation
from agent.knowledge.readers.grids import Cell, add_table
from agent.knowledge.readers.limits import check_page_count
from agent.knowledge.readers.links import FOLLOWABLE, markdown_link
from agent.knowledge.readers.office_package import conventional
from agent.knowledge.readers.office_pictures import A, R, keep_office_picture, warn_of_drawn_diagram
from agent.knowledge.readers.prose import ITEM_START
from hrassistant.runtime.marking import gettext_noop

FURNITURE = {"SLIDE_NUMBER", "FOOTER", "HEADER", "DATE"}
ROW_HEIGHT = 300_000  # A third of an inch: shapes that start this close together are side by side.
SCHEMES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleN": "decimalEnclosedCircle",
    "ea1ChsP": "chineseCounting",
    "ea1ChtP": "chineseCounting",
    "ea1JpnC": "chineseCounting",
}
PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def read_pptx(data: bytes, document: DocumentBuilder) -> None:
    deck = pptx.Presentation(conventional(data))
    slides = deck.slides
    check_page_count(len(slides))
    for number, slide in enumerate(slides, 1):
        document.page = number
        if slide.element.get("show") in {"0", "false"}:
            message = gettext_noop("Slide %(number)d is hidden, and was left out.")
            document.warn(WarningCode.LEFT_OUT, message % {"number": number})
            continue
        for wrapper in slide.element.findall(".//{*}AlternateContent"):  # Around any shape that holds an equation.
            for chosen in wrapper.findall("{*}Choice/*"):
                wrapper.addprevious(chosen)
            wrapper.getparent().remove(wrapper)
        shapes = _shown([shape for shape in slide.shapes if _is_on_slide(shape, deck)], len(slide.shapes), document)
        if (title := slide.shapes.title) in shapes and title.has_text_frame:
            document.heading(1 if number == 1 else 2, _plain(title.element.txBody, title, document))
        _add_shapes([shape for shape in shapes if shape != title], document)
        warn_of_drawn_diagram(document, slide.element)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            message = gettext_noop("The speaker's notes of slide %(number)d were left out.")
            document.warn(WarningCode.LEFT_OUT, message % {"number": number})
    titles = [block for block in document.blocks if isinstance(block, Heading)]
    if titles and titles == document.blocks:  # The titles are then what the deck has to say.
        document.title = titles[0].text
        document.blocks = [Text(title.text, title.page) for title in titles]


def _is_on_slide(shape: Any, deck: Any) -> bool:
    """Authors park drafts beside the slide, where no audience sees them."""
    left, top, width, height = (side or 0 for side in (shape.left, shape.top, shape.width, shape.height))
    if not (deck.slide_width and deck.slide_height):
        return True
    return bool(-width <= left < deck.slide_width and -height <= top < deck.slide_height)


def _shown(shapes: list[Any], total: int, document: DocumentBuilder) -> list[Any]:
    shown = [each for each in shapes if not each.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")]
    if len(shown) < total:
        message = gettext_noop("Something on slide %(number)s is hidden or lies off the slide, and was left out.")
        document.warn(WarningCode.LEFT_OUT, message % {"number": document.page})
    return shown


def _add_shapes(shapes: list[Any], document: DocumentBuilder) -> None:
    for shape in sorted(shapes, key=lambda shape: (round((shape.top or 0) / ROW_HEIGHT), shape.left or 0)):
        kind = shape.element.tag.rpartition("}")[2]
        if shape.is_placeholder and shape.placeholder_format.type.name in FURNITURE:
            continue
        if kind == "grpSp":
            _add_shapes(_shown(list(shape.shapes), len(shape.shapes), document), document)
        elif kind == "pic":
            caption = shape.element.find(".//{*}cNvPr").get("descr", "")
            if marks.pictured(caption):
                message = gettext_noop("A tick or a cross on slide %(number)s is a picture. Type it where it belongs.")
                document.warn(WarningCode.DOUBTFUL, message % {"number": document.page})
            for source in shape.element.iter(A + "blip"):
                document.place(keep_office_picture(document, shape.part, source, caption))
        elif shape.has_text_frame:
            _add_text(shape, document)
        elif kind == "graphicFrame" and shape.has_table:
            rows = [[cell for cell in row.cells if not cell.is_spanned] for row in shape.table.rows]
            add_table(document, [[_cell(cell, shape, document) for cell in row] for row in rows])
        elif kind == "graphicFrame":
            document.warn(
                WarningCode.LEFT_OUT,
                gettext_noop("A chart or diagram on slide %(number)s was left out.") % {"number": document.page},
            )


def _cell(cell: Any, shape: Any, document: DocumentBuilder) -> Cell:
    body, runs = cell.text_frame._txBody, cell._tc.findall(f".//{A}r")
    fill = "".join(colour.get("val", "") for colour in cell._tc.findall(f"{A}tcPr/{A}solidFill/*"))
    is_bold = runs and all(run.find(f"{A}rPr[@b='1']") is not None for run in runs)
    return Cell(_plain(body, shape, document), cell.span_width, cell.span_height, look=fill or "bold" * bool(is_bold))


def _plain(body: Element, shape: Any, document: DocumentBuilder) -> str:
    return "\n".join(f"{marker.removeprefix('-')} {text}".strip() for _, marker, text in _lines(body, shape, document))


def _add_text(shape: Any, document: DocumentBuilder) -> None:
    lines = list(_lines(shape.text_frame._txBody, shape, document))
    for depth, marker, text in lines:
        is_alone = len(lines) == 1 or ITEM_START.match(text)
        document.item("  " * depth + (text if marker == "-" and is_alone else f"{marker} {text}"))
    document.end_list()


def _lines(body: Element, shape: Any, document: DocumentBuilder) -> Iterator[tuple[int, str, str]]:
    """The depth, marker and words of each paragraph. One that is struck still takes its number."""
    counters: dict[int, tuple[dict[str, str], int]] = {}
    for paragraph in [] if body is None else body.findall(A + "p"):
        own = paragraph.findall(A + "pPr")
        depth = int(own[0].get("lvl", 0)) if own else 0
        inherited = [level for style in _list_styles(body, shape) for level in style.findall(f"{A}lvl{depth + 1}pPr")]
        defaults = [each for level in inherited for each in level.findall(A + "defRPr")]
        if not (words := "".join(_inline(child, defaults, shape.part) for child in paragraph)).strip():
            continue
        scheme, count = counters.get(depth, ({}, 0))
        counters = {level: each for level, each in counters.items() if level < depth}
        bullet = _first([*own, *inherited], "buNone", "buAutoNum", "buChar", "buBlip")
        if bullet is not None and bullet.tag == A + "buAutoNum":
            wanted = {"startAt": "1", **bullet.attrib}
            counters[depth] = wanted, count + 1 if wanted == scheme else int(wanted["startAt"])
            marker = _number(counters[depth][1], wanted.get("type", ""))
        else:
            font = _first([*own, *inherited], "buFont")
            sign = "" if bullet is None else bullet.get("char", "")
            marker = marks.bullet(marks.signs(sign, "" if font is None else font.get("typeface", "")))
        if text := marks.legible(document, words).strip():
            yield depth, marker, text


def _list_styles(body: Element, shape: Any) -> Iterator[Element]:
    """A placeholder takes what it does not set from its layout, and then from the master."""
    yield from body.findall(A + "lstStyle")
    while (shape := getattr(shape, "_base_placeholder", None)) is not None:
        yield from shape.element.findall(f"{{*}}txBody/{A}lstStyle")
        if shape.element.ph_type.name == "BODY":
            yield from shape.element.getroottree().findall("{*}txStyles/{*}bodyStyle")


def _first(settings: list[Element], *names: str) -> Element | None:
    return next((found for each in settings for found in each.iterchildren(*(A + name for name in names))), None)


def _number(number: int, scheme: str) -> str:
    form = next((form for ending, form in PUNCTUATION.items() if scheme.endswith(ending)), "{}.")
    return form.format(format_number(number, SCHEMES.get(scheme[:7], "decimal")))


def _inline(element: Element, defaults: list[Element], part: Any) -> str:
    if element.tag == A + "br":
        return "\n"
    if element.tag in {M + "oMath", M + "oMathPara"}:
        return office_equation(element, lambda run: _inline(run, defaults, part))
    if element.tag not in {A + "r", A + "fld", M + "r"}:
        return "".join(_inline(child, defaults, part) for child in element)
    text, settings = element.findtext("{*}t", ""), [*element.findall(A + "rPr"), *defaults]
    strike, baseline = (next(filter(None, (each.get(key) for each in settings)), "") for key in ("strike", "baseline"))
    fill = _first(settings, "noFill", "solidFill", "gradFill")
    if fill is not None and (fill.tag == A + "noFill" and _first(settings, "ln") is None):
        return marks.hidden(text)
    if strike in {"sngStrike", "dblStrike"}:
        return marks.struck(text)
    if (font := _first(settings, "sym")) is not None:  # This font is for the private code points alone.
        typeface = font.get("typeface", "")
        text = marks.PRIVATE.sub(lambda sign: marks.signs(sign[0], typeface), text)
    if (font := _first(settings, "latin")) is not None:
        text = marks.signs(text, font.get("typeface", ""))
    if height := float(baseline.rstrip("%") or 0):
        text = marks.raised(text) if height > 0 else marks.lowered(text)
    link = _first(settings, "hlinkClick")
    relation = None if link is None else part.rels.get(link.get(R + "id"))
    if relation is not None and text.strip() and FOLLOWABLE.match(relation.target_ref):
        text = text.replace(text.strip(), markdown_link(text.strip(), relation.target_ref), 1)
    return str(text)
