"""CSV and XLSX files as rows of text, each cell as a person sees it in a spreadsheet."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from typing import Any

from hrassistant.filetypes import BadFile, FileType, check_readable, decode_text
from hrassistant.runtime.marking import gettext_noop

MAX_CELLS = 2_000_000
SEPARATORS = ",\t;|，"
END_MARK = "\uffff"
# Excel saves each formula's result. A program that only writes formulas leaves it out.
UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
RANGE = re.compile(rb"""<(?:\w+:)?(?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([A-Z]+\d+:[A-Z]+\d+)""")
FORMAT_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')

Place = tuple[int, int]


@dataclass
class Sheet:
    """Rows are numbered from 1, as in the spreadsheet, and columns from 0. Empty rows are left out."""

    name: str
    rows: dict[int, list[str]]
    is_hidden: bool = False
    # For each cell of a merged range, the range's first cell. Its value is already repeated in `rows`.
    merged: dict[Place, Place] = field(default_factory=dict)
    pictures: list[tuple[int, bytes]] = field(default_factory=list)


@dataclass
class Workbook:
    sheets: list[Sheet]
    has_uncalculated_formulas: bool = False


def read_workbook(data: bytes) -> Workbook:
    kind = check_readable(data)
    if kind is FileType.XLSX:
        return _read_xlsx(data)
    if kind is not FileType.OTHER:
        raise BadFile("unsupported_type", gettext_noop("The file is not a spreadsheet. Save it as XLSX or CSV."))
    return Workbook([Sheet("", _read_csv(decode_text(data)))])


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
    rows = ([_tidy(re.sub(r'^="(.*)"$', r"\1", cell)) for cell in record] for record in records)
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

    try:
        uncalculated = False
        for source in _sheet_sources(data):
            _check_source_size(source)
            uncalculated = uncalculated or bool(UNCALCULATED.search(source))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and ZIP layers raise.
        raise BadFile(
            "corrupt", gettext_noop("The workbook is damaged. Open it in Excel or WPS and save a new copy.")
        ) from error
    return Workbook([_read_sheet(sheet) for sheet in book.worksheets], uncalculated)


def _sheet_sources(data: bytes) -> Iterator[bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        yield from (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))


def _check_source_size(source: bytes) -> None:
    """Before openpyxl makes an object of each value, and of each cell in a merged or linked range."""
    from openpyxl.worksheet.cell_range import CellRange

    _check_size(source.count(b"<v>") + source.count(b"<is>"))
    sizes = (CellRange(found[1].decode()).size for found in RANGE.finditer(source))
    _check_size(sum(size["rows"] * size["columns"] for size in sizes))


def _read_sheet(source: Any) -> Sheet:
    # iter_rows would create every empty cell up to the farthest one that was ever formatted.
    shown = ((place, cell_text(cell.value, cell.number_format)) for place, cell in source._cells.items())
    values = {(row, column - 1): text for (row, column), text in shown if text}
    sheet = Sheet(source.title, {}, is_hidden=source.sheet_state != "visible")
    for area in source.merged_cells.ranges:
        first = (area.min_row, area.min_col - 1)
        for row, column in area.cells if first in values else ():
            values[row, column - 1] = values[first]
            sheet.merged[row, column - 1] = first
    widths = {row: column + 1 for row, column in sorted(values)}
    _check_size(sum(widths.values()))
    sheet.rows = {row: [values.get((row, column), "") for column in range(width)] for row, width in widths.items()}
    for picture in source._images:
        corner = getattr(picture.anchor, "_from", None)
        sheet.pictures.append((corner.row + 1 if corner else 1, picture.ref.getvalue()))
    return sheet


def cell_text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number_text(value, number_format)
        case datetime() if value.time() != time():
            return f"{value.date()} {cell_text(value.time(), '')}"
        case date():
            letters = FORMAT_LITERAL.sub("", number_format).lower()
            if "y" in letters and "d" not in letters:
                return f"{value:%Y-%m}"
            # 1月1日 in a list of holidays means every year, not the year in which it was typed.
            return f"{value:%m-%d}" if "d" in letters and "y" not in letters else f"{value:%Y-%m-%d}"
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
        case _:
            return _tidy(str(value).replace("_x000D_", ""))


def _number_text(value: float, number_format: str) -> str:
    number = Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value)  # Excel keeps 15 digits.
    section = number_format.split(";")[0]
    masked = FORMAT_LITERAL.sub(lambda literal: " " * len(literal[0]), section)
    digits = re.search(r"(?i)general|[#0][#0,]*(?:\.[#0]+)?", masked)
    # Fractions, exponents and scaling to thousands are given as the plain number.
    if (
        not digits
        or digits[0].endswith(",")
        or re.search(r"[#0?/@]", masked[: digits.start()] + masked[digits.end() :])
    ):
        return f"{number:f}"
    prefix, suffix = (
        FORMAT_LITERAL.sub(lambda literal: "".join(literal.groups("")), part)
        for part in (section[: digits.start()], section[digits.end() :])
    )
    text = f"{abs(number):f}"
    if digits[0].lower() != "general":
        text = _rounded(abs(number) * (100 if "%" in masked else 1), digits[0])
    return f"{'-' if number < 0 else ''}{prefix.lstrip()}{text}{suffix}".strip()


def _rounded(number: Decimal, pattern: str) -> str:
    whole_pattern, _, places = pattern.partition(".")
    rounded = number.quantize(Decimal(1).scaleb(-len(places)), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = format(rounded, ",f" if "," in whole_pattern else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(places.count("0"), "0")
    return whole.zfill(whole_pattern.count("0")) + (f".{fraction}" if fraction else "")


def _tidy(text: str) -> str:
    return re.sub("[\0\u200b\u200e\u200f\u2060\ufeff]", "", text).replace("\xa0", " ").strip()


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        message = gettext_noop("A sheet has more than %(limit)s cells. Split it, or delete unused columns.")
        raise BadFile("too_large", message % {"limit": f"{MAX_CELLS:,}"})
