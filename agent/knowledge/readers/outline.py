"""Titles that their author typed as ordinary paragraphs. Missed, they leave a rule cited to the part before it."""

import re
from dataclasses import replace

from agent.knowledge.readers.blocks import Block, Heading, Text
from agent.knowledge.readers.prose import chapter_level, could_be_heading, without_markup

NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})+(?=\s+[^\sa-z\d]|[\u3400-\u9fff])|[一二三四五六七八九十]{1,3}、")
APPENDIX = re.compile(r"附[件录表]\s*[\d一二三四五六七八九十A-Z]*(?:[\s:：、].*)?|(?i:appendix|annex) [A-Z\d]{1,3}\b.*")
COUNTING = [f"{tens}{unit}、" for tens in ("", "十", "二十", "三十") for unit in ("", *"一二三四五六七八九")]


def with_plain_titles(blocks: list[Block]) -> list[Block]:
    """A plain title takes the level of the headings that are numbered as it is."""
    blocks = [part for block in blocks for part in _title_apart(block)]
    lines = [_line(block) for block in blocks]
    styled: dict[str, int] = {}
    for block, line in zip(blocks, lines, strict=True):
        if isinstance(block, Heading):
            styled.setdefault(_series(line), block.level)
    plain = {
        at: rank for at, line in enumerate(lines) if isinstance(blocks[at], Text) and (rank := chapter_level(line))
    }
    levels = {at: block.level for at, block in enumerate(blocks) if isinstance(block, Heading)}
    for rank in sorted(set(plain.values())):
        places = [at for at in plain if plain[at] == rank]
        above = [level for at, level in levels.items() if (chapter_level(lines[at]) or rank) < rank]
        level = styled.get(f"rank {rank}") or max(rank, max(above, default=0) + 1)
        if f"rank {rank}" not in styled:
            _make_room(levels, [at for at in levels if (chapter_level(lines[at]) or rank) >= rank], places, level)
        levels.update(dict.fromkeys(places, level))
    top = min((level for at, level in levels.items() if chapter_level(lines[at])), default=0)
    last: dict[str, tuple[str, int]] = {}
    titles = {at for at, line in enumerate(lines) if could_be_heading(line) and _has_body(blocks, lines, at)}
    outer = 0
    for at, line in enumerate(lines):
        series = _series(line)
        if at not in levels and at in titles:
            if top and series == "appendix":
                levels[at] = top
            elif series in last and _follows(line, last[series][0]):
                levels[at] = last[series][1]
            elif series not in styled and _opens_a_series(lines, at, titles):
                levels[at] = outer + 1
        outer = levels.get(at, outer)
        if at in levels and NUMBERED.match(line):
            last[series] = line, levels[at]
    return [
        block if at not in levels else Heading(min(levels[at], 6), _words(block, lines[at]), block.page)
        for at, block in enumerate(blocks)
    ]


def _title_apart(block: Block) -> list[Block]:
    """A line break, not a new paragraph, may be all that parts a title from its text."""
    if isinstance(block, Text):
        first, _, rest = block.text.partition("\n")
        if rest.strip() and chapter_level(without_markup(first)) and not chapter_level(rest.partition("\n")[0]):
            return [replace(block, text=first), replace(block, text=rest.strip())]
    return [block]


def _line(block: Block) -> str:
    is_line = isinstance(block, Heading | Text) and len(block.text) < 200 and "\n" not in block.text
    return " ".join(without_markup(block.text).split()) if isinstance(block, Heading | Text) and is_line else ""


def _words(block: Block, line: str) -> str:
    return block.text if isinstance(block, Heading) else line


def _series(line: str) -> str:
    if rank := chapter_level(line):
        return f"rank {rank}"
    if number := NUMBERED.match(line):
        return f"{number[0].count('.')} dots"
    return "appendix" if APPENDIX.fullmatch(line) else ""


def _make_room(levels: dict[int, int], others: list[int], places: list[int], level: int) -> None:
    """Where the plain titles are the outermost division, the headings inside them go down to fit."""
    if any(0 < at < places[0] and levels[at] <= level for at in others) and level > 1:
        return
    inside = [levels[at] for at in others if places[0] < at < places[-1]]
    if (shift := level + 1 - min(inside, default=level + 1)) > 0:
        levels.update({at: levels[at] + shift for at in others if at > places[0]})


def _has_body(blocks: list[Block], lines: list[str], at: int) -> bool:
    """Not one of a list of such lines, nor the last thing in its section."""
    beside = (lines[other] for other in (at - 1, at + 1) if 0 <= other < len(lines) and isinstance(blocks[other], Text))
    is_listed = any(_series(line) == _series(lines[at]) for line in beside)
    return at + 1 < len(blocks) and not is_listed and not isinstance(blocks[at + 1], Heading)


def _opens_a_series(lines: list[str], at: int, titles: set[int]) -> bool:
    """With no styled heading to go by, the next line that is numbered so must be a title too, and count on from it."""
    if not NUMBERED.match(lines[at]):
        return False
    later = (other for other in range(at + 1, len(lines)) if _series(lines[other]) == _series(lines[at]))
    following = next(later, None)
    if following is None or following not in titles:
        return False
    (*ours, own), (*theirs, next_one) = (_steps(lines[each]) for each in (at, following))
    return (ours == theirs and next_one == own + 1) or (theirs > ours and next_one == 1)


def _steps(line: str) -> list[int]:
    number = found[0] if (found := NUMBERED.match(line)) else ""
    return [COUNTING.index(number)] if number in COUNTING else [*map(int, re.findall(r"\d+", number))] or [0]


def _follows(line: str, earlier: str) -> bool:
    ours, theirs = (found[0] if (found := NUMBERED.match(each)) else "" for each in (line, earlier))
    if ours in COUNTING and theirs in COUNTING:
        return COUNTING.index(ours) == COUNTING.index(theirs) + 1
    return "." in ours and [*map(int, ours.split("."))] > [*map(int, theirs.split("."))]
