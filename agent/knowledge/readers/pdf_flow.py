"""Turns laid-out PDF pages into headings, paragraphs and tables, by comparing each line with the whole document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from agent.knowledge.readers.blocks import Heading, WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.grids import Cell, add_grid
from agent.knowledge.readers.marks import current
from agent.knowledge.readers.pdf_columns import unruled_tables
from agent.knowledge.readers.pdf_content import Box
from agent.knowledge.readers.pdf_footnotes import with_notes_at_their_marks
from agent.knowledge.readers.pdf_layout import Figure, Item, in_reading_order
from agent.knowledge.readers.pdf_lines import MARKER, STRUCK, TICKS, UNKNOWN, Line, plain
from agent.knowledge.readers.pdf_tables import RuledTable, continued
from agent.knowledge.readers.prose import ITEM_START, UNSPACED, chapter_level, could_be_heading, unwrap
from agent.knowledge.readers.text_reader import SENTENCE_END, add_paragraph
from hrassistant.runtime.marking import gettext_noop

Number = tuple[int, ...]

MARGIN = 0.1
NEAR = 40  # Characters that a warning quotes.
PAGE_NUMBER = re.compile(
    r"(?i)[ivx]{1,5}|[-–—\s]*(page\s*|第\s*)?\d{1,4}(\s*页)?([\s,，]*(/|of|共)\s*\d{1,4}(\s*页)?)?[-–—\s]*"
)
CONTENTS_LINE = re.compile(r"(?:[.·…]\s?){5}\s*\d{1,4}$")
OUTLINE_NUMBER = re.compile(r"(\d{1,2}(?:[.．]\d{1,2}){1,5})(?:[.．、]?\s*)(?=[^\W\da-z]|[“\"《（(【])")
# A footnote, or a line with a tick or a box before it.
OWN_LINE = re.compile(f"[⁰¹²³⁴-⁹{TICKS}]")
UNKNOWN_SIGN = gettext_noop("A sign near “%(near)s” could not be read. Compare it with the original.")
UNSURE_TABLE = gettext_noop("The cells of the table with “%(near)s” are not clearly marked out. Check its labels.")


@dataclass
class Page:
    number: int
    box: Box
    items: list[Item] = field(default_factory=list)
    is_scan: bool = False
    scanned_lines: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [item for item in self.items if isinstance(item, Line)]


def body_size(pages: Iterable[Page]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=10.0)


def drop_furniture(pages: list[Page]) -> None:
    """Remove running headers and footers, page numbers, logos, level watermarks and the table of contents."""
    size = body_size(pages)
    seen = Counter(
        mark for page in pages for mark in {mark for item in page.items for mark in _marks(item, page, size)}
    )
    seen.update(mark for page in pages for mark in {m for text in _edges(page) for m in _spellings(text, page.number)})
    often = max(2.0, min(0.4 * len(pages), 3))
    _drop_stamps([page for page in pages if page.is_scan])
    for page in pages:
        page.items = [
            item
            for item in page.items
            # The box at the head of every page may be the only place that gives the document's date.
            if (isinstance(item, RuledTable) and page is pages[0])
            or (
                not any(mark == "page number" or seen[mark] >= often for mark in _marks(item, page, size))
                and not (isinstance(item, Line) and CONTENTS_LINE.search(item.text))
            )
        ]
        for text in _edges(page):
            if PAGE_NUMBER.fullmatch(text) or any(seen[mark] >= often for mark in _spellings(text, page.number)):
                page.scanned_lines.remove(text)


def arrange(pages: list[Page]) -> None:
    """Put each page's items in reading order, with whole tables. Furniture must be gone."""
    for page in pages:
        page.items = in_reading_order(page.items)
    for index, lines, table in list(unruled_tables([page.items for page in pages])):
        taken = set(map(id, lines))
        # A line that lies in the table and is in none of its cells has lost its labels.
        if any(id(line) not in taken and table.box.has(*line.box.centre) for line in pages[index].lines):
            table = replace(table, is_doubtful=True)
        items = (table if item is lines[0] else item for item in pages[index].items)
        pages[index].items = [item for item in items if id(item) not in taken]
    size = body_size(pages)
    for page in pages:
        page.items = with_notes_at_their_marks(page.items, size)
    for before, page in pairwise(pages):
        # Footnotes may stand between the two parts.
        earlier = (
            item for item in reversed(before.items) if not (isinstance(item, Line) and OWN_LINE.match(item.text))
        )
        last, first = next(earlier, None), next(iter(page.items), None)
        if isinstance(last, RuledTable) and isinstance(first, RuledTable):
            page.items[0] = continued(last, first) or first


