"""Tables in a PDF that have no rules between their columns, and are known by words that keep to the same places."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from agent.knowledge.readers.grids import Cell
from agent.knowledge.readers.pdf_content import Box
from agent.knowledge.readers.pdf_lines import MARKER, WIDE_GAP, Line, Piece, plain
from agent.knowledge.readers.pdf_tables import FIGURE, TALLEST_ROW, Grid, RuledTable
from agent.knowledge.readers.prose import could_be_heading, unwrap


class _Band:
    """The lines of what may be one row of a table without rules."""

    def __init__(self, line: Line, page: int) -> None:
        self.lines, self.page = [line], page

    @property
    def box(self) -> Box:
        return Box.around(line.box for line in self.lines)

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def pieces(self) -> list[Piece]:
        """Pieces that lie over one another are the lines of one cell."""
        groups: list[list[tuple[float, Piece]]] = []
        placed = ((line.box.top, piece) for line in self.lines for piece in line.pieces)
        for top, piece in sorted(placed, key=lambda pair: pair[1].left):
            if not groups or piece.left > max(other.right for _, other in groups[-1]):
                groups.append([])
            groups[-1].append((top, piece))
        return [
            Piece(
                unwrap(piece.text for _, piece in sorted(group, key=lambda pair: pair[0])),
                group[0][1].left,
                max(piece.right for _, piece in group),
            )
            for group in groups
        ]

    @property
    def is_plainly_a_row(self) -> bool:
        pieces = self.pieces
        if len(pieces) > 1 and MARKER.fullmatch(pieces[0].text):
            pieces = pieces[1:]
        return any(after.left - before.right > WIDE_GAP * self.size for before, after in pairwise(pieces))


def unruled_tables(pages: Sequence[Sequence[object]]) -> Iterator[tuple[int, list[Line], RuledTable]]:
    """Each table, with the index of its page and the lines that it is made of. A table in several pages has parts."""
    bands = [band for index, items in enumerate(pages) for band in _bands(items, index)]
    at = 0
    while at < len(bands):
        run = _run(bands, at)
        at += len(run) or 1
        rows = _with_wrapped_lines(run)
        columns = _columns(rows)
        for page in dict.fromkeys(band.page for band in rows):
            part = [band for band in rows if band.page == page]
            table = _unruled_table(part, columns, is_start=rows[0] is part[0])
            yield page, [line for band in part for line in band.lines], table


def _bands(items: Sequence[object], page: int) -> list[_Band | None]:
    bands: list[_Band | None] = []
    for item in items:
        if not isinstance(item, Line) or not item.pieces:
            bands.append(None)
            continue
        band, count = _Band(item, page), 0
        # A row is drawn cell by cell, so its next cell starts higher than the last line ended.
        for back, earlier in enumerate(takewhile(bool, reversed(bands[-TALLEST_ROW:])), 1):
            assert earlier
            if earlier.box.bottom < item.box.top + 0.25 * item.size:
                break
            count = back
        joined = [earlier for earlier in bands[len(bands) - count :] if earlier]
        if joined and joined[0].box.top < item.box.top + 3 * item.size and (count < TALLEST_ROW):
            band.lines = [*(line for earlier in joined for line in earlier.lines), item]
            del bands[-count:]
        bands.append(band)
    return bands


def _run(bands: list[_Band | None], start: int) -> list[_Band]:
    """The bands from here on that keep to the same columns, if they are a table."""
    first = bands[start]
    if not first or len(first.pieces) < 2:
        return []
    run, rows, widest, label = [first], [first], 0.0, None
    for at in range(start + 1, len(bands)):
        band, last = bands[at], run[-1]
        if not band or band.size > 1.15 * first.size or band.page > last.page + 1:
            break
        if band.page == last.page:
            gap = band.box.top - last.box.bottom
            if not -band.size < gap < min(3 * band.size, widest + band.size if len(rows) > 2 else 1e9):
                break
            widest = max(widest, gap)
        pieces, above = band.pieces, max(rows[-3:], key=lambda row: len(row.pieces)).pieces
        if len(pieces) > 1 and _lines_up(pieces, above, may_split=len(rows) == 1):
            rows.append(band)
        elif len(pieces) > 1 or sum(_overlap(pieces[0], other) for other in above) > 1:
            break
        elif last is label or (not _wraps(last, band) and not could_be_heading(plain(pieces[0].text))):
            break  # One short line may label the rows under it. More are prose.
        elif not _wraps(last, band):
            label = band
        run.append(band)
    if run[-1] is label:
        run.pop()
    # Two rows may be the columns of a page, or two lines that happen to have gaps.
    is_even = len({len(row.pieces) for row in rows}) == 1 and all(len(row.lines) < 3 for row in rows)
    is_pair = len(rows) == 2 and is_even and label not in run
    return run if (is_pair or len(rows) > 2) and sum(row.is_plainly_a_row for row in rows) >= len(rows) / 2 else []


def _overlap(one: Piece, other: Piece) -> bool:
    return one.left < other.right and other.left < one.right


def _places(piece: Piece, columns: list[Piece]) -> list[int]:
    return [at for at, column in enumerate(columns) if _overlap(piece, column)]


def _lines_up(pieces: list[Piece], above: list[Piece], may_split: bool) -> bool:
    bridges = any(sum(_overlap(piece, other) for other in above) > 1 for piece in pieces)
    splits = any(sum(_overlap(piece, other) for piece in pieces) > 1 for other in above)
    return len(pieces) == len(above) or not (bridges or (splits and not may_split and len(pieces) > len(above) + 1))


def _wraps(above: _Band, band: _Band) -> bool:
    """Whether the band is more of the cell that was drawn last."""
    last, line = above.lines[-1], band.lines[0]
    is_close = above.page == band.page and line.box.top - last.box.bottom < 0.7 * line.size
    cell, piece = last.pieces[-1], line.pieces[0]
    if len(band.pieces) > 1 or not is_close or not _overlap(cell, piece) or FIGURE.fullmatch(cell.text):
        return False
    return piece.left > cell.left - 2 * line.size or piece.right < cell.right + 2 * line.size


def _with_wrapped_lines(run: list[_Band]) -> list[_Band]:
    rows: list[_Band] = []
    for band in run:
        if rows and _wraps(rows[-1], band):
            rows[-1].lines += band.lines
        else:
            rows.append(band)
    return rows


def _columns(rows: list[_Band]) -> list[Piece]:
    """The fullest rows set the columns, so that a heading over two of them does not join them."""
    every = [row.pieces for row in rows]
    columns: list[Piece] = []
    for pieces in sorted(every, key=len, reverse=True):
        for piece in pieces:
            met = _places(piece, columns)
            if not met:
                columns = sorted([*columns, piece], key=lambda column: column.left)
            elif len(met) == 1 and len(pieces) > 1:
                column = columns[met[0]]
                columns[met[0]] = Piece("", min(piece.left, column.left), max(piece.right, column.right))
    # A heading at the left of its column and figures at the right never overlap, and never share a row.
    while True:
        spans = [[_places(piece, columns) for piece in pieces] for pieces in every]
        used = [{met[0] for met in row if len(met) == 1} for row in spans]
        apart = [at for at in range(len(columns) - 1) if not any({at, at + 1} <= row for row in used)]
        if not apart:
            return columns
        at = min(apart, key=lambda at: columns[at + 1].left - columns[at].right)
        columns[at : at + 2] = [Piece("", columns[at].left, columns[at + 1].right)]


def _unruled_table(rows: list[_Band], columns: list[Piece], is_start: bool) -> RuledTable:
    grid: Grid = []
    is_doubtful = False
    for band in rows:
        row, look = [Cell("") for _ in columns], "bold" if all(line.is_bold for line in band.lines) else ""
        for piece in band.pieces:
            met = _places(piece, columns)
            is_doubtful |= bool(grid) and (len(met) > 1 or bool(row[met[0]].text))
            row[met[0] : met[-1] + 1] = [Cell(f"{row[met[0]].text} {piece.text}".strip(), look=look)] * len(met)
        is_label = len(band.pieces) == 1 and row[0].text
        grid.append([row[0]] * len(row) if is_label else row)
    if is_start and len(grid) > 2:
        is_doubtful |= _spread_headings(grid, rows[0].pieces, rows[1].pieces, columns)
    box = Box.around(band.box for band in rows)
    edges = tuple(round(column.left) for column in columns)
    return RuledTable(grid, box, edges, is_ruled=False, is_doubtful=is_doubtful)


def _spread_headings(grid: Grid, headings: list[Piece], below: list[Piece], columns: list[Piece]) -> bool:
    """If the header has two rows, give each heading of the first the columns that it starts or is centred over."""
    top, second = grid[:2]
    labelled = [at for at, cell in enumerate(second) if cell.text and at]
    over = [piece for piece in headings if piece.left > columns[0].right]
    has_corner = not (top[0].text and second[0].text)
    if not has_corner or not 0 < len(over) < len(labelled) or any(FIGURE.fullmatch(cell.text) for cell in second):
        return False
    is_flush_left = all(any(abs(piece.left - other.left) < 2 for other in below) for piece in over)
    start = labelled[0]
    for piece, following in pairwise([*over, None]):
        assert piece
        end = len(columns) if following is None else _places(following, columns)[-1]
        if following and not is_flush_left and start < end:
            off_centre = {at: abs(columns[start].left + columns[at].right - sum(piece[1:])) for at in range(start, end)}
            end = min(off_centre, key=off_centre.__getitem__) + 1
        if second[_places(piece, columns)[0]].text:  # Otherwise it is a heading of one row, in a column of its own.
            top[start:end] = [Cell(piece.text, look=second[labelled[0]].look)] * (end - start)
        start = max(start, end)
    return True
