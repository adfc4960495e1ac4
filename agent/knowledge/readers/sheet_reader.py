"""XLSX and CSV files: tables, and sheets of questions and answers."""

import re
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise, zip_longest

from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.grids import Cell, add_grid, header_depth
from agent.knowledge.readers.limits import check_table_size
from agent.knowledge.readers.prose import could_be_heading
from agent.knowledge.readers.sheet_cells import EMPTIED, VisibleSheet
from agent.knowledge.readers.sheet_layout import Grid, Row, filled, has_values, tables
from hrassistant.runtime.marking import gettext_noop
from hrassistant.tabular import read_workbook

QUESTION = re.compile(
    r"(?i)(q|questions?|faqs?|问|(常见|标准|员工)?问题(描述)?|提问|問題)([\s/(（]+(question|问题)[)）]?)?\W*"
)
ANSWER = re.compile(
    r"(?i)(a|answers?|reply|response|答|(标准|参考)?(答案|回答|答复|回复|解答))([\s/(（]+(answer|答案)[)）]?)?\W*"
)
SERIAL = re.compile(r"(?i)#|id|no\.?|序号|编号")
NOTE = re.compile(r"^[*※¹²³]|[:：。]|\.$")
DEFAULT_NAME = re.compile(r"(?i)(sheet|工作表)\s*\d*|")


def read_sheets(data: bytes, document: DocumentBuilder) -> None:
    workbook = read_workbook(data)
    if workbook.has_uncalculated_formulas:
        message = gettext_noop(
            "Some formulas have no saved result and were read as empty. Open the file in Excel or WPS and save it."
        )
        document.warn(WarningCode.LEFT_OUT, message)
    for sheet in workbook.sheets:
        if sheet.is_hidden:
            message = gettext_noop("The sheet %(name)s is hidden, and was left out.")
            document.warn(WarningCode.LEFT_OUT, message % {"name": sheet.name})
            continue
        visible = VisibleSheet(sheet, document)
        if visible.grid and not DEFAULT_NAME.fullmatch(sheet.name):
            document.heading(2, sheet.name)
        for table in tables(visible.grid, partial(_doubt, document), _is_faq_header):
            _add(table, document)
        for text in visible.text_boxes:
            document.text(text)


def _doubt(document: DocumentBuilder, row: Row) -> None:
    near = next(cell.text for cell in row if cell.text)[:40]
    message = gettext_noop("It is not clear whether another table begins at “%(near)s”. Check its headings.")
    document.warn(WarningCode.DOUBTFUL, message % {"near": near}, near)


def _add(table: Grid, document: DocumentBuilder) -> None:
    rows, numbers = list(table.values()), list(table)
    start = _header_at(rows, numbers)
    for index, row in enumerate(rows[:start]):
        is_title = index == 0 and start < len(rows) and could_be_heading(_line(row))
        _add_line(row, document, (3 if document.blocks else 1) if is_title else 0)
    if start + 1 < len(rows) and _is_faq_header(rows[start]):
        _add_questions(rows[start], rows[start + 1 :], document)
        return
    end = _notes_at(rows, numbers, start)
    add_grid(document, _with_group_labels(_with_joined_header(rows[start:end]), document))
    for row in rows[end:]:
        _add_line(row, document)


def _line(row: Row) -> str:
    return " ".join(cell.text for cell in dict.fromkeys(row) if cell.text)


def _add_line(row: Row, document: DocumentBuilder, level: int = 0) -> None:
    if level:
        document.heading(level, _line(row).lstrip("# "))
    else:
        document.text(_line(row))
    document.place(dict.fromkeys(file for cell in row for file in cell.files))


def _header_at(rows: list[Row], numbers: list[int]) -> int:
    """The first well-filled row, or a sparser one just above it that heads its columns."""
    enough = max(2.0, 0.6 * max(map(filled, rows[:50])))
    start = next((at for at, row in enumerate(rows) if filled(row) >= enough or _is_faq_header(row)), len(rows))
    if not 0 < start < len(rows) or _is_faq_header(rows[start]) or numbers[start] - numbers[start - 1] > 1:
        return start
    above, row = rows[start - 1 : start + 1]
    if has_values(above) or re.search("[:：]", _line(above)) or (above[0].text and filled(above) < 2):
        return start
    if has_values(row):  # So the row above is the header, with some columns unnamed.
        return start - 1
    below = rows[start + 1] if start + 1 < len(rows) else []
    names = "".join("x" if cell.text else " " for cell in above).rstrip()
    is_gapped = " " in names and (filled(above) > 1 or len(row) == 2) and len(set(above)) == len(above)
    stands_out = filled(above) > 1 and all(cell.look for cell in above if cell.text)
    if (is_gapped or stands_out) and not has_values(below) and not any(cell.look for cell in row):
        return start - 1
    is_spanning = _spans(above, row) or len(set(above)) < len(above)
    return start - 1 if has_values(below) and is_spanning and not re.search(r"\d[-/.]\d", _line(above)) else start


def _notes_at(rows: list[Row], numbers: list[int], start: int) -> int:
    """Lines under a table are none of its rows, once a gap or a sentence has set them apart."""
    end = len(rows)
    while end > start + 2 and filled(rows[end - 1]) < 2:
        end -= 1
    apart = (at for at in range(end, len(rows)) if numbers[at] - numbers[at - 1] > 1 or NOTE.search(_line(rows[at])))
    return next(apart, len(rows))


