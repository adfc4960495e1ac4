"""Whether every figure in an answer stands in its sources. 十天, "ten days" and "10 days" are one figure."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from agent.knowledge.figures import UNITS
from agent.support.grounding.numerals import HAN, IMPLIED, SCALES, WORD, english_value, han_value

# The unit of a number that only says which one: an article, a step, part of a date. It supports no amount.
POSITION = "position"

_UNITS = {
    "working_day": r"个?工作[日天]|(?:work(?:ing)?|business) ?days?\b",
    "calendar_day": r"个?(?:自然|日历)[日天]|calendar days?\b",
    "yuan": r"元|(?:yuan|rmb|cny)\b",
    "dollar": r"美[元金]|(?:dollars?|usd)\b",
    "minute": r"分钟|min(?:ute)?s?\b",
    **{unit: pattern for unit, pattern in UNITS.items() if unit != "money"},
}
_LEADING_UNITS = {"百分之": "percent", "$": "dollar", "usd": "dollar", "¥": "yuan", "rmb": "yuan", "cny": "yuan"}
_LEADING_UNITS |= {"€": "euro", "£": "pound"}
_KINDS_OF_DAY = {"working_day", "calendar_day"}
_FIGURE = re.compile(
    r"(?P<before>第|百分之|[$¥€£] ?|(?:rmb|cny|usd) ?|(?:article|section|clause|chapter|page) )?(?:"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?) ?(?P<scale>[千万]|(?:k|thousand|million)\b)?"
    rf"|(?P<han>[{HAN}]{{1,16}}(?:点[{HAN}]{{1,4}})?|[半每])"
    rf"|(?<![a-z])(?P<words>(?:{WORD})(?:(?:[ -]|(?<=hundred) and )(?:{WORD})){{0,8}}"
    r"|half(?:[ -]an?)?|an?|each|per|every)"
    r"(?![a-z]))(?:[ *)+-]{0,6}(?:(?:paid|unpaid|full|extra|additional|more|consecutive) )?"
    rf"(?:{'|'.join(f'(?P<{unit}>{pattern})' for unit, pattern in _UNITS.items())}"
    r"|(?P<counted>[个次份张人名位岁倍条款级成折]|周岁)))?"
)
_NUMBER = rf"[\d{HAN}]{{1,3}}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTHS = _MONTH[3:-1].split("|")
_DATE = re.compile(
    rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|(?:(?<!\d)(?:19|20)\d\d|[一二][〇零九][〇零一二三四五六七八九]{{2}}) ?年"
    rf"|(?<![\d{HAN}]){_NUMBER} ?月(?: ?{_NUMBER} ?[日号])?|(?<=月){_NUMBER} ?[日号]|(?<!\d)\d{{1,2}}(?:st|nd|rd|th)\b"
    rf"|\b{_MONTH}[a-z]{{0,6}}\.? \d{{1,2}}(?:st|nd|rd|th)?\b(?! ?(?:days?|weeks?|hours?|%))"
)
_CLOCK = re.compile(rf"(?<![\d{HAN}.])(\d{{1,2}}|[{HAN}]{{1,3}})(?::(\d\d)| ?[ap]\.?m\b|点(?![{HAN}])(半)?)")
# Numbers that lay a text out, and those that are only a turn of phrase.
_LAYOUT = re.compile(
    rf"^[ >*#]*\d{{1,3}}[.)、](?!\d)|\(\d\)(?! ?[a-z]* ?(?:day|week|month|year|hour))|\bstep \d{{1,2}}|第{_NUMBER}步"
    rf"|步骤 ?{_NUMBER}|第一时间|(?<=[上下前后同每这那另任哪])[一半](?![{HAN}])"
    r"|[一两二三四五](?:点|个?方面|种|步|个步骤)"
    r"|\b(?:two|three|four|five) (?:things|points|ways|steps|options|cases)\b",
    re.MULTILINE,
)
_PLAN_NAME = re.compile(r"\b(40[13]) ?\(?[kb]\b\)?")
# "A year" is an amount in "you get a year", and not in "15 days a year".
_BEFORE_AN_AMOUNT = re.compile(r"\b(?:gets?|ha(?:ve|s)|takes?|is|for|to|within|after|least|lasts?) $")


@dataclass(frozen=True)
class Figure:
    value: Decimal
    # Empty when the text names none, as in a table cell.
    unit: str = ""


def unsupported_figures(answer: str, sources: Iterable[str]) -> list[Figure]:
    known: dict[Decimal, set[str]] = {}
    for figure in (figure for source in sources for figure in _stated_or_implied(_plain(source))):
        known.setdefault(figure.value, set()).add(figure.unit)
    claims = _figures(_LAYOUT.sub(" ", _plain(answer)), generous=False)
    return [claim for claim in claims if not any(_agree(claim.unit, unit) for unit in known.get(claim.value, ()))]


def _agree(claimed: str, stated: str) -> bool:
    if claimed in ("", POSITION, stated) or not stated:
        return True
    return "day" in (claimed, stated) and bool({claimed, stated} & _KINDS_OF_DAY)


def _plain(text: str) -> str:
    return _PLAN_NAME.sub(r"\1 ", unicodedata.normalize("NFKC", text).lower())


def _stated_or_implied(text: str) -> Iterator[Figure]:
    yield from _figures(text, generous=True)
    # Taking the layout out can join or part numbers, so a source is also read as an answer would be.
    yield from _figures(_LAYOUT.sub(" ", text), generous=False)
    yield from (Figure(Decimal(IMPLIED[word]), POSITION) for word in re.findall("[a-z]+", text) if word in IMPLIED)


def _figures(text: str, *, generous: bool) -> Iterator[Figure]:
    """`generous` also reads what a source only implies: "each year" is one year, and 18:00 is also 6 o'clock."""
    positions: list[Decimal | None] = []
    for date in _DATE.findall(text):
        positions += map(han_value, re.findall(rf"[\d{HAN}]+", date))
        positions += [Decimal(_MONTHS.index(date[:3]) + 1)] if date[:3] in _MONTHS else []
    text = _DATE.sub(" ", text)
    for hours, minutes, half in _CLOCK.findall(text):
        hour = han_value(hours)
        positions += [hour, Decimal(30) if half else Decimal(minutes or 0) or None]
        positions += [hour - 12, hour + 12] if generous and hour else []
    text = _CLOCK.sub(" ", text)
    if generous:
        mark = r"(?m)^[ >*#]*(\d{1,3})[.)、](?!\d)"
        positions += map(Decimal, re.findall(mark, text))
        text = re.sub(mark, " ", text)
    yield from (Figure(value, POSITION) for value in positions if value is not None)
    for found in _FIGURE.finditer(text):
        value, unit = _value(found), _unit(found)
        if value is not None and (found["digits"] or _is_meant_as_number(found, value, unit, generous)):
            yield Figure(value, unit)


