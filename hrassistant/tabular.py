"""CSV and XLSX files as rows of text, each cell as a person sees it in a spreadsheet."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from hrassistant.filetypes import ENCODINGS, BadFile, FileType, check_readable, decode_text
from hrassistant.number_formats import cell_text, tidy
from hrassistant.runtime.marking import gettext_noop

if TYPE_CHECKING:
    from hrassistant.xlsx_package import Drawn, Package

MAX_CELLS = 2_000_000
MAX_COLUMNS = 16_384
SEPARATORS = ",\t;|，"
END_MARK = "\uffff"
# Excel saves each formula's result. A program that only writes formulas leaves it out.
UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
RANGE = re.compile(rb"""<(?:\w+:)?(?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([A-Z]+\d+:[A-Z]+\d+)""")
CELL_PICTURE = re.compile(r'=(?:_xlfn\.)?DISPIMG\("([^"]*)"')
WHITE = "FFFFFF"

Place = tuple[int, int]


@dataclass(frozen=True)
class Run:
    """A part of a cell's text, with the formatting that changes its meaning."""

    text: str
    is_struck: bool = False
    is_hidden: bool = False
    shift: str = ""  # "superscript" or "subscript"
    font: str = ""  # Only one whose letters may be signs.


PLAIN = Run("")


@dataclass
class Sheet:
    """Rows are numbered from 1, as in the spreadsheet, and columns from 0. Empty rows are left out.

    `rows` holds everything, even what is hidden or struck through.
    """

    name: str
    rows: dict[int, list[str]]
    is_hidden: bool = False
    # For each cell of a merged range, the range's first cell. Its value is already repeated in `rows`.
    merged: dict[Place, Place] = field(default_factory=dict)
    pictures: list[tuple[int, bytes]] = field(default_factory=list)
    drawn: list["Drawn"] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    runs: dict[Place, list[Run]] = field(default_factory=dict)
    looks: dict[Place, str] = field(default_factory=dict)
    # The whole of a number or a date that its format shortens.
    exact: dict[Place, str] = field(default_factory=dict)
    has_conditional_marks: bool = False


@dataclass
class Workbook:
    sheets: list[Sheet]
    has_uncalculated_formulas: bool = False


def read_workbook(data: bytes, encoding: str = "", *, among: Sequence[str] = ENCODINGS) -> Workbook:
    kind = check_readable(data)
    if kind is FileType.XLSX:
        return _read_xlsx(data)
    if kind is not FileType.OTHER:
        raise BadFile("unsupported_type", gettext_noop("The file is not a spreadsheet. Save it as XLSX or CSV."))
    return Workbook([Sheet("", _read_csv(decode_text(data, encoding, among=among)))])


def _read_csv(text: str) -> dict[int, list[str]]:
    text = re.sub(r"\r+\n?", "\n", text).rstrip("\x1a\0")
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 2))
    if declared := re.match(r'(?i)"?sep=(.)"?\n', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _regularity(text[:100_000], candidate))
    *records, last = _records(f"{text}\n{END_MARK}\n", separator)
    if last != [END_MARK]:
        message = gettext_noop("Row %(number)d opens a quotation mark that is never closed. Close it, or remove it.")
        raise BadFile("corrupt", message % {"number": len(records) + 1})
    # Exports write ="007" to stop Excel from dropping the zeros.
    rows = ([tidy(re.sub(r'^="(.*)"$', r"\1", cell)) for cell in record] for record in records)
    return {number: row for number, row in enumerate(rows, 1) if any(row)}


def _records(text: str, separator: str) -> Iterator[list[str]]:
    """Counted as they come: a cell takes one byte in the file, and many times that in memory."""

    def lines() -> Iterator[str]:
        for line in re.finditer(".*\n", text):
            _check_size(line[0].count(separator))
            yield line[0]

    cells = 0
    for record in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        _check_size(cells)
        cells += len(record) or 1
        yield record


def _regularity(sample: str, separator: str) -> tuple[float, int]:
    """The share of rows that this separator cuts into the same number of cells, and that number."""
    records = filter(None, csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True))
    widths = Counter(map(len, islice(records, 200)))
    # Chinese sentences are full of full-width commas, so those separate cells only when nothing else does.
    weight = 0.01 if separator == "，" else 1
    return max(((weight * rows / widths.total(), width) for width, rows in widths.items() if width > 1), default=(0, 0))


def _read_xlsx(data: bytes) -> Workbook:
    import openpyxl

    from hrassistant.xlsx_package import Package

    try:
        package, uncalculated = Package(data), False
        for source in map(package.read, package.sheet_parts.values()):
            _check_source_size(source)
            uncalculated = uncalculated or bool(UNCALCULATED.search(source))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
            book = openpyxl.load_workbook(package.repaired(), data_only=True, keep_links=False, rich_text=True)
        return Workbook([_read_sheet(sheet, package) for sheet in book.worksheets], uncalculated)
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and ZIP layers raise.
        raise BadFile(
            "corrupt", gettext_noop("The workbook is damaged. Open it in Excel or WPS and save a new copy.")
        ) from error


def _check_source_size(source: bytes) -> None:
    """Before openpyxl makes an object of each value, and of each cell in a merged or linked range."""
    from openpyxl.worksheet.cell_range import CellRange

    _check_size(source.count(b"<v>") + source.count(b"<is>"))
    sizes = (CellRange(found[1].decode()).size for found in RANGE.finditer(source))
    _check_size(sum(size["rows"] * size["columns"] for size in sizes))


