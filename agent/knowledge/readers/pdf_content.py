"""What one PDF page draws, in order: glyphs, shapes, pictures, and what annotations and form fields add.

Places are in points from the top left corner of the page as it is shown.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from pdfminer.converter import PDFPageAggregator
from pdfminer.encodingdb import EncodingDB
from pdfminer.fontmetrics import FONT_METRICS
from pdfminer.layout import LTChar, LTCurve, LTFigure, LTImage
from pdfminer.pdffont import PDFSimpleFont, PDFType3Font
from pdfminer.pdfinterp import PDFPageInterpreter
from pdfminer.pdftypes import resolve1
from pdfminer.utils import apply_matrix_pt, apply_matrix_rect, decode_text

from agent.knowledge.readers.marks import checkbox, signs

# Both have the keys that pdfplumber gives a character, as its word finder is used on them.
Glyph = dict[str, Any]
Word = dict[str, Any]
Point = tuple[float, float]

THIN = 3  # Points. A filled shape that is no thicker is a line.
UNPAINTED = {3, 7}  # Text rendering modes.
NOT_SHOWN = 2 | 32  # An annotation's flags.
PUSH_BUTTON, PASSWORD = 1 << 16, 1 << 13  # A form field's flags.
SIGN_FONT = re.compile(r"(?i)(?:\w{6}\+)?(?:(?P<symbol>symbol(?:mt)?\b)|.*(?P<zapf>dingbats)|w(?:ing|eb)dings)")
# Unicode's Dingbats follow the order of Zapf's, but for the signs that it had already.
ZAPF = (
    {code: chr(0x26E0 + code) for code in range(0x21, 0x7F)}
    | {code: chr(0x26C0 + code) for code in range(0xA1, 0xFF)}
    | dict(zip(b"%*+Hlnstuw", "☎☛☞★●■▲▼◆◗", strict=True))
    | dict(zip([*range(0xA8, 0xB6), 0xD5, 0xD6, 0xD7], "♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩→↔↕", strict=True))
)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, word: Word) -> "Box":
        return cls(word["x0"], word["top"], word["x1"], word["bottom"])

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, word: Word) -> bool:
        return self.has((word["x0"] + word["x1"]) / 2, (word["top"] + word["bottom"]) / 2)

    def has(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def meets(self, other: "Box") -> bool:
        beside = self.right < other.left or other.right < self.left
        return not (beside or self.bottom < other.top or other.bottom < self.top)


@dataclass(frozen=True, eq=False)
class Shape:
    box: Box
    points: tuple[Point, ...]
    order: int
    is_filled: bool
    is_stroked: bool
    is_curved: bool = False

    @property
    def is_thin(self) -> bool:
        return min(self.box.width, self.box.height) <= THIN

    @property
    def is_closed(self) -> bool:
        return not self.is_thin and (self.is_filled or self.points[0] == self.points[-1])

    @property
    def is_square(self) -> bool:
        """Whether it is made of level and upright lines alone."""
        return not self.is_curved and all(min(abs(a - c), abs(b - d)) < 1 for (a, b), (c, d) in pairwise(self.points))

    def rules(self) -> list[Box]:
        """The level and upright lines that it shows. The edges of shading are none."""
        (x, y), box = self.box.centre, self.box
        if self.is_thin:
            return [Box(box.left, y, box.right, y) if box.width >= box.height else Box(x, box.top, x, box.bottom)]
        sides = (Box(min(a, c), min(b, d), max(a, c), max(b, d)) for (a, b), (c, d) in pairwise(self.points))
        return [side for side in sides if min(side.width, side.height) < 1] if self.is_stroked else []


class Picture(NamedTuple):
    box: Box
    order: int
    digest: int


@dataclass
class Content:
    box: Box
    glyphs: list[Glyph] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    strike_outs: list[Box] = field(default_factory=list)
    scribbles: list[Box] = field(default_factory=list)
    entries: list[tuple[Box, str]] = field(default_factory=list)  # What was typed or ticked on top of the page.


def content_of(page: Any) -> Content:
    """`page` is a pdfplumber page. Its own objects tell neither what is drawn over what, nor what is not painted."""
    device = _Device(page.pdf.rsrcmgr)
    PDFPageInterpreter(page.pdf.rsrcmgr, device).process_page(page.page_obj)
    for order, drawn in enumerate(_flattened(device.get_result())):
        device.keep(drawn, order)
    for annotation in _listed(page.page_obj.annots):
        if isinstance(annotation, dict) and len(_listed(annotation.get("Rect"))) == 4:
            device.annotate(annotation)
    return device.content


def new_glyph(text: str, box: Box, **details: Any) -> Glyph:
    place = {"x0": box.left, "x1": box.right, "top": box.top, "doctop": box.top, "bottom": box.bottom}
    usual = {"size": box.height, "base": box.bottom - 0.2 * box.height, "upright": True, "fontname": ""}
    return {"text": text, **place, **usual, **details}


class _Device(PDFPageAggregator):
    def begin_page(self, page: Any, ctm: Any) -> None:
        super().begin_page(page, ctm)
        media, crop = (apply_matrix_rect(ctm, box) for box in (page.mediabox, page.cropbox))
        self._page_matrix, self._left, self._top = ctm, max(media[0], crop[0]), min(media[3], crop[3])
        self._details: dict[int, dict[str, Any]] = {}
        self._spans: list[tuple[str, int]] = []
        self.content = Content(Box(0, 0, min(media[2], crop[2]) - self._left, self._top - max(media[1], crop[1])))

    def begin_tag(self, tag: Any, props: Any = None) -> None:
        meant = _text(props.get("ActualText")) if isinstance(props, dict) else ""
        self._spans.append((meant, len(self._details)))

    def end_tag(self) -> None:
        """A glyph that stands for several characters, or an emoji, may say here what it means."""
        meant, start = self._spans.pop() if self._spans else ("", 0)
        if meant and len(self._details) == start + 1:
            last = next(reversed(self._details.values()))
            last["text"] = last["text"] if last["is_sign"] else meant

    def render_string(self, textstate: Any, *arguments: Any, **options: Any) -> None:
        self._is_painted = textstate.render not in UNPAINTED
        super().render_string(textstate, *arguments, **options)

    def render_char(
        self, matrix: Any, font: Any, size: float, scaling: float, rise: float, code: int, space: Any, state: Any
    ) -> float:
        advance = super().render_char(matrix, font, size, scaling, rise, code, space, state)
        drawn: Any = self.cur_item._objs[-1]
        text, is_sign = drawn.get_text(), False
        if family := SIGN_FONT.match(str(getattr(font, "basefont", font.fontname))):
            text, is_sign = _sign(text, code, font, family), True
            if not advance:  # pdfminer has no widths for the signs of a font that is not in the file.
                advance = 0.7 * size * scaling
                drawn.x1 = drawn.x0 + advance * matrix[0]
        is_embedded = isinstance(font, PDFType3Font) or any(key.startswith("FontFile") for key in font.descriptor)
        self._details[id(drawn)] = {
            "text": text,
            "base": self._top - matrix[5] - rise * matrix[3],
            "is_painted": self._is_painted,
            "is_sign": is_sign,
            # Any other glyph may be missing from our drawing of the page only because this machine lacks its font.
            "can_be_drawn": bool(advance) and (is_embedded or text.isascii()),
            "grey": _grey(state.ncolor),
        }
        return advance

    def keep(self, drawn: Any, order: int) -> None:
        box = Box(drawn.x0 - self._left, self._top - drawn.y1, drawn.x1 - self._left, self._top - drawn.y0)
        if isinstance(drawn, LTChar):
            if abs(drawn.matrix[1]) <= 0.1 * abs(drawn.matrix[0]):  # Slanting text is a watermark.
                details: Glyph = self._details[id(drawn)] | {"order": order, "size": drawn.size}
                self.content.glyphs.append(new_glyph(box=box, fontname=str(drawn.fontname), **details))
        elif isinstance(drawn, LTImage):
            self.content.pictures.append(Picture(box, order, hash(drawn.stream.rawdata or drawn.stream.data)))
        elif isinstance(drawn, LTCurve) and box.meets(self.content.box):
            path: list[Any] = drawn.original_path or []
            ends = [step[-1] if len(step) > 1 else path[0][-1] for step in path]
            points = tuple((x - self._left, self._top - y) for x, y in ends)
            is_curved = any(step[0] in "cvy" for step in path)
            self.content.shapes.append(Shape(box, points, order, drawn.fill, drawn.stroke, is_curved))

    def annotate(self, annotation: dict[str, Any]) -> None:
        if _inherited(annotation, "F", 0) & NOT_SHOWN:
            return
        box = self._box(annotation["Rect"])
        match _text(annotation.get("Subtype")):
            case "StrikeOut":
                corners = _listed(annotation.get("QuadPoints"))
                quads = [self._box(corners[at : at + 8]) for at in range(0, len(corners) - 7, 8)]
                self.content.strike_outs += quads or [box]
            case "Line" if len(_listed(annotation.get("L"))) == 4:
                line = self._box(annotation["L"])
                self.content.shapes.append(Shape(line, (line[:2], line[2:]), 0, is_filled=False, is_stroked=True))
            case "Ink" | "Redact" | "Caret":
                self.content.scribbles.append(box)
            case "FreeText":
                self.content.entries.append((box, _text(annotation.get("Contents"))))
            case "Widget":
                self.content.entries.append((box, _field_value(annotation)))

    def _box(self, numbers: Any) -> Box:
        values = _listed(numbers)
        points = (apply_matrix_pt(self._page_matrix, point) for point in zip(values[::2], values[1::2], strict=True))
        return Box.around(Box(x - self._left, self._top - y, x - self._left, self._top - y) for x, y in points)


def _flattened(container: Any) -> Iterator[Any]:
    for drawn in container:
        if isinstance(drawn, LTFigure):
            yield from _flattened(drawn)
        else:
            yield drawn


def _sign(text: str, code: int, font: Any, family: re.Match[str]) -> str:
    """A font of signs that does not say what they are is read by pdfminer as if they were Latin letters."""
    as_latin = (EncodingDB.std2unicode.get(code), EncodingDB.win2unicode.get(code), f"(cid:{code})")
    if isinstance(font, PDFSimpleFont) and not font.unicode_map and text in as_latin:
        text = chr(0xF000 + code)
    if len(text) != 1 or text.isspace() or (family["symbol"] and text in FONT_METRICS["Symbol"][1]):
        return text
    if family["zapf"]:
        place = ord(text) - 0xF000 if text >= "\uf000" else ord(text)
        return " " if place == 0x20 else ZAPF.get(place, text)
    return signs(text, family.string)


def _grey(colour: Any) -> float | None:
    match colour:
        case int() | float():
            return 255 * colour
        case (int() | float() as red, green, blue):
            return float(255 * (0.3 * red + 0.59 * green + 0.11 * blue))
        case (int() | float() as cyan, magenta, yellow, black):
            return float(255 * (1 - min(1, 0.3 * cyan + 0.59 * magenta + 0.11 * yellow + black)))
    return None


def _field_value(widget: dict[str, Any]) -> str:
    kind, flags, value = _text(_inherited(widget, "FT")), _inherited(widget, "Ff", 0), _inherited(widget, "V")
    if kind == "Btn":
        return "" if flags & PUSH_BUTTON else checkbox(_text(widget.get("AS", value)) not in {"", "Off"})
    if kind == "Ch":  # An option may be a pair of what is stored and what is shown.
        options = map(_listed, _listed(_inherited(widget, "Opt")))
        shown = {_text(pair[0]): _text(pair[1]) for pair in options if len(pair) == 2}
        return ", ".join(shown.get(chosen, chosen) for chosen in map(_text, _listed(value) or [value]))
    return _text(value) if kind == "Tx" and not flags & PASSWORD else ""


def _inherited(node: Any, key: str, default: Any = None) -> Any:
    for _ in range(20):  # Parents may form a loop.
        if not isinstance(node, dict):
            break
        if key in node:
            return resolve1(node[key]) or default
        node = resolve1(node.get("Parent"))
    return default


def _listed(value: Any) -> list[Any]:
    value = resolve1(value)
    return [resolve1(each) for each in value] if isinstance(value, list) else []


def _text(value: Any) -> str:
    value = resolve1(value)
    return decode_text(value) if isinstance(value, bytes) else str(getattr(value, "name", ""))
