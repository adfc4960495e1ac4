"""Word's automatic numbers. The file holds only the rules, so the numbers are counted here as Word counts them."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from agent.knowledge.readers import marks

Element = Any  # lxml has no type information.

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ROMAN = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "M CM D CD C XC L XL X IX V IV I"
SEQUENCES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖拾",
}


def setting(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """The value at a path such as "pPr/numPr/numId". A switch that is present without a value is "1"."""
    found = None if element is None else element.find(_qualified(path))
    return None if found is None else found.get(W + attribute, "1" if attribute == "val" else None)


@cache
def _qualified(path: str) -> str:
    return "/".join(W + step for step in path.split("/"))


@dataclass(frozen=True)
class Label:
    text: str
    depth: int


class Numbering:
    def __init__(self, definitions: Element | None) -> None:
        children = [] if definitions is None else list(definitions)
        self._abstracts = {each.get(W + "abstractNumId"): each for each in children if each.tag == W + "abstractNum"}
        self._lists = {each.get(W + "numId"): each for each in children if each.tag == W + "num"}
        # Lists that share a definition share their counters, unless one of them restarts.
        self._counters: dict[Element, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str | None, depth: int | None, style_id: str | None) -> Label | None:
        if list_id is None or (abstract := self._abstract(list_id)) is None:
            return None
        overrides = {int(each.get(W + "ilvl", 0)): each for each in self._lists[list_id].findall(W + "lvlOverride")}
        sources = [*abstract.findall(W + "lvl"), *self._lists[list_id].findall(f"{W}lvlOverride/{W}lvl")]
        levels = {int(level.get(W + "ilvl", 0)): level for level in sources}
        if depth is None:
            depth = next((at for at, level in levels.items() if style_id and setting(level, "pStyle") == style_id), 0)
        if depth not in levels:
            return None
        counters = self._counters.setdefault(abstract, {})
        starts = {at: int(setting(overrides.get(at), "startOverride") or _start(each)) for at, each in levels.items()}
        if (list_id, depth) not in self._begun and setting(overrides.get(depth), "startOverride"):
            counters.pop(depth, None)
        self._begun.add((list_id, depth))
        _count(counters, depth, levels, starts)
        return Label(_label(levels, depth, counters), depth)

    def _abstract(self, list_id: str) -> Element | None:
        abstract = self._abstracts.get(setting(self._lists.get(list_id), "abstractNumId"))
        if link := setting(abstract, "numStyleLink"):
            return next((each for each in self._abstracts.values() if setting(each, "styleLink") == link), abstract)
        return abstract


def _start(level: Element) -> str:
    return setting(level, "start") or "0"


def _count(counters: dict[int, int], depth: int, levels: dict[int, Element], starts: dict[int, int]) -> None:
    counters[depth] = counters[depth] + 1 if depth in counters else starts[depth]
    for other, level in levels.items():
        if other < depth:
            counters.setdefault(other, starts[other])
        # Articles often run on through the chapters, which a restart level of 0 says.
        elif other > depth and depth < int(setting(level, "lvlRestart") or other):
            counters.pop(other, None)


def _label(levels: dict[int, Element], depth: int, counters: dict[int, int]) -> str:
    if setting(levels[depth], "numFmt") == "bullet":
        font = setting(levels[depth], "rPr/rFonts", "ascii") or ""
        return marks.bullet(marks.signs(setting(levels[depth], "lvlText") or "", font))
    all_decimal = setting(levels[depth], "isLgl") in {"1", "true", "on"}

    def number(placeholder: re.Match[str]) -> str:
        level = int(placeholder[1]) - 1
        style = "decimal" if all_decimal else setting(levels.get(level), "numFmt") or "decimal"
        return format_number(counters.get(level, 1), style)

    return re.sub(r"%([1-9])", number, setting(levels[depth], "lvlText") or "").strip()


def format_number(number: int, style: str) -> str:
    if style == "none":
        return ""
    if not 0 < number < 10_000:
        return str(number)
    if number <= len(SEQUENCES.get(style, "")):
        return SEQUENCES[style][number - 1]
    if "Counting" in style or style in {"chineseLegalSimplified", "ideographDigital"}:
        import cn2an

        mode = {"chineseLegalSimplified": "up", "ideographDigital": "direct"}.get(style, "low")
        return str(cn2an.an2cn(number, mode))
    if style.endswith(("Letter", "Roman")):
        text = _roman(number) if style.endswith("Roman") else chr(65 + (number - 1) % 26) * ((number + 25) // 26)
        return text.lower() if style.startswith("lower") else text
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in zip(ROMAN[0], ROMAN[1].split(), strict=True):
        count, number = divmod(number, value)
        text += letters * count
    return text