def _read_sheet(source: Any, package: "Package") -> Sheet:
    from openpyxl.worksheet.cell_range import CellRange

    sheet = Sheet(source.title, {}, is_hidden=source.sheet_state != "visible")
    sheet.has_conditional_marks = package.has_conditional_marks(source.title)
    sheet.drawn = list(package.drawn(source.title))
    values = _values(source, sheet, package)
    for table in source.tables.values():
        if table.headerRowCount != 0:
            sheet.looks |= {(row, column - 1): "header" for row, column in CellRange(table.ref).top}
    for area in source.merged_cells.ranges:
        first = (area.min_row, area.min_col - 1)
        for row, column in area.cells if first in values else ():
            values[row, column - 1] = values[first]
            sheet.merged[row, column - 1] = first
    widths = {row: column + 1 for row, column in sorted(values)}
    _check_size(sum(widths.values()))
    sheet.rows = {row: [values.get((row, column), "") for column in range(width)] for row, width in widths.items()}
    sheet.pictures = [(each.row, each.data) for each in sheet.drawn if each.data]
    sheet.hidden_rows = {number for number, row in source.row_dimensions.items() if row.hidden or _is_closed(row.ht)}
    if source.sheet_format.zeroHeight:  # Then only the rows that state something are shown.
        sheet.hidden_rows |= {number for number in sheet.rows if number not in source.row_dimensions}
    for columns in source.column_dimensions.values():
        if columns.hidden or _is_closed(columns.width):
            sheet.hidden_columns.update(range(columns.min - 1, min(columns.max, MAX_COLUMNS)))
    return sheet


def _is_closed(size: float | None) -> bool:
    return size is not None and size < 1


def _values(source: Any, sheet: Sheet, package: "Package") -> dict[Place, str]:
    """Each cell's text. How it is formatted is noted in `sheet`."""
    from hrassistant.xlsx_package import Drawn

    values: dict[Place, str] = {}
    styles: dict[tuple[int, int], tuple[Run, str]] = {}
    pictured = {(each.row, each.column) for each in sheet.drawn if each.kind == "cell picture"}
    # A table's style or a rule may shade a cell that has no fill of its own.
    is_paper_white = not source.tables and not source.conditional_formatting
    # iter_rows would create every empty cell up to the farthest one that was ever formatted.
    for (row, column), cell in source._cells.items():
        place, value = (row, column - 1), cell.value
        if value is None or place in pictured:
            continue
        if isinstance(value, str) and (named := CELL_PICTURE.match(value)):
            sheet.drawn.append(Drawn("cell picture", *place, package.wps_picture(named[1])))
            continue
        if (key := (cell._style.fontId, cell._style.fillId)) not in styles:
            styles[key] = _style(cell.font, cell.fill, is_paper_white)
        whole, look = styles[key]
        text, exact = cell_text(value, cell.number_format), cell_text(value, "")
        if not text and value == 0 and cell_text(1, cell.number_format):
            continue  # Zeros that are left blank keep no secret.
        if isinstance(value, list):  # Rich text. A part with no font of its own has the cell's.
            fonts = (
                _style(part.font, cell.fill, is_paper_white)[0] if hasattr(part, "font") else whole for part in value
            )
            runs = [replace(run, text=str(part).replace("_x000D_", "")) for run, part in zip(fonts, value, strict=True)]
        else:
            runs = [replace(whole, text=text)] if whole != PLAIN else []
        if exact and not text:
            runs = [Run(exact, is_hidden=True)]
        if any(replace(run, text="") != PLAIN for run in runs):
            sheet.runs[place] = runs
        if text and text != exact and not isinstance(value, str | list):
            sheet.exact[place] = exact
        if exact:
            values[place] = text or exact
            if look:
                sheet.looks[place] = look
    return values


def _style(font: Any, fill: Any, is_paper_white: bool) -> tuple[Run, str]:
    """What a font and a fill do to text, and the look by which a header is told from other rows."""
    shade = _colour(fill.fgColor) if getattr(fill, "fill_type", None) == "solid" else ""
    paper = shade or (WHITE if is_paper_white and not fill.fill_type else "")
    name = (font.rFont if hasattr(font, "rFont") else font.name) or ""
    run = Run(
        "",
        is_struck=bool(font.strike),
        is_hidden=bool(paper) and _colour(font.color) == paper,
        shift=font.vertAlign if font.vertAlign in ("superscript", "subscript") else "",
        font=name if re.search("(?i)symbol|dings", name) else "",
    )
    return run, ("bold " * bool(font.b) + (shade if shade != WHITE else "")).strip()


def _colour(colour: Any) -> str:
    if colour is None:
        return ""
    name = colour.rgb[-6:].upper() if colour.type == "rgb" else f"{colour.type} {colour.value}"
    if colour.tint:
        return f"{name} {colour.tint:.2f}"
    return WHITE if name in ("theme 0", "indexed 1", "indexed 9") else name


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        message = gettext_noop("A sheet has more than %(limit)s cells. Split it, or delete unused columns.")
        raise BadFile("too_large", message % {"limit": f"{MAX_CELLS:,}"})