def _is_meant_as_number(found: re.Match[str], value: Decimal, unit: str, generous: bool) -> bool:
    """Not the 一 of 一般 or the 十 of 十分, nor the "one" of "no one"."""
    if found["words"] in ("a", "an") and not generous:
        return bool(unit and _BEFORE_AN_AMOUNT.search(found.string[max(found.start() - 12, 0) : found.start()]))
    if (found["words"] or found["han"]) in ("a", "an", "each", "per", "every", "每"):
        return generous and bool(unit)
    if unit:
        return True
    if found["words"]:
        return value > 1
    return value > 1 and bool(found["counted"] or (generous and len(found["han"]) > 1))


def _unit(found: re.Match[str]) -> str:
    if before := (found["before"] or "").strip():
        return _LEADING_UNITS.get(before, POSITION)
    return next((unit for unit in _UNITS if found[unit]), "")


def _value(found: re.Match[str]) -> Decimal | None:
    if found["digits"]:
        return Decimal(found["digits"].replace(",", "")) * SCALES.get(found["scale"], 1)
    number = found["han"] or found["words"]
    if number.startswith(("半", "half")):
        return Decimal("0.5")
    if number in ("a", "an", "each", "per", "every", "每"):
        return Decimal(1)
    return han_value(number) if found["han"] else english_value(number)