def _drop_stamps(scans: list[Page]) -> None:
    """The text layer of a scan is a watermark when it repeats, or when it sits in the margin."""
    seen = Counter(text for page in scans for text in {line.text for line in page.lines})
    for page in scans:
        stamps = [line for line in page.lines if seen[line.text] > 1 or _in_margin(line, page)]
        page.items = [item for item in page.items if item not in stamps]


def _in_margin(item: Item, page: Page) -> bool:
    margin = MARGIN * (page.box.bottom - page.box.top)
    return item.box.bottom < page.box.top + margin or item.box.top > page.box.bottom - margin


def _edges(page: Page) -> list[str]:
    return [page.scanned_lines[0], page.scanned_lines[-1]] if len(page.scanned_lines) > 2 else []


def _marks(item: Item, page: Page, size: float) -> Iterator[object]:
    in_margin = _in_margin(item, page)
    if isinstance(item, Figure) and (in_margin or item.box.top < page.box.top + MARGIN / 2 * page.box.bottom):
        yield item.identity
    elif isinstance(item, RuledTable) and item.box.bottom < 2 * MARGIN * page.box.bottom:
        yield from _spellings(" ".join(cell.text for row in item.grid for cell in dict.fromkeys(row)), page.number)
    elif isinstance(item, Line) and in_margin and item.size <= size * 1.15:
        yield from ((spelling, round(item.box.top / 8)) for spelling in _spellings(item.text, page.number))
        if PAGE_NUMBER.fullmatch(item.text):
            yield "page number"
    elif isinstance(item, Line) and item.size > size * 2.5:
        yield item


def _spellings(text: str, page_number: int) -> Iterator[str]:
    """The text, and the text with each number taken as a page number, so that only such a number may vary."""
    yield text
    for number in re.finditer(r"\d{1,4}", text):
        yield f"{text[: number.start()]}<{int(number[0]) - page_number}>{text[number.end() :]}"


