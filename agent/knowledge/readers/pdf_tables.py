"""The tables that rules mark out on a PDF page, and how any table runs on over a page's end."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile
from typing import Any

from pdfplumber.table import edges_to_intersections, intersections_to_cells, merge_edges

from agent.knowledge.readers.grids import Cell, header_depth
from agent.knowledge.readers.pdf_content import Box, Content, Word
from agent.knowledge.readers.pdf_ink import FAINT, Ink
from agent.knowledge.readers.pdf_lines import BOLD, NARROW_GAP, TICKS, WIDE_GAP, lines_of, plain
from agent.knowledge.readers.prose import UNSPACED, unwrap

Grid = list[list[Cell]]

SNAP = 3  # Points. Rules that come this close meet.
MOST_RULES = 3_000  # More are hatching or a map.
TALLEST_ROW = 10  # Lines. Anything taller with no frame is a column of the page.
FIGURE = re.compile(rf"[^\w\s]?\s?[\d.,]+\s?\S{{0,6}}|[{TICKS}●○×—–-]")


@dataclass(frozen=True)
class RuledTable:
    grid: Grid
    box: Box
    edges: tuple[int, ...]  # Where each column starts.
    open_columns: frozenset[int] = frozenset()  # Their last cell has no rule under it, though others have.
    is_ruled: bool = True
    is_doubtful: bool = False


def joined_rules(rules: Sequence[Box]) -> list[Box]:
    edges = merge_edges([_edge(rule) for rule in rules if max(rule.width, rule.height) >= 1], SNAP, SNAP, SNAP, SNAP)
    return [box for box in map(Box.of, edges) if max(box.width, box.height) > SNAP]


def ruled_tables(
    rules: list[Box], words: list[Word], content: Content, ink: Ink
) -> tuple[list[RuledTable], list[Word]]:
    """The tables, and the words outside them."""
    tables = []
    for net in sorted(_nets(rules), key=lambda net: Box.around(net).height):
        frame = Box.around(net)
        # Many designs leave out the outer rules, and a page's end cuts a merged cell open.
        sides = [frame._replace(**{side: at}) for side, at in zip(frame._fields, frame[2:] + frame[:2], strict=True)]
        closed = joined_rules([*net, *sides, *_shade_edges(frame, content, ink), *_gutters(net, words)])
        boxes = [Box(*cell) for cell in intersections_to_cells(edges_to_intersections([*map(_edge, closed)], 3, 3))]
        if boxes and (found := _ruled_table(net, boxes, words)):
            tables.append(found[0])
            words = found[1]
    return tables, words


def _edge(rule: Box) -> dict[str, Any]:
    (x, y), is_level = rule.centre, rule.width >= rule.height
    left, top, right, bottom = (rule.left, y, rule.right, y) if is_level else (x, rule.top, x, rule.bottom)
    place = {"x0": left, "x1": right, "top": top, "bottom": bottom, "width": right - left, "height": bottom - top}
    return place | {"orientation": "h" if is_level else "v"}


def _nets(rules: list[Box]) -> Iterator[list[Box]]:
    """Rules that meet, where one of them runs right across and another parts two columns."""
    level, upright = ([rule for rule in rules if (rule.width > rule.height) is way] for way in (True, False))
    nets = [[rule] for rule in upright] if len(rules) < MOST_RULES else []
    for rule in level:
        reach = rule.grown(SNAP)
        met = [net for net in nets if any(not other.width and reach.meets(other) for other in net)]
        if met:
            nets = [net for net in nets if not any(net is each for each in met)]
            nets.append([rule, *(other for net in met for other in net)])
    for net in nets:
        frame = Box.around(net)
        parts = any(not rule.width and frame.left + SNAP < rule.left < frame.right - SNAP for rule in net)
        if parts and any(rule.width > 0.9 * frame.width for rule in net):
            yield net


def _shade_edges(frame: Box, content: Content, ink: Ink) -> Iterator[Box]:
    """A row ends where shading changes right across the table."""
    shading = [
        shape.box for shape in content.shapes if shape.is_filled and not shape.is_thin and frame.meets(shape.box)
    ]
    for edge in joined_rules([Box(box.left, y, box.right, y) for box in shading for y in (box.top, box.bottom)]):
        if edge.width > 0.95 * frame.width and frame.top < edge.top < frame.bottom:
            above, below = (ink.grey(Box(frame.left, y, frame.right, y + 0.5)) for y in (edge.top - 2, edge.top + 1.5))
            if abs(above - below) > FAINT / 2:
                yield Box(frame.left, edge.top, frame.right, edge.top)


def _gutters(net: list[Box], words: list[Word]) -> Iterator[Box]:
    """Some designs rule off the first column only. The others part at wide gaps that run down from between headings."""
    frame = Box.around(net)
    inside = sorted(filter(frame.holds, words), key=lambda word: word["x0"])
    ruled = sorted({frame.left, frame.right, *(rule.left for rule in net if not rule.width)})
    top = min((word["bottom"] for word in inside), default=0)
    for left, right in pairwise(ruled):
        column = [word for word in inside if left <= Box.of(word).centre[0] < right]
        headings = [word for word in column if word["top"] < top + word["height"] / 2 and len(word["text"]) > 1]
        for end, word in zip(accumulate((word["x1"] for word in column), max), column[1:], strict=False):
            x = word["x0"] - SNAP
            is_headed = {each["x0"] < x for each in headings} == {True, False}
            has_values = {each["x0"] < x for each in column if each["top"] > top} == {True, False}
            if word["x0"] - end > WIDE_GAP * word["height"] and is_headed and has_values:
                yield Box(x, frame.top, x, frame.bottom)


def _ruled_table(net: list[Box], boxes: list[Box], words: list[Word]) -> tuple[RuledTable, list[Word]] | None:
    frame = Box.around(boxes)
    lefts, tops = sorted({box.left for box in boxes}), sorted({box.top for box in boxes})
    inside = [word for word in words if frame.holds(word)]
    held = {part: [word for word in inside if part.holds(word)] for box in boxes for part in _parts(box, lefts, inside)}
    cells = {box: _cell(found) for box, found in held.items()}
    order = {id(word): at for at, word in enumerate(inside)}
    grid: Grid = []
    for top in tops:
        level = [box for box in held if box.top <= top < box.bottom]
        row = [next((box for box in level if box.left <= left < box.right), None) for left in lefts]
        bottom = min(box.bottom for box in level)
        own = [box for box in dict.fromkeys(row) if box and (box.top, box.bottom) == (top, bottom)]
        drawn = sorted(((word, box) for box in own for word in held[box]), key=lambda pair: order[id(pair[0])])
        is_body = len(tops) <= 3 and (top != tops[0] or len(tops) == 1)
        for inner in _inner_rows(drawn, is_body) or [{}]:
            grid.append([(inner.get(box) or cells[box]) if box else Cell("") for box in row])
    taken = {id(word) for found in held.values() for word in found}
    outside = [word for word in words if id(word) not in taken]
    if not _is_table(grid, frame, net, inside) or (len(grid) == 1 and _row_beside(frame, lefts, outside, below=True)):
        return None
    above = _row_beside(frame, lefts, outside, below=False)
    first = [word for column in above for word in column]
    if first and (_is_bold(first) or not all(cell.look for cell in grid[0] if cell.text)):
        grid.insert(0, [_cell(column) for column in above])
        outside = [word for word in outside if not any(word is each for each in first)]
        frame = Box.around([frame, *map(Box.of, first)])
    floor = [rule for rule in net if rule.width and abs(rule.top - frame.bottom) <= SNAP]
    middles = [(left + right) / 2 for left, right in pairwise([*lefts, frame.right])]
    unclosed = {at for at, x in enumerate(middles) if floor and not any(rule.left < x < rule.right for rule in floor)}
    return RuledTable(grid, frame, tuple(map(round, lefts)), frozenset(unclosed)), outside


def _is_table(grid: Grid, frame: Box, net: list[Box], words: list[Word]) -> bool:
    is_framed = any(not rule.width and rule.left < frame.left + SNAP for rule in net)
    if not words or len(grid[0]) < 2:
        return False
    is_filled = any(len({cell for cell in row if cell.text}) > 1 for row in grid)
    return is_framed or (is_filled and frame.height / len(grid) < 1.3 * TALLEST_ROW * words[0]["height"])


def _parts(box: Box, lefts: list[float], words: list[Word]) -> list[Box]:
    """A cell across several columns is several cells where its words keep to them, as under a shaded header."""
    inner = [left for left in lefts if box.left < left < box.right]
    held = [word for word in words if box.holds(word)] if inner else []
    if all(len(word["text"]) == 1 and UNSPACED.match(word["text"]) for word in held):  # A spaced-out 合　计.
        return [box]
    cuts = [left for left in inner if _is_clear(left, held)]
    if not any(held[0]["x0"] < cut < word["x1"] or word["x0"] < cut < held[0]["x1"] for cut in cuts for word in held):
        return [box]
    return [box._replace(left=left, right=right) for left, right in pairwise([box.left, *cuts, box.right])]


def _is_clear(x: float, words: list[Word]) -> bool:
    before = max((word["x1"] for word in words if word["x0"] < x - 1), default=-1e9)
    after = min((word["x0"] for word in words if word["x0"] >= x - 1), default=1e9)
    return bool(before <= x + 1 and after - before > NARROW_GAP * words[0]["height"])


def _inner_rows(drawn: list[tuple[Word, Box]], is_body: bool) -> list[dict[Box, Cell]]:
    """Rows with no rule between them. A cell's lines are drawn together, so a return to the left starts a row."""
    rows: list[dict[Box, list[Word]]] = []
    last = None
    for word, box in drawn:
        if last is None or box.left < last.left:
            rows.append({})
        rows[-1].setdefault(box, []).append(word)
        last = box
    if len(rows) < 2 or any(len(row) < 2 for row in rows[1:] if min(box.left for box in row) > drawn[0][1].left):
        return []
    boxes = sorted({box for _, box in drawn})
    if not any(boxes[0] in row for row in rows[1:]):
        boxes = boxes[1:]  # One label for all the rows.
    tops = [min((word["top"] for box in boxes for word in row.get(box, ())), default=0) for row in rows]
    cells = [{box: _cell(row.get(box, [])) for box in boxes} for row in rows]
    has_figures = all(any(FIGURE.fullmatch(cell.text) for cell in row.values()) for row in cells)
    return cells if all(a + SNAP < b for a, b in pairwise(tops)) and (is_body or has_figures) else []