def _spans(upper: Row, lower: Row) -> bool:
    """Whether an upper heading is followed by a blank, and both have a heading below."""
    pairs = zip_longest(*([cell.text for cell in row] for row in (upper, lower)), fillvalue="")
    return any(all(left) and not right[0] and right[1] for left, right in pairwise(pairs))


def _with_joined_header(rows: list[Row]) -> list[Row]:
    """Saving as CSV unmerges a header of two rows, and leaves gaps where its upper headings spanned columns."""
    if len(rows) < 3 or len(set(rows[0])) < len(rows[0]) or not _spans(*rows[:2]):
        return rows
    pairs = list(zip_longest(*([cell.text for cell in row] for row in rows[:2]), fillvalue=""))
    # Otherwise the second row is the first of the body, and a column has no heading.
    below = zip(rows[1], rows[2], strict=False)
    heads_figures = any(not re.search(r"\d", label.text) and re.search(r"\d", cell.text) for label, cell in below)
    is_set_apart = not pairs[0][1] or rows[1][-1].look not in ("", rows[2][-1].look)
    starts_a_row = all(pairs[0]) and pairs[1][0]
    if has_values(rows[1]) or not (is_set_apart or (heads_figures and not starts_a_row)):
        return rows
    uppers = accumulate([pair[0] for pair in pairs], _carried)
    names = (filter(None, (upper, lower)) for upper, (_, lower) in zip(uppers, pairs, strict=True))
    return [[Cell(" / ".join(name)) for name in names], *rows[2:]]


def _with_group_labels(rows: list[Row], document: DocumentBuilder) -> list[Row]:
    """A label written once above its rows, or once beside them, belongs to each of them."""
    if len(rows) < 3:
        return rows
    width = max(map(len, rows))
    check_table_size(width * len(rows))
    rows = [row + [Cell("") for _ in range(width - len(row))] for row in rows]
    depth = header_depth(rows)
    header, body = rows[:depth], rows[depth:]
    if shared := [a.text for a, b in pairwise(header[-1]) if a is b and a.text and filled(header[-1]) > 1]:
        message = gettext_noop("Several columns are headed “%(near)s”. Check whether the next row names them.")
        document.warn(WarningCode.DOUBTFUL, message % {"near": shared[0][:40]}, shared[0][:40])
    looks = {row[0].look for row in body if filled(row) > 1}
    body = [
        [row[0]] * width if filled(row) == 1 and row[0].text and row[0].look not in {"", *looks} else row
        for row in body
    ]
    is_blank = [not row[0].text and row[0].look != EMPTIED and filled(row) > 1 for row in body]
    if any(is_blank) and not is_blank[0] and not has_values(row[0] for row in body):
        near = body[is_blank.index(True) - 1][0].text[:40]
        members = [row[1] for row in body if filled(row) > 1]
        # A blank could also mean "anywhere". It means "as above" where the next column starts over in each group.
        if not has_values(members) and len({cell.text for cell in members}) < len(members):
            for (above, row), blank in zip(pairwise(body), is_blank[1:], strict=True):
                row[0] = replace(above[0], files=()) if blank else row[0]
            message = gettext_noop("The empty cells under “%(near)s” were read as repeating the label above them.")
        else:
            message = gettext_noop("Some rows under “%(near)s” have no label. Fill it in if it is the one above.")
        document.warn(WarningCode.DOUBTFUL, message % {"near": near}, near)
    return [*header, *body]


def _carried(spanning: str, heading: str) -> str:
    return heading or spanning


def _column(header: Row, pattern: re.Pattern[str]) -> int | None:
    return next((column for column, cell in enumerate(header) if pattern.fullmatch(cell.text)), None)


def _is_faq_header(row: Row) -> bool:
    return _column(row, QUESTION) is not None and _column(row, ANSWER) is not None


def _add_questions(header: Row, rows: list[Row], document: DocumentBuilder) -> None:
    columns = _column(header, QUESTION), _column(header, ANSWER)
    labels = dict(enumerate(cell.text for cell in header))
    asked, is_withdrawn = "", False
    for row in rows:
        values = {column: cell.text for column, cell in enumerate(row) if cell.text}
        question, answer = (values.pop(column or 0, "") for column in columns)
        if filled(row) == 1 and question == answer and not _line(row).isdecimal():
            _add_line(row, document, 3 if could_be_heading(_line(row)) else 0)  # It heads a group of questions.
            asked = ""
            continue
        if (question, answer) == tuple(labels[column or 0] for column in columns):
            continue  # The header again.
        if not question and row[columns[0] or 0 :][:1] and row[columns[0] or 0].look == EMPTIED:
            is_withdrawn = True  # With its question struck out, an answer would pass for part of the one before.
        elif question:
            is_withdrawn = False
        if is_withdrawn:
            continue
        if question and not answer:
            message = gettext_noop("The question “%(question)s” has no answer, and was left out.")
            document.warn(WarningCode.LEFT_OUT, message % {"question": question[:80]})
            continue
        if question and question != asked:
            document.heading(4, asked := question)
        # Cells beyond the header are the rest of an answer whose commas were not quoted.
        rest = [values.pop(column) for column in list(values) if column not in labels]
        before = [column for column in values if not labels[column] and column < (columns[1] or 0)]
        lead = [text for column in before if not (text := values.pop(column)).rstrip(".").isdecimal()]
        details = [
            f"{labels[column]}: {text}" if labels[column] else text
            for column, text in values.items()
            if not SERIAL.fullmatch(labels[column])
        ]
        document.text("\n".join([": ".join([*lead, ", ".join([answer, *rest])]), *details]))
        document.place(dict.fromkeys(file for cell in row for file in cell.files))