class Flow:
    """Takes the items in order. A paragraph that runs over a page's end stays whole, on the page where it began."""

    def __init__(self, pages: list[Page], document: DocumentBuilder) -> None:
        self._document = document
        self._size = body_size(pages)
        lines = [line for page in pages for line in page.lines]
        self._large = sorted({line.size for line in lines if self._is_large(line)}, reverse=True)
        self._bold_is_rare = sum(line.is_bold for line in lines) < len(lines) / 2
        steps = Counter(round(b.box.top - a.box.top) for a, b in pairwise(lines) if a.size == b.size == self._size)
        usual = [step for step, count in steps.items() if step >= 0.9 * self._size and count >= 0.1 * steps.total()]
        self._leading = min(usual, default=1.3 * self._size) / self._size
        self._vocabulary = {word for line in lines for word in re.findall("[a-z]+", line.text.lower())}
        self._pending: list[tuple[Line, Page]] = []
        self._numbers = {_number(line.text) for line in lines}
        self._last_clause: Number = ()
        self._path: list[Heading] = []  # The headings above the first `_headings_seen` blocks' end.
        self._headings_seen = 0
        self._loose_tables: set[int] = set()  # The pages with rows that no table was made of.

    def add_line(self, line: Line, page: Page) -> None:
        if self._pending and _are_rows(self._pending[-1][0], line) and page.number not in self._loose_tables:
            self._loose_tables.add(page.number)
            self._document.page, near = page.number, line.text[:NEAR]
            self._document.warn(WarningCode.DOUBTFUL, UNSURE_TABLE % {"near": near}, near)
        if self._pending and not self._continues(line, page):
            self._write(following=line)
        self._pending.append((line, page))

    def add_table(self, table: RuledTable, page: Page) -> None:
        self.flush()
        self._document.page = page.number
        cells: dict[Cell, Cell] = {}
        for row in table.grid:
            self._current(" ".join(cell.text for cell in dict.fromkeys(row)))
            cells |= {cell: replace(cell, text=plain(cell.text) or "[?]" * (UNKNOWN in cell.text)) for cell in row}
        grid = [[cells[cell] for cell in row] for row in table.grid]
        if table.is_doubtful:
            near = " ".join(cell.text for cell in dict.fromkeys(grid[-1]))[:NEAR]
            self._document.warn(WarningCode.DOUBTFUL, UNSURE_TABLE % {"near": near}, near)
        add_grid(self._document, grid)

    def flush(self) -> None:
        self._write(following=None)

    def _write(self, following: Line | None) -> None:
        if not self._pending:
            return
        lines = [line for line, _ in self._pending]
        self._document.page = self._pending[0][1].number
        self._pending = []
        marked = [" | ".join(line.cells) if all(map(plain, line.cells)) else " ".join(line.cells) for line in lines]
        whole = unwrap(self._unhyphenated(marked))
        if not (text := self._current(STRUCK if _is_a_struck_clause(whole) else whole)):
            return
        first, number = lines[0], self._outline_number(text)
        if self._is_large(first) and len(text) <= 160 and not text.endswith((".", "。")):
            self._heading(min(self._large.index(first.size) + 1, 4), text, number)
        elif first.is_bold and self._bold_is_rare and could_be_heading(text) and not chapter_level(text):
            self._heading(min(max(len(self._large), 1) + 1, 5), text, number)
        elif number and len(lines) == 1 and self._heads_something(text, number, following):
            self._heading(None, text, number)
        elif number:  # In Markdown, a line that is put in a list belongs to the item before it.
            self._document.text(text)
        else:
            add_paragraph(self._document, text)

    def _current(self, text: str) -> str:
        before, unknown, after = text.partition(UNKNOWN)
        # Before the first word, it is an ornament.
        if (unknown and before.strip()) or "\ufffd" in text:
            near = plain(before[-NEAR // 2 :] + after[: NEAR // 2] if unknown else text[:NEAR])
            self._document.warn(WarningCode.DOUBTFUL, UNKNOWN_SIGN % {"near": near}, near)
        return current(self._document, re.sub(f"(?: (?={UNKNOWN} ))?{UNKNOWN}", "", text)).strip()

    def _outline_number(self, text: str) -> Number:
        """(4, 3, 4) for a line that opens with 4.3.4. A figure such as 1.5 has no neighbours in the outline."""
        *parent, last = (number := _number(text)) or (0,)
        kin = {(*parent, last - 1), (*parent, last + 1), (*number, 1)}
        return number if len(number) > 2 or (number and kin & self._numbers) else ()

    def _heads_something(self, text: str, number: Number, following: Line | None) -> bool:
        """A short numbered line is a heading, unless it is one of several with nothing under them."""
        after = self._outline_number(following.text) if following else ()
        is_listed = (*number[:-1], number[-1] - 1) == self._last_clause
        is_empty = bool(following and (0 < len(after) <= len(number) or self._is_large(following)))
        is_title = could_be_heading(text.rstrip(":：")) and not re.search("[，,] ?.{12}| [|] ", text)
        self._last_clause = number if is_title and (is_empty or (is_listed and not _opens_a_list(following))) else ()
        return is_title and not self._last_clause

    def _heading(self, level: int | None, text: str, number: Number) -> None:
        """Where type does not tell a numbered heading's level, or tells it wrongly, its number does."""
        path: list[Heading] = []
        for block in self._document.blocks[self._headings_seen :]:
            if isinstance(block, Heading):
                self._path = [*(above for above in self._path if above.level < block.level), block]
        self._headings_seen = len(self._document.blocks)
        for above in self._path if number else ():
            opening = re.match(r"\d+(\.\d+)*", above.text)
            own = tuple(map(int, opening[0].split("."))) if opening else ()
            if own and (len(own) >= len(number) or number[: len(own)] != own):
                break
            path.append(above)
        parents = [above for above in path if level is None or above.text[0].isdigit()]
        self._document.heading(max(level or 2, parents[-1].level + 1 if parents else 1), text)

    def _unhyphenated(self, texts: list[str]) -> list[str]:
        """A hyphen at a line's end is the typesetter's if the document has the same word without it."""

        def mend(found: re.Match[str]) -> str:
            whole = found[1] + found[2]
            return whole if whole.lower() in self._vocabulary else found[0]

        return re.sub(r"\b([A-Za-z]+)-\n([a-z]+)", mend, "\n".join(texts)).split("\n")

    def _is_large(self, line: Line) -> bool:
        return line.size > self._size * 1.12

    def _continues(self, line: Line, page: Page) -> bool:
        last, last_page = self._pending[-1]
        step = line.box.top - last.box.top
        moved_on = page is not last_page or step < 0  # To the next page or column.
        if len(line.cells) > 1 or len(last.cells) > 1:
            return False
        if not (line.text and last.text):  # All of it is struck.
            return not moved_on and step <= (self._leading + 0.3) * last.size and not ITEM_START.match(line.text)
        if self._outline_number(line.text) or OWN_LINE.match(line.text):
            return False
        if self._outline_number(last.text) and last.box.right < last_page.box.right / 2:
            return False
        if abs(line.size - last.size) > 0.6 or ITEM_START.match(line.text) or chapter_level(last.text):
            return False
        if self._is_large(last):
            return not moved_on and step < 1.7 * last.size
        if last.is_bold and not line.is_bold and len(self._pending) == 1:
            return False
        if not moved_on and step > (self._leading + 0.3) * last.size:
            return False
        ended = bool(SENTENCE_END.search(last.text))
        if ended and (moved_on or line.box.left > last.box.left + last.size):
            return False
        return _had_no_room(last, last_page, line) or (not ended and line.text[0].islower())


def _is_a_struck_clause(text: str) -> bool:
    """A word processor leaves the number of such a clause unstruck."""
    return bool(STRUCK in text and ITEM_START.match(text) and MARKER.fullmatch(plain(text)))


def _are_rows(above: Line, line: Line) -> bool:
    """Read as text, such lines lose their empty cells, and so the label of each figure."""
    is_next = 0 < line.box.top - above.box.top < 4 * line.size
    widths = sorted(len(each.cells) if each.pieces else 0 for each in (above, line))
    return is_next and widths[0] > 1 and widths[1] > 2


def _had_no_room(last: Line, page: Page, following: Line) -> bool:
    """Whether the next word would not have fitted on the line, which is why a line wraps."""
    column = [line.box.right for line in page.lines if abs(line.box.left - last.box.left) < 4 * last.size]
    right = max(*column, page.box.left + 0.4 * (page.box.right - page.box.left))
    word = 2 if UNSPACED.match(following.text) else 0.6 * (len(following.text.split()[0]) + 2)
    return last.box.right + word * last.size >= right


def _number(text: str) -> Number:
    found = OUTLINE_NUMBER.match(text)
    return tuple(map(int, re.split("[.．]", found[1]))) if found else ()


def _opens_a_list(line: Line | None) -> bool:
    return bool(line and not _number(line.text) and ITEM_START.match(line.text))
