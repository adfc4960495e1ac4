"""The glyphs of a PDF page as words and lines."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from pdfplumber.utils.text import extract_words

from agent.knowledge.readers import marks
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.pdf_content import Box, Glyph, Word
from agent.knowledge.readers.prose import UNSPACED

# These stand in the text until it is written, when the curator can be told where they were.
STRUCK, HIDDEN, UNKNOWN = marks.struck("x"), marks.hidden("x"), "\ufddf"
STAND_INS = re.compile(f"[{STRUCK}{HIDDEN}{UNKNOWN}]")
BOLD = re.compile(r"(?i)bold|black|heavy")
BULLET = re.compile("[•●▪■◦·\uf000-\uf8ff]")
TICKS = "✓✔✗✘✕✖☐☑☒□❑❒◉✅❌√"
MARKER = re.compile(rf"[-*{TICKS}]|[(（]?\w{{1,3}}[.)）、．]|\d+(\.\d+)+\.?|第\w{{1,8}}[条章节编]")
# Chinese fonts often map 一 and 工 to the radicals of the same shape, which no search would match.
LOOKALIKES = re.compile("[\u2e80-\u2fdf\uf900-\ufaff\ufb00-\ufb06]")
RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻉⼾", "民西见角车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙贝户"
)
# In ems: a gap that may part two columns, and one that must.
NARROW_GAP, WIDE_GAP = 0.7, 1.8


class Piece(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Line:
    cells: tuple[str, ...]  # More than one where wide gaps part the words.
    box: Box
    size: float
    is_bold: bool
    pieces: tuple[Piece, ...] = ()  # Parted by narrow gaps too. A label in a diagram has none.

    @property
    def text(self) -> str:
        return " | ".join(filter(None, map(plain, self.cells)))


def plain(text: str) -> str:
    """Without its stand-ins."""
    return marks.current(DocumentBuilder(), text.replace(UNKNOWN, "")).strip() if STAND_INS.search(text) else text


def words_of(glyphs: list[Glyph]) -> list[Word]:
    return extract_words(glyphs, use_text_flow=True, x_tolerance_ratio=0.15, return_chars=True)


def lines_of(words: list[Word]) -> list[Line]:
    """In the order of drawing, which follows a page's columns, unless that order is plainly not for reading."""
    rows = _rows(words)
    # Going up and to the right is how the cells of a table are drawn.
    back = sum(b[0]["bottom"] < a[0]["top"] and b[0]["x0"] < a[-1]["x1"] for a, b in pairwise(rows))
    if back > max(4, len(rows) / 5):
        rows = _rows(sorted(words, key=lambda word: (round(word["bottom"] / 3), word["x0"])))
    return [_line(row) for row in _with_late_cells(rows)]


def _rows(words: list[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in words:
        last = rows[-1][-1] if rows else None
        shared = min(last["bottom"], word["bottom"]) - max(last["top"], word["top"]) if last else 0
        if last and shared > 0.4 * min(last["height"], word["height"]):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word["x0"]) for row in rows]


def _with_late_cells(rows: list[list[Word]]) -> list[list[Word]]:
    """A spreadsheet draws its cells of mixed type last. Each goes back to the gap that it fills in its row."""
    boxes = [Box.around(map(Box.of, row)) for row in rows]
    for table in _gapped_runs(rows, boxes):
        # Going back to the last row alone is how a word processor draws the cell after a wrapped one.
        frame, hosts = Box.around(boxes[at] for at in table), table[:-1]
        for late in range(table[-1] + 1, len(rows)):
            box = boxes[late]
            if not rows[late] or not box.meets(frame) or _is_wrapped(late, boxes, table):
                continue
            host = next((at for at in hosts if _is_level(boxes[at], box)), None)
            room = [Box.of(word).grown(NARROW_GAP * word["height"]) for word in rows[late]]
            if host is not None and not any(Box.of(word).meets(each) for word in rows[host] for each in room):
                rows[host], rows[late] = sorted(rows[host] + rows[late], key=lambda word: word["x0"]), []
                hosts = table
    return [row for row in rows if row]


