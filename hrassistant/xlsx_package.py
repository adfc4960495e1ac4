"""What openpyxl cannot do with a workbook: open it as leniently as Excel does, and see what is drawn on its sheets."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from urllib.parse import unquote

from lxml import etree
from openpyxl.styles import Font
from openpyxl.styles.fills import Fill
from openpyxl.utils import coordinate_to_tuple

from hrassistant.number_formats import CHECKBOX_FORMAT
from hrassistant.runtime.pictures import cropped

STRICT = re.compile(rb"(?<=[\"'])http://purl\.oclc\.org/ooxml/(\w+)/")
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
# They change nothing that a cell shows, and openpyxl refuses a whole workbook for one odd value in them.
UNNEEDED = re.compile(
    rb"(?s)<((?:\w+:)?(?:autoFilter|dataValidations|sheetViews|bookViews|definedNames|pivotCaches))(?:\s[^<>]*)?(?<!/)>.*?</\1>"
    rb'| dxfId="\d+"'
)
UNNEEDED_STYLES = ["borders", "cellStyleXfs", "cellStyles", "colors", "dxfs", "tableStyles", "extLst"]
# Chinese Excel and WPS use these formats by number alone.
CHINESE_FORMATS = {
    **dict.fromkeys([27, 36, 50, 52, 57], "yyyy-mm"),
    **dict.fromkeys([28, 29, 51, 53, 54, 58], "mm-dd"),
    **dict.fromkeys([30, 31], "yyyy-mm-dd"),
    **dict.fromkeys([32, 33, 34, 35, 55, 56], "h:mm"),
}
CHECKBOX_FORMAT_ID = 9999
ROW_PIXELS, COLUMN_PIXELS = 20, 64


def as_transitional(xml: bytes) -> bytes:
    """Strict Open XML differs, in all that we read, only by the names of its namespaces."""
    return STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml)


@dataclass(frozen=True)
class Drawn:
    """Something in or over a cell. A picture without data is one that the file does not hold."""

    kind: Literal["picture", "cell picture", "checkbox", "text", "chart", "control"]
    row: int
    column: int
    data: bytes = b""
    text: str = ""


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {name.replace("\\", "/").lstrip("/"): name for name in self._archive.namelist()}
        self._names = {unquote(name).lower(): name for name in self._members}
        book = next(iter(self._related("", "officeDocument").values()), "xl/workbook.xml")
        parts = self._related(book, "worksheet")
        sheets = self._tree(book).iter("{*}sheet")
        self.sheet_parts = {
            each.get("name"): parts[each.get(R + "id")] for each in sheets if each.get(R + "id") in parts
        }

    def read(self, name: str) -> bytes:
        content = self._archive.read(self._members[name]) if name in self._members else b""
        is_xml = name.endswith((".xml", ".rels"))
        return as_transitional(content) if is_xml else content

    def repaired(self) -> io.BytesIO:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as target:
            for name in self._members:
                if name == "xl/styles.xml":
                    target.writestr(name, etree.tostring(_plain_styles(self._tree(name))))
                elif name.startswith("xl/worksheets/_rels/") and name.endswith(".rels"):
                    root = self._tree(name)
                    root[:] = [each for each in root if each.get("Type", "").endswith(("/hyperlink", "/table"))]
                    target.writestr(name, etree.tostring(root))
                elif name.endswith((".xml", ".rels")):
                    target.writestr(name, UNNEEDED.sub(b"", self.read(name)))
        return packed

    def has_conditional_marks(self, sheet: str) -> bool:
        """Whether a rule may strike a cell, change its number's format or put an icon in its place."""
        source = self.read(self.sheet_parts[sheet])
        if not (used := {int(number) for number in re.findall(rb'dxfId="(\d+)"', source)}) and b"iconSet" not in source:
            return False
        rules = [each for number, each in enumerate(self._tree("xl/styles.xml").iter("{*}dxf")) if number in used]
        strikes = (mark.get("val") not in ("0", "false") for each in rules for mark in each.iter("{*}strike"))
        return b"cfRule" in source and (any(strikes) or b"iconSet" in source)

    def drawn(self, sheet: str) -> Iterator[Drawn]:
        part = self.sheet_parts[sheet]
        for drawing in self._related(part, "drawing").values():
            yield from self._floating(drawing)
        for drawing in self._related(part, "vmlDrawing").values():
            yield from self._controls(drawing)
        source = self.read(part)
        if b"DISPIMG" in source or b' vm="' in source:
            for cell in self._tree(part).iterfind(".//{*}c[@r]"):
                named = re.search(r'DISPIMG\("([^"]*)"', cell.findtext("{*}f") or "")
                if named or (cell.get("vm") and cell.get("vm") in self._excel_pictures):
                    row, column = coordinate_to_tuple(cell.get("r"))
                    data = self.wps_picture(named[1]) if named else self._excel_pictures[cell.get("vm")]
                    yield Drawn("cell picture", row, column - 1, data)

    def wps_picture(self, name: str) -> bytes:
        found = self._wps_pictures.get(name)
        return b"" if found is None else self._picture("xl/cellimages.xml", found)

    @cached_property
    def _wps_pictures(self) -> dict[str, Any]:
        pictures = self._tree("xl/cellimages.xml").iter("{*}pic")
        return {label.get("name"): each for each in pictures for label in each.iter("{*}cNvPr")}

    @cached_property
    def _excel_pictures(self) -> dict[str, bytes]:
        """By a cell's `vm`, which leads through four lists to the file."""
        metadata, listing = self._tree("xl/metadata.xml"), "xl/richData/richValueRel.xml"
        blocks = [int(each.get("i")) for each in metadata.iter("{*}rvb")]
        values = list(self._tree("xl/richData/rdrichvalue.xml").iter("{*}rv"))
        structures = list(self._tree("xl/richData/rdrichvaluestructure.xml").iter("{*}s"))
        files = [self._related(listing, "image").get(each.get(R + "id"), "") for each in self._tree(listing)]
        pictures = {}
        for number, record in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk/{*}rc"), 1):
            value = values[blocks[int(record.get("v"))]]
            for key, item in zip(structures[int(value.get("s"))], value.iter("{*}v"), strict=False):
                if key.get("n") == "_rvRel:LocalImageIdentifier":
                    pictures[str(number)] = self.read(files[int(item.text)])
        return pictures

    def _floating(self, part: str) -> Iterator[Drawn]:
        for anchor in self._tree(part).iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
            at = int(anchor.findtext("{*}from/{*}row", "0")) + 1, int(anchor.findtext("{*}from/{*}col", "0"))
            for shape in anchor.iter("{*}pic", "{*}sp", "{*}graphicFrame"):
                if any(label.get("hidden") in ("1", "true") for label in shape.iter("{*}cNvPr")):
                    continue
                kind = etree.QName(shape).localname
                if kind == "pic":
                    yield Drawn("picture", *at, self._picture(part, shape))
                elif kind == "graphicFrame":
                    yield Drawn("chart", *at)
                elif text := "\n".join(map(_unstruck, shape.iter("{*}p"))).strip():
                    yield Drawn("text", *at, text=text)

    def _picture(self, part: str, picture: Any) -> bytes:
        source, area = picture.find(".//{*}blip"), picture.find(".//{*}srcRect")
        data = b"" if source is None else self.read(self._related(part, "image").get(source.get(R + "embed"), ""))
        sides = [] if area is None else [area.get(side, "0") for side in "ltrb"]
        return cropped(data, [max(0, float(each.rstrip("%")) / (100 if "%" in each else 100_000)) for each in sides])

    def _controls(self, part: str) -> Iterator[Drawn]:
        for control in self._tree(part, recover=True).iter("{*}ClientData"):
            shape, kind = control.getparent(), control.get("ObjectType")
            corners = [int(each) for each in re.findall(r"\d+", control.findtext("{*}Anchor", ""))]
            if (
                kind in ("Note", "Button")
                or len(corners) != 8
                or re.search("visibility: ?hidden", shape.get("style", ""))
            ):
                continue
            left, left_gap, top, top_gap, _right, _right_gap, bottom, bottom_gap = corners
            # A control is placed by hand, and often starts in the cell before the one that it is meant for.
            row = int((top + min(top_gap / ROW_PIXELS, 0.9) + bottom + min(bottom_gap / ROW_PIXELS, 0.9)) / 2) + 1
            column = left + (COLUMN_PIXELS - 8 <= left_gap <= COLUMN_PIXELS)
            label = " ".join("".join(text for box in shape.iter("{*}textbox") for text in box.itertext()).split())
            sign = "☑" if control.findtext("{*}Checked", "").strip() == "1" else "☐"
            is_box = kind in ("Checkbox", "Radio")
            yield Drawn("checkbox" if is_box else "control", row, column, text=f"{sign} {label}".strip())

    def _tree(self, name: str, *, recover: bool = False) -> Any:
        content = self.read(name) or b"<none/>"
        if recover:  # Excel writes VML with HTML's unclosed line breaks.
            content = content.replace(b"<br>", b" ")
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False, recover=recover, remove_comments=True))

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """The names of the parts of one kind that `part` refers to, by id."""
        folder, name = posixpath.split(part)
        related = {}
        for each in self._tree(posixpath.join(folder, "_rels", f"{name}.rels")):
            path = posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", "")))).lstrip("/")
            if each.get("Type", "").endswith(f"/{kind}") and path.lower() in self._names:
                related[each.get("Id")] = self._names[path.lower()]
        return related


