"""Finds the tables on a sheet, one below or beside another. A gap alone means nothing: tidy tables have them too."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from agent.knowledge.readers.grids import VALUE, Cell

Row = list[Cell]
# By row number, in order. A missing number is an empty row.
Grid = dict[int, Row]

# What a cell of figures says when it has none.
NO_FIGURE = re.compile(r"(?i)\W*|n/?a|none|tb[cd]|无|不限|不适用")
# As 2026, Q1 and Tier 2 are, and USD 50 is not.
NUMBERED_LABEL = re.compile(r"(?:19|20)\d\d年?|(?![A-Z]{3})[A-Za-z]+[ -]?\d\d?")
TITLE_ROWS = 3


def tables(grid: Grid, doubt: Callable[[Row], None], is_header: Callable[[Row], bool]) -> Iterator[Grid]:
    """`doubt` is given the row at which one table might be two, or two one. `is_header` knows some for certain."""
    for section in _stacked(grid, doubt, is_header):
        if halves := _side_by_side(section, doubt):
            for half in halves:
                yield from tables(half, doubt, is_header)
        else:
            margin = min(min(_columns(row), default=0) for row in section.values())
            yield {number: row[margin:] for number, row in section.items()}


def filled(row: Row) -> int:
    """How many columns a row fills. A title merged across them counts as one."""
    cells = [cell for cell in row if cell.text]
    return len(cells) if len(set(cells)) > 1 else len(set(cells))


def has_values(row: Iterable[Cell]) -> bool:
    return any(VALUE.fullmatch(cell.text) for cell in row)


def _columns(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if cell.text or cell.files}


def _figures(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if VALUE.fullmatch(cell.text) or _is_amount(cell.text)}


def _is_amount(text: str) -> bool:
    return len(text) <= 24 and not NUMBERED_LABEL.fullmatch(text) and bool(re.match(r"\D{0,4}\d", text))


def _words(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if not NO_FIGURE.fullmatch(cell.text)} - _figures(row)


def _looks(row: Row) -> set[str]:
    return {cell.look for cell in row if cell.text}


class _Table:
    """What is known of the table that is being read."""

    def __init__(self) -> None:
        self.rows: Grid = {}
        self.header: Row = []
        self.last: Row = []
        self.figures: set[int] = set()
        self.columns: set[int] = set()

    def add(self, number: int, row: Row) -> None:
        self.rows[number] = row
        if filled(row) > 1:
            self.columns |= _columns(row)
            # A line such as "Updated, 2026-01-05" above the table is not its header.
            if self.last or len(_columns(self.header)) * 2 > len(_columns(row)):
                self.last = row
                self.figures |= _figures(row)
            else:
                self.header = row

    def ends_before(self, header: Row, body: Row, *, gap: bool, title: bool, spaced: bool) -> bool | None:
        """`None` when `header` could as well be one more row. `spaced` is whether a gap follows it too."""
        if [cell.text for cell in header] == [cell.text for cell in self.header] != [cell.text for cell in self.last]:
            return True
        if gap and not _columns(header) & self.columns:
            return True
        stands_out = "" not in _looks(header) and _looks(body) != _looks(header) != _looks(self.last)
        if stands_out and not has_values(header) and (gap or title or _looks(header) == _looks(self.header)):
            return True
        if has_values(header) or not (gap or title) or max(len(cell.text) for cell in header) > 40:
            return False
        if "" not in _looks(self.header) and _looks(header) == _looks(self.last) != _looks(self.header):
            return False
        over_figures, under_figures = _words(header) & _figures(body), _words(header) & self.figures
        is_reshaped = _columns(header) != self.columns and _columns(header) >= _columns(body)
        if gap and (over_figures or under_figures) and (title or is_reshaped) and not _figures(header):
            return True
        if over_figures and (title or not spaced):
            return True if over_figures - self.figures or self.figures - _figures(body) else None
        if gap and not spaced and under_figures and not self.figures & _figures(body):
            return None
        return gap and not spaced and bool(_columns(header) - self.columns) and not _figures(header)


def _stacked(grid: Grid, doubt: Callable[[Row], None], is_header: Callable[[Row], bool]) -> Iterator[Grid]:
    numbers = list(grid)
    table, decided = _Table(), -1
    for index, number in enumerate(numbers):
        ahead = numbers[index : index + TITLE_ROWS + 3]
        at = next((at for at, each in enumerate(ahead[: TITLE_ROWS + 1]) if filled(grid[each]) > 1), len(ahead))
        body = next((grid[each] for each in ahead[at + 1 :] if filled(grid[each]) > 1), None)
        if table.last and body and index > decided:
            header = grid[ahead[at]]
            # Lines before a gap are notes on the table above, and those after it are the next one's title.
            gaps = [each for each in range(at + 1) if ahead[each] - 1 not in grid]
            start = next((each for each in reversed(gaps) if each < at), gaps[0] if gaps else 0)
            if start == 0:
                decided, spaced = index + at, ahead[at] + 1 not in grid
                ends = is_header(header) or (
                    not is_header(table.header)
                    and table.ends_before(header, body, gap=bool(gaps), title=at > 0, spaced=spaced)
                )
                is_wordy = bool(gaps) and not (spaced or table.figures or _figures(header) or is_header(table.header))
                if ends is None or (not ends and is_wordy and _looks(table.header) == _looks(table.last)):
                    doubt(header)
                if ends is not False:
                    yield table.rows
                    table = _Table()
        table.add(number, grid[number])
    if table.rows:
        yield table.rows


def _side_by_side(grid: Grid, doubt: Callable[[Row], None]) -> list[Grid]:
    """The two sides of the first empty column that has a table on each."""
    used = set().union(*(_columns(row) for row in grid.values() if filled(row) > 1))
    for is_used, columns in groupby(range(min(used, default=0), max(used, default=0)), used.__contains__):
        if is_used:
            continue
        cut = next(columns)
        left = {number: row[:cut] for number, row in grid.items() if _columns(row[:cut])}
        beside = {number: [cell for cell in row[cut:] if cell not in row[:cut]] for number, row in grid.items()}
        right = {number: row for number, row in beside.items() if _columns(row)}
        ours, theirs = ([number for number, row in side.items() if filled(row) > 1] for side in (left, right))
        if len(ours) < 2 or len(theirs) < 2:
            continue
        header, first = right[theirs[0]], right[theirs[1]]
        repeats = {cell.text for cell in header} & {cell.text for cell in left[ours[0]]} - {""}
        is_titled = min(right) < theirs[0]
        is_offset = ours[0] != theirs[0] or not set(theirs) <= set(ours)
        if (is_offset or is_titled or repeats) and not has_values(header):
            return [left, right]
        doubt(header)
        has_own_labels = not has_values([first[min(_columns(first))]]) and has_values(first)
        if has_values(left[ours[1]]) and (has_own_labels or ours[-1] != theirs[-1]):
            return [left, right]
    return []
