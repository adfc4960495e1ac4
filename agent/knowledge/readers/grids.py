"""Tables whose cells may be merged, turned into a header and rows in which every value stands on its own."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.limits import check_table_size

# What a cell of the body holds and a heading seldom does: one amount, or a tick or a cross.
VALUE = re.compile(r"(?!(?:19|20)\d\d年?$)[^\w\s]{0,2} ?\d[\d,.]*+ ?(?:%|[^\W\d]{1,8})?|[✓✔√✗✘×☑☒☐✅❌]")


@dataclass(frozen=True, eq=False)
class Cell:
    """In a grid, a merged cell is one object that stands in several places."""

    text: str
    columns: int = 1
    rows: int = 1
    files: tuple[FileRef, ...] = ()
    # What sets the cell apart, such as "th", "bold" or its shading. Cells that look alike have the same value.
    look: str = ""
    # The level of the heading that is all of its text, or 0.
    level: int = 0


Row = Sequence[Cell]


def add_table(document: DocumentBuilder, rows: Sequence[Row], hidden_columns: Container[int] = ()) -> None:
    """Add a table given as HTML gives it: a merged cell appears once, with its spans."""
    placed: list[dict[int, Cell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in placed[top]:
                column += 1
            check_table_size((column + cell.columns) * len(rows))
            for covered in placed[top : top + max(cell.rows, 1)]:
                covered.update(dict.fromkeys(range(column, column + max(cell.columns, 1)), cell))
    shown = [at for at in range(max((max(row) + 1 for row in placed if row), default=0)) if at not in hidden_columns]
    add_grid(document, [[row.get(at) or Cell("") for at in shown] for row in placed])


def add_grid(document: DocumentBuilder, grid: Sequence[Row]) -> None:
    rows = [row for row in grid if any(cell.text or cell.files for cell in row)]
    width = max(map(len, rows), default=0)
    check_table_size(width * len(rows))
    rows = [[*row, *(Cell("") for _ in range(width - len(row)))] for row in rows]
    banners = list(takewhile(lambda row: len(set(row)) == 1, rows))
    if len(rows) == len(banners) + 1:  # A table of one row is only a frame.
        banners = rows
    rows = rows[len(banners) :]
    for cells in map(dict.fromkeys, banners):
        _add_banner(document, [cell for cell in cells if cell.text])
        document.place(file for cell in cells for file in cell.files)
    if not rows:
        return
    depth = 0 if _is_list_of_pairs(rows) else header_depth(rows)
    header = [_heading([row[column] for row in rows[:depth]]) for column in range(width)]
    pending: list[list[str]] = []
    files = [file for row in rows[:depth] for cell in row for file in cell.files]
    for above, row in pairwise([rows[depth - 1] if depth else (), *rows[depth:]]):
        if set(above).issuperset(cell for cell in row if cell.text or cell.files):
            continue  # An empty row that a merged cell passes through.
        if len(set(row)) == 1:  # A banner across the table heads the rows below it, and is no value of any column.
            if pending:
                document.table(header, pending)
            _add_banner(document, row[:1])
            document.place(dict.fromkeys([*files, *row[0].files]))
            pending, files = [], []
            continue
        pending.append([cell.text for cell in row])
        files += [file for cell in row for file in cell.files]
        if files:  # The table is cut here, so that a picture stays beside its own row.
            document.table(header, pending)
            document.place(dict.fromkeys(files))
            pending, files = [], []
    if pending:
        document.table(header, pending)


def _add_banner(document: DocumentBuilder, cells: Row) -> None:
    if len(cells) == 1 and cells[0].level:
        document.heading(cells[0].level, cells[0].text)
    else:
        document.text(" | ".join(cell.text for cell in cells))


def _heading(cells: Row) -> str:
    return " / ".join(dict.fromkeys(cell.text for cell in cells if cell.text))


def _is_list_of_pairs(rows: Sequence[Row]) -> bool:
    """Labels down the left and their values on the right: the first pair does not head the others."""
    if len(rows[0]) != 2 or not rows[0][0].text:
        return False
    (label, value), below = rows[:2]
    if [label.look, value.look] != [cell.look for cell in below]:
        return False
    return bool(label.look and not value.look) or (_has_values([value]) and _has_values(below[1:]))


def header_depth(rows: Sequence[Row]) -> int:
    """A header goes on in a row that divides its merged headings, or that looks like it and unlike the body."""
    depth = 1
    while depth < min(3, len(rows) - 1):
        above, below, body = rows[depth - 1], rows[depth], rows[depth + 1 : depth + 6]
        splits = any(a is b and c is not d for (a, b), (c, d) in zip(pairwise(above), pairwise(below), strict=True))
        has_no_label = not below[0].text or any(a is b for a, b in zip(above, below, strict=True))
        looks_alike = _looks(above) == _looks(below) != _looks(body[-1]) and "" not in _looks(below)
        is_worded = not _has_values(below) and len(set(below)) > 1
        if splits:
            goes_on = has_no_label or looks_alike or (is_worded and any(_has_values(row[1:]) for row in body))
        else:
            goes_on = looks_alike and is_worded
        if not goes_on:
            break
        depth += 1
    return depth


def _looks(row: Row) -> set[str]:
    return {cell.look for cell in row if cell.text}


def _has_values(row: Row) -> bool:
    return any(VALUE.fullmatch(cell.text) for cell in row)
