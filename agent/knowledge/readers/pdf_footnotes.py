"""Left at the foot of its page, a note would be quoted with the last section there, and not with what it qualifies."""

import re
from dataclasses import replace

from agent.knowledge.readers.marks import raised
from agent.knowledge.readers.pdf_layout import Item
from agent.knowledge.readers.pdf_lines import Line
from agent.knowledge.readers.pdf_tables import RuledTable
from agent.knowledge.readers.prose import unwrap

RAISED = "⁰¹²³⁴-⁹"
NOTE = re.compile(rf"([{RAISED}]+|\d{{1,3}}(?![\d.,、)）]))\s*(\S.*)")


def with_notes_at_their_marks(items: list[Item], body_size: float) -> list[Item]:
    """In brackets, as a Word file's are. A note stays where it is unless just one line above bears its mark."""
    foot = len(items)
    while foot and isinstance(last := items[foot - 1], Line) and last.size < body_size:
        foot -= 1
    notes: list[list[Line]] = []
    for line in items[foot:]:
        assert isinstance(line, Line)
        if not notes or NOTE.match(" ".join(line.cells)) or line.box.top - notes[-1][-1].box.bottom > line.size:
            notes.append([])
        notes[-1].append(line)
    body = items[:foot]
    for lines in notes:
        if not _attach(lines, body):
            body += lines
    return body


def _attach(lines: list[Line], body: list[Item]) -> bool:
    first, *rest = (" ".join(line.cells) for line in lines)
    if not (note := NOTE.match(first)):
        return False
    # After a lone unit of length it is a power, as in 12 m².
    mark = re.compile(rf"(?<![{RAISED}])(?<![\d\s]m)(?<![\d\s][ck]m){_raised(note[1])}(?![{RAISED}/⁄])")
    places = [at for at, item in enumerate(body) for _ in mark.finditer(_words(item))]
    if len(places) != 1 or not isinstance(line := body[places[0]], Line):
        return False
    words = f" ({unwrap([note[2], *rest])})"
    body[places[0]] = replace(line, cells=tuple(words.join(mark.split(cell)) for cell in line.cells))
    return True


def _raised(number: str) -> str:
    return raised(number) if number.isascii() else number


def _words(item: Item) -> str:
    if isinstance(item, RuledTable):
        return " ".join(cell.text for row in item.grid for cell in row)
    return " ".join(item.cells) if isinstance(item, Line) else ""
