"""Whether every figure in an answer stands in its sources. 十天, "ten days" and "10 days" are one figure."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from agent.knowledge.figures import UNITS
from agent.knowledge.numerals import HAN, IMPLIED, WORDS, han_value, value_of
from hrassistant.directory.language import folded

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
    rf"|(?<![a-z])(?P<words>{WORDS}"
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
_ITEM_NUMBER = re.compile(r"(?m)^[ >*#]*(\d{1,3})[.)、](?!\d)")
_PLAN_NAME = re.compile(r"\b(40[13]) ?\(?[kb]\b\)?")
# "A year" is an amount in "you get a year", and not in "15 days a year".
_BEFORE_AN_AMOUNT = re.compile(r"\b(?:gets?|ha(?:ve|s)|takes?|is|for|to|within|after|least|lasts?) $")
# An employee's own figure may be taken up as their circumstance, weighed against the policy's, or denied.
_AS_GIVEN = re.compile(
    r"(?:\b(?:your|their|after|with|since|if|because|given|costs?|costing|for an?"
    r"|you(?:'ve| have)? (?:been|worked|served|said|mentioned|joined|started|left|paid|spent|took|taken|used)"
    r"|you(?:'re| are| were))\b(?: (?!(?:is|are|gets?|will|be)\b)[\w'-]+){0,3} ?\(?"
    r"|(?:\A|[.!?\n])\s*(?:at|for|on|in)(?: [\w'-]+){0,2} ?"
    r"|(?:[你您]的|[你您](?:说|提到|在|是|于)|如果|若|既然|按|满|工作|入职|工龄|已|花了|请了|休了)"
    r"(?:(?![是有为可享])[\u3400-\u9fff]){0,5} ?)\Z"
)
_WEIGHED = re.compile(
    r"[^,.;:!?。]{0,30}?(?:\b(?:exceeds?|over|above|under|below|within|beyond|(?:more|less|longer|shorter) than)\b"
    r"|[超高低少多]于|超[过出]|不[足满到够]|未[满超达]|[以之]内|范围内|属于)"
)
_DENIED = re.compile(
    r"(?:\bnot\b|n['’]t\b|\bcannot\b|\brather than\b|不是|并非|而非|没有|不能|不可以)([^,.;:!?。]{0,30})\Z"
)
# "Not more than 30 days" denies nothing: it states a limit.
_LIMIT = re.compile(r"\b(?:than|exceed\w*|over|beyond|after|before|until)\b|[超少多低高晚早][于过]")
_CODE = re.compile(r"(?<![a-z\d])[a-z]{1,12}[-_]?\d[a-z\d-]{0,20}")


@dataclass(frozen=True)
class Figure:
    value: Decimal
    # Empty when the text names none, as in a table cell.
    unit: str = ""
    # Where the text states it.
    span: tuple[int, int] = field(default=(0, 0), compare=False)


def unsupported_figures(answer: str, sources: Iterable[str], given: Sequence[str] = ()) -> list[Figure]:
    """`given` is what the employee wrote or showed. Its figures may be repeated, but never as what the policy says."""
    text = _LAYOUT.sub(_blank, _plain(answer))
    codes = {code for words in given for code in _CODE.findall(_plain(words)) if not _FIGURE.fullmatch(code)}
    text = _CODE.sub(lambda code: _blank(code) if code[0] in codes else code[0], text)
    stated = [figure for source in sources for figure in _stated_or_implied(_plain(source))]
    is_stated = _among(stated)
    is_theirs = _among(figure for words in given for figure in _stated_or_implied(_plain(words)))
    claims = list(_figures(text, generous=False))
    # Where the policy has its own figure in a unit, an answer with nothing but the employee's has replaced it.
    rival_units = set() if any(map(is_stated, claims)) else {figure.unit for figure in stated} - {"", POSITION}

    def is_repeated(claim: Figure) -> bool:
        start, end = claim.span
        before, after = text[max(start - 60, 0) : start].replace("*", ""), text[end : end + 60]
        if (denial := _DENIED.search(before)) and not _LIMIT.search(denial[1]):
            return True
        has_rival = bool(claim.unit) and any(_agree(claim.unit, unit) for unit in rival_units)
        return bool(_AS_GIVEN.search(before) or _WEIGHED.match(after)) and not has_rival

    return [claim for claim in claims if not (is_stated(claim) or (is_theirs(claim) and is_repeated(claim)))]


def _among(figures: Iterable[Figure]) -> Callable[[Figure], bool]:
    known: dict[Decimal, set[str]] = {}
    for figure in figures:
        known.setdefault(figure.value, set()).add(figure.unit)
    return lambda claim: any(_agree(claim.unit, unit) for unit in known.get(claim.value, ()))


def _blank(found: re.Match[str]) -> str:
    """Of the same length, so that every figure keeps its place."""
    return " " * len(found[0])


def _agree(claimed: str, stated: str) -> bool:
    if claimed in ("", POSITION, stated) or not stated:
        return True
    return "day" in (claimed, stated) and bool({claimed, stated} & _KINDS_OF_DAY)


def _plain(text: str) -> str:
    return _PLAN_NAME.sub(r"\1 ", folded(text).lower())


def _stated_or_implied(text: str) -> Iterator[Figure]:
    yield from _figures(text, generous=True)
    # Taking the layout out can join or part numbers, so a source is also read as an answer would be.
    yield from _figures(_LAYOUT.sub(_blank, text), generous=False)
    yield from (Figure(Decimal(IMPLIED[word]), POSITION) for word in re.findall("[a-z]+", text) if word in IMPLIED)


def _figures(text: str, *, generous: bool) -> Iterator[Figure]:
    """`generous` also reads what a source only implies: "each year" is one year, and 18:00 is also 6 o'clock."""
    for date in _DATE.finditer(text):
        month = [Decimal(_MONTHS.index(date[0][:3]) + 1)] if date[0][:3] in _MONTHS else []
        yield from _positions(date, [*map(han_value, re.findall(rf"[\d{HAN}]+", date[0])), *month])
    text = _DATE.sub(_blank, text)
    for clock in _CLOCK.finditer(text):
        hour, minute = han_value(clock[1]), Decimal(30) if clock[3] else Decimal(clock[2] or 0) or None
        yield from _positions(clock, [hour, minute, *([hour - 12, hour + 12] if generous and hour else [])])
    text = _CLOCK.sub(_blank, text)
    if generous:
        yield from (Figure(Decimal(number), POSITION) for number in _ITEM_NUMBER.findall(text))
        text = _ITEM_NUMBER.sub(_blank, text)
    for found in _FIGURE.finditer(text):
        value, unit = _value(found), _unit(found)
        if value is not None and (found["digits"] or _is_meant_as_number(found, value, unit, generous)):
            yield Figure(value, unit, found.span())


def _positions(found: re.Match[str], values: Iterable[Decimal | None]) -> list[Figure]:
    return [Figure(value, POSITION, found.span()) for value in values if value is not None]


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
        return value_of(found["digits"] + (found["scale"] or ""))
    number = found["han"] or found["words"]
    if number.startswith(("半", "half")):
        return Decimal("0.5")
    if number in ("a", "an", "each", "per", "every", "每"):
        return Decimal(1)
    return value_of(number)
