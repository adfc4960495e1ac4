"""Tables whose cells may be merged, turned into a header and rows in which every value stands on its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from agent.knowledge.readers.limits import check_table_size


@dataclass(frozen=True, eq=False)
class Cell:
    """In a grid, a merged cell is one object that stands in several places."""

    text: str
    columns: int = 1
    rows: int = 1
    files: tuple[FileRef, ...] = ()


Row = Sequence[Cell]


def add_table(document: DocumentBuilder, rows: Sequence[Row]) -> None:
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
    add_grid(document, [[row.get(at) or Cell("") for at in range(max(row, default=-1) + 1)] for row in placed])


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
        document.text(" | ".join(cell.text for cell in cells if cell.text))
        document.place(file for cell in cells for file in cell.files)
    if not rows:
        return
    depth = header_depth(rows)
    header = [_heading([row[column] for row in rows[:depth]]) for column in range(width)]
    pending: list[list[str]] = []
    files = [file for row in rows[:depth] for cell in row for file in cell.files]
    for above, row in pairwise(rows[depth - 1 :]):
        if set(above).issuperset(cell for cell in row if cell.text or cell.files):
            continue  # An empty row that a merged cell passes through.
        if len(set(row)) == 1:  # A banner across the table heads the rows below it, and is no value of any column.
            if pending:
                document.table(header, pending)
            document.text(row[0].text)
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


def _heading(cells: Row) -> str:
    return " / ".join(dict.fromkeys(cell.text for cell in cells if cell.text))


def header_depth(rows: Sequence[Row]) -> int:
    """A header goes on below a heading that spans columns, or that reaches down into the next row."""
    depth = 1
    while depth < min(3, len(rows) - 1):
        above, below = rows[depth - 1], rows[depth]
        splits = any(a is b and c is not d for (a, b), (c, d) in zip(pairwise(above), pairwise(below), strict=True))
        reaches_down = any(a is b for a, b in zip(above, below, strict=True))
        blank_corner = not above[0].text or not below[0].text
        if not (splits and (reaches_down or blank_corner)):
            break
        depth += 1
    return depth