def _unstruck(paragraph: Any) -> str:
    runs = paragraph.iter("{*}r", "{*}fld")
    shown = (run for run in runs if not any(each.get("strike", "noStrike") != "noStrike" for each in run))
    return "".join(
        f"[{run.findtext('{*}t', '')}]"
        if any(each.get("baseline", "0") != "0" for each in run)
        else run.findtext("{*}t", "")
        for run in shown
    )


def _plain_styles(styles: Any) -> Any:
    """Only the fonts, fills and number formats, without whatever in them openpyxl refuses."""
    namespace = f"{{{etree.QName(styles).namespace}}}"
    for font in styles.iterfind("{*}fonts//{*}font"):
        font.attrib.clear()
        for detail in list(font):
            alone = etree.Element(font.tag)
            alone.append(detail)
            if _is_readable(Font, alone):
                font.append(detail)
    for fill in styles.iterfind("{*}fills/{*}fill"):
        if not _is_readable(Fill, fill):
            fill[:] = [etree.Element(namespace + "patternFill")]
    codes = {str(number): code for number, code in (CHINESE_FORMATS | {CHECKBOX_FORMAT_ID: CHECKBOX_FORMAT}).items()}
    codes |= {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    for style in styles.iterfind("{*}cellXfs/{*}xf"):
        kept = {name: style.get(name, "0") for name in ("numFmtId", "fontId", "fillId")}
        if style.find(".//{*}xfComplement") is not None:
            kept["numFmtId"] = str(CHECKBOX_FORMAT_ID)
        style.clear()
        style.attrib.update(kept)
    styles[:] = [each for each in styles if etree.QName(each).localname not in [*UNNEEDED_STYLES, "numFmts"]]
    formats = etree.SubElement(styles, namespace + "numFmts")
    for number, code in codes.items():
        etree.SubElement(formats, namespace + "numFmt", numFmtId=number, formatCode=code)
    return styles


def _is_readable(kind: Any, element: Any) -> bool:
    try:
        return kind.from_tree(element) is not None
    except (TypeError, ValueError):
        return False
