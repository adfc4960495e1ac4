"""What lies where on one PDF page: lines of text, ruled tables, pictures and diagrams."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from PIL.Image import Image

from agent.knowledge.readers.pdf_content import Box, Content, content_of
from agent.knowledge.readers.pdf_diagrams import diagrams_in
from agent.knowledge.readers.pdf_ink import Ink
from agent.knowledge.readers.pdf_lines import HIDDEN, Line, lines_of, words_of
from agent.knowledge.readers.pdf_marks import Doubt, add_drawn_signs, shown_glyphs
from agent.knowledge.readers.pdf_tables import RuledTable, joined_rules, ruled_tables

SMALLEST_PICTURE = 24  # Points. Anything smaller is a bullet or an icon.
INK_DOTS_PER_POINT = 2
MOST_RUNS = 200  # More are the labels of a map.


@dataclass(frozen=True)
class Figure:
    box: Box
    identity: object  # Equal for a logo that is drawn on every page.
    is_diagram: bool = False


Item = Line | RuledTable | Figure


@dataclass(frozen=True)
class Layout:
    items: list[Item] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    characters: int = 0  # Those that were left out too.


def layout_of(page: Any, picture: Image) -> Layout:
    """`page` is a pdfplumber page, and `picture` shows it."""
    content = content_of(page)
    ink = Ink(picture, content.box)
    glyphs, doubts = shown_glyphs(content, ink)
    words = words_of(glyphs)
    diagrams = diagrams_in(content, words)
    rules = joined_rules([rule for shape in content.shapes for rule in shape.rules()])
    count = len(glyphs)
    add_drawn_signs(glyphs, content, ink, rules, diagrams)
    if len(glyphs) > count:
        words = words_of(glyphs)
    rules = [rule for rule in rules if not any(box.grown(1).has(*rule.centre) for box in diagrams)]
    tables, words = ruled_tables(rules, words, content, ink)
    lines = [
        replace(line, pieces=()) if any(map(line.box.meets, diagrams)) else line
        for line in _without_unseen(lines_of(words))
    ]
    drawings = [Figure(box, tuple(map(round, box)), is_diagram=True) for box in diagrams[-1:]]
    # A diagram's shadows and icons are in the picture of its page.
    figures = [figure for figure in _figures(content) if not any(box.has(*figure.box.centre) for box in diagrams)]
    return Layout([*lines, *tables, *figures, *drawings], doubts, len(content.glyphs))


def lay_out(page: Any) -> list[Item]:
    return layout_of(page, page.to_image(resolution=72 * INK_DOTS_PER_POINT, antialias=True).original).items


def in_reading_order(items: list[Item]) -> list[Item]:
    """Put tables and pictures among the lines. Running headers must be gone, as they may be drawn at any time."""
    ordered: list[Item] = [*_with_floats_placed([item for item in items if isinstance(item, Line)])]
    for other in sorted((item for item in items if not isinstance(item, Line)), key=lambda item: item.box.top):
        # A diagram follows its own labels, which are what a search finds.
        is_diagram = isinstance(other, Figure) and other.is_diagram
        box = other.box._replace(top=other.box.bottom) if is_diagram else other.box
        ordered.insert(_place_for(box, ordered), other)
    return ordered


def _with_floats_placed(lines: list[Line]) -> list[Line]:
    """Text boxes and a diagram's labels are drawn before or after the page's text. They go where it leaves room."""
    runs: list[list[Line]] = []
    for line in lines:
        last = runs[-1][-1] if runs else None
        if last and line.box.bottom > last.box.top and bool(line.pieces) == bool(last.pieces):
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in sorted(runs, key=len) if len(runs) < MOST_RUNS else ():
        box = Box.around(line.box for line in run)
        for host in runs:
            if host and host is not run and (at := _room_for(box, host)):
                host[at:at] = run
                run.clear()
                break
    return [line for run in runs for line in run]


def _room_for(box: Box, lines: list[Line]) -> int:
    """The gap between two of the lines that holds the box, or 0. Beside them, it is another column of the page."""
    column = Box.around(line.box for line in lines)
    gaps = (at for at, (a, b) in enumerate(pairwise(lines), 1) if a.box.bottom <= box.top and box.bottom <= b.box.top)
    return next(gaps, 0) if box.left < column.right and column.left < box.right else 0


def _without_unseen(lines: list[Line]) -> list[Line]:
    """A hidden line takes no room, so its stand-in joins the line before it."""
    kept: list[Line] = []
    for line in lines:
        if kept and not "".join(line.cells).strip(f" {HIDDEN}"):
            last = kept[-1]
            pieces = (*last.pieces[:-1], last.pieces[-1]._replace(text=last.pieces[-1].text + HIDDEN))
            kept[-1] = replace(last, cells=(*last.cells[:-1], last.cells[-1] + HIDDEN), pieces=pieces)
        else:
            kept.append(line)
    return kept


def _figures(content: Content) -> list[Figure]:
    page, figures = content.box, []
    for (left, top, right, bottom), _, digest in content.pictures:
        box = Box(max(left, 0), max(top, 0), min(right, page.right), min(bottom, page.bottom))
        is_background = box.width * box.height > 0.8 * page.width * page.height
        if min(box.width, box.height) >= SMALLEST_PICTURE and not is_background:
            figures.append(Figure(box, (digest, round(box.top))))
    return figures


def _place_for(box: Box, items: list[Item]) -> int:
    """After the nearest thing above it in its own column, or else anywhere above it."""
    above = [(item.box.top, index) for index, item in enumerate(items) if item.box.top <= box.top + 2]
    in_column = [each for each in above if items[each[1]].box.left < box.right]
    return max(in_column or above, default=(0, -1))[1] + 1