def _row_beside(frame: Box, lefts: list[float], words: list[Word], below: bool) -> list[list[Word]]:
    """The line next to the rules, by column, if it is a row of the table and not a caption."""
    gaps = ((word, word["top"] - frame.bottom if below else frame.top - word["bottom"]) for word in words)
    line = [word for word, gap in gaps if -SNAP < gap < word["height"]]
    if not line or not all(frame.left - SNAP < word["x0"] < frame.right for word in line):
        return []
    columns: list[list[Word]] = [[] for _ in lefts]
    for word in line:
        columns[bisect_right(lefts[1:], word["x0"] + 1)].append(word)
    is_row = all(columns[1:]) and sum(map(bool, columns)) > 1 and all(_is_clear(left, line) for left in lefts[1:])
    return columns if is_row and not any(re.search("[:：]", word["text"]) for word in line) else []


def _cell(words: list[Word]) -> Cell:
    return Cell(unwrap(" ".join(line.cells) for line in lines_of(words)), look="bold" if _is_bold(words) else "")


def _is_bold(words: list[Word]) -> bool:
    return bool(words) and all(BOLD.search(word["chars"][0]["fontname"]) for word in words)


def continued(before: RuledTable, table: RuledTable) -> RuledTable | None:
    """`table`, which opens a page, with the header and the merged cells of `before`, which ends the page before it.

    None if it is another table. A label that is printed only in the second part is written into `before`.
    """
    offsets = [a - b for a, b in zip(before.edges, table.edges, strict=False)]
    # With no rules, a column starts where its longest value does.
    if len(before.edges) != len(table.edges) or max(offsets) - min(offsets) > (2 if table.is_ruled else 8) * SNAP:
        return None
    banners = len(list(takewhile(lambda row: len(set(row)) == 1, before.grid[:-1])))
    header = before.grid[banners : banners + header_depth(before.grid[banners:])]
    known = [[plain(cell.text) for cell in row] for row in before.grid[: banners + len(header)]]
    repeated = len(list(takewhile(lambda row: [plain(cell.text) for cell in row] in known, table.grid)))
    if not repeated and all(cell.look and not FIGURE.fullmatch(cell.text) for cell in table.grid[0] if cell.text):
        return None
    body, is_doubtful = table.grid[repeated:], table.is_doubtful
    if body and table.is_ruled and len(before.grid) > len(known):
        is_doubtful |= _join_cut_cells(before, body, first_row=len(known))
    return replace(table, grid=header + body, is_doubtful=is_doubtful)


def _join_cut_cells(before: RuledTable, body: Grid, first_row: int) -> bool:
    """Returns whether a label was carried over with nothing to show that its cell is merged."""
    is_guess = False
    for column, (above, below) in enumerate(zip(before.grid[-1], body[0], strict=True)):
        earlier, later = [row[column] for row in before.grid[first_row:]], [row[column] for row in body]
        has_merges = any(a is b for cells in (earlier, later) for a, b in pairwise(cells))
        is_first = column == 0 and len(set(before.grid[-1])) > 1
        if column in before.open_columns:
            text = above.text if above.text == below.text else unwrap([above.text, below.text])
        elif not below.text and (later.count(below) > 1 or earlier.count(above) > 1 or is_first):
            text, is_guess = above.text, is_guess or (bool(above.text) and not has_merges)
        elif not above.text and (earlier.count(above) > 1 or (is_first and has_merges)):
            text = below.text
        else:
            continue
        whole = replace(above, text=text)
        for row in (*before.grid[first_row:], *body):
            row[:] = [whole if cell is above or cell is below else cell for cell in row]
    return is_guess