def _gapped_runs(rows: list[list[Word]], boxes: list[Box]) -> list[list[int]]:
    """Rows with wide gaps, drawn one under another."""
    runs: list[list[int]] = []
    for at, row in enumerate(rows):
        if any(b["x0"] - a["x1"] > WIDE_GAP * a["height"] for a, b in pairwise(row)):
            follows = runs and runs[-1][-1] == at - 1 and 0 < boxes[at].top - boxes[at - 1].top < 4 * boxes[at].height
            runs += [] if follows else [[]]
            runs[-1].append(at)
    return [run for run in runs if len(run) > 1]


def _is_level(one: Box, other: Box) -> bool:
    return abs(one.centre[1] - other.centre[1]) < 0.4 * min(one.height, other.height)


def _is_wrapped(at: int, boxes: list[Box], table: list[int]) -> bool:
    """Whether the line is part of a taller cell, whose other lines have no row to go to."""
    reach = boxes[at].grown(boxes[at].height / 2)
    touching = (boxes[near] for near in (at - 1, at + 1) if table[-1] < near < len(boxes) and boxes[near].meets(reach))
    return any(not any(_is_level(boxes[row], box) for row in table) for box in touching)


def _line(words: list[Word]) -> Line:
    # A hidden word that lies under others would close the gaps between them.
    unseen = [word for word in words if not word["text"].strip(HIDDEN)]
    seen = [Box.of(word) for word in words if word["text"].strip(HIDDEN)] if unseen else []
    if under := [word for word in unseen if any(map(Box.of(word).grown(-1).meets, seen))]:
        *words, last = (word for word in words if word not in under)
        words.append(last | {"text": last["text"] + HIDDEN})
    glyphs = [glyph for word in words for glyph in word["chars"]]
    size = Counter(round(glyph["size"] * 2) / 2 for glyph in glyphs).most_common(1)[0][0]
    first = _opening(words, size)
    cells, pieces = [first], [Piece(first, words[0]["x0"], words[0]["x1"])]
    for before, word in pairwise(words):
        gap, text = word["x0"] - pieces[-1].right, _spelling(word["text"])
        follows_marker = len(cells) == 1 and MARKER.fullmatch(cells[0])
        is_unspaced = UNSPACED.match(cells[-1][-1:]) and UNSPACED.match(text) and not MARKER.fullmatch(cells[-1])
        stands_apart = word["chars"][0].get("stands_apart") or before["chars"][0].get("stands_apart")
        joined = text if is_unspaced or (gap < 0.1 * size and not stands_apart) else f" {text}"
        if gap > WIDE_GAP * size and not follows_marker:
            cells.append(text)
        else:
            cells[-1] += joined
        if gap > NARROW_GAP * size and not (len(pieces) == 1 and pieces[0].text == "-" != words[0]["text"]):
            pieces.append(Piece(text, word["x0"], word["x1"]))
        else:
            pieces[-1] = Piece(pieces[-1].text + joined, pieces[-1].left, max(word["x1"], pieces[-1].right))
    is_bold = all(BOLD.search(glyph["fontname"]) for glyph in glyphs)
    pieces = [piece._replace(text=_spaced(piece.text)) for piece in pieces]
    return Line(tuple(map(_spaced, cells)), Box.around(map(Box.of, words)), size, is_bold, tuple(pieces))


def _opening(words: list[Word], size: float) -> str:
    """A sign before words is a bullet, unless it is a tick or a figure's own. A sign by itself is a value."""
    text, glyph = _spelling(words[0]["text"]), words[0]["chars"][0]
    leads = len(text) > 1 or (len(words) > 1 and words[1]["x0"] - words[0]["x1"] < 3 * size)
    if text == UNKNOWN and leads:
        return "-" if glyph.get("is_in_font") else text
    is_ornament = glyph.get("is_sign") and text[0] not in TICKS and unicodedata.category(text[0]) in {"So", "Co"}
    if leads and (BULLET.match(text) or is_ornament) and not any(word["text"] in "○●" for word in words[1:]):
        return f"- {text[1:]}".strip()
    return text


def _spaced(text: str) -> str:
    """A fraction comes with a space before it, which it needs only after a digit."""
    return re.sub(r"(?<=[\s(（\u2e80-\u9fff]) (?=\d+/)", "", text).strip()


def _spelling(text: str) -> str:
    text = re.sub(r"\(cid:\d+\)", "\ufffd", text).translate(RADICALS)
    return LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
