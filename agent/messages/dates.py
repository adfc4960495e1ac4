"""The days, weeks, months and years that a message names, in English and Chinese.

The grammar is our own because dateparser misreads 下周五 and every range, and Recognizers-Text is an alpha.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import Literal

import cn2an

from hrassistant.directory.language import Language, Phrase

Lean = Literal["nearest", "future", "past"]


class Unit(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    span: tuple[int, int]
    # What it was told in: "3-5 March" in days, "March" in months.
    unit: Unit = Unit.DAY


@dataclass(frozen=True)
class Holiday:
    name: Phrase
    first: date
    last: date
    # The weekend days that are worked to make up for it.
    worked: tuple[date, ...] = ()


def periods_in(text: str, today: date, lean: Lean = "nearest") -> list[Period]:
    """In the order written. `lean` settles what is left open: which 3 March, which Thursday.

    Weeks begin on Monday, and "next Friday" is next week's, as 下周五 is. What is no date (30 February), or could be
    either of two (3/4 in English), is left out.
    """
    text = text.translate(_NARROW)
    mentions = _mentions(text, today)
    periods = []
    while mentions:
        start = mentions.pop(0)
        with suppress(ValueError, OverflowError):
            if mentions and _is_range(text, start, mentions[0]):
                periods.append(_range(start, mentions.pop(0), today, lean))
            elif not start.needs_partner:
                periods.append(_period(start, today, lean))
    return periods


@dataclass(frozen=True)
class _Mention:
    """As much of a date as was said."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    monday: date | None = None
    # A bare number, or a word such as "may", is a date only at one end of a range.
    needs_partner: bool = False
    span: tuple[int, int] = (0, 0)


# One character for one, so that spans hold in the original.
_NARROW = str.maketrans("０１２３４５６７８９／．－～　週號個禮後兩", "0123456789/.-~ 周号个礼后两")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_COUNTS = ["a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_STEPS = {"last": -1, "previous": -1, "this": 0, "current": 0, "next": 1, "这": 0, "本": 0, "今": 0, "明": 1}
_STEPS |= {"昨": -1, "去": -1, "前": -2, "大前": -3, "后": 2, "大后": 3, "上": -1, "上上": -2, "下": 1, "下下": 2}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
# Four digits further from today than this are an amount.
_YEARS_AROUND = 15

_PARTS = {
    "<": r"(?<![a-z0-9])",
    ">": r"(?![a-z0-9])",
    "MONTH": r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)",
    "WEEKDAY": r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri)",
    "DAY": r"(?P<day>\d{1,2})(?:st|nd|rd|th)?",
    "YEAR": r"(?P<year>(?:19|20)\d\d)",
    # "The last month of probation" is not last month.
    "STEP": r"(?<!the )(?<!my )(?<!your )(?P<step>last|previous|this|current|next)",
    "COUNT": rf"(?P<count>\d{{1,2}}|{'|'.join(_COUNTS)})",
    "NIAN": r"(?:(?P<year>(?:19|20)\d\d|[二一][〇零九][〇零一二三四五六七八九]{2}|\d\d(?=年\d))\s*年"
    r"|(?P<step>[今明去前后])年)",
    "YUE": r"(?<![\d第])(?P<month>\d{1,2}|十[一二]?|[一二三四五六七八九元])\s*月份?",
    "RI": r"(?P<day>\d{1,2}|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])",
    "ZHOU": r"(?:周|星期|礼拜)",
    # What makes the number before it a quantity.
    "NOUNIT": r"(?![\d%]|[.:,]\d|\s*(?:[天个元块万倍点年次人岁折]|小时|工作日"
    r"|(?:working |business )?(?:days?|weeks?|months?|years?|hours?"
    r"|yuan|rmb|usd|dollars?|euros?|pounds?|[ap]m)\b))",
}


def _number(word: str) -> int:
    word = word.lower()
    if word in _COUNTS:
        return _COUNTS.index(word) or 1
    if word[:3] in _MONTHS:
        return _MONTHS.index(word[:3]) + 1
    return int(word if word.isdecimal() else cn2an.cn2an(word.replace("元", "一").replace("〇", "零"), "smart"))


def _on(day: date) -> _Mention:
    return _Mention(day.year, day.month, day.day)


def _moved(today: date, unit: str, steps: int) -> _Mention:
    match _UNITS.get(unit, unit):
        case "day":
            return _on(today + timedelta(days=steps))
        case "week":
            return _Mention(monday=today + timedelta(days=7 * steps - today.weekday()))
        case "month":
            year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
            return _Mention(year, month + 1)
    return _Mention(today.year + steps)


_Said = dict[str, str]


def _dated(said: _Said, today: date) -> _Mention:
    year, month, day = (_number(said[part]) if part in said else None for part in ("year", "month", "day"))
    if "step" in said:
        year = today.year + _STEPS[said["step"]]
    return _Mention(year + 2000 if year is not None and year < 100 else year, month, day)


def _partner(said: _Said, today: date) -> _Mention:
    return replace(_weekday(said, today) if "weekday" in said else _dated(said, today), needs_partner=True)


def _year(said: _Said, today: date) -> _Mention:
    return replace(_dated(said, today), needs_partner=abs(int(said["year"]) - today.year) > _YEARS_AROUND)


def _slashed(said: _Said, today: date) -> _Mention:
    month, day = int(said["month"]), int(said["day"])
    if month != day and max(month, day) <= 12 and "han" not in said:
        raise ValueError("either may be the month")
    return replace(_dated(said, today), month=day, day=month) if month > 12 else _dated(said, today)


def _stepped_month(said: _Said, today: date) -> _Mention:
    month, step = _number(said["month"]), _STEPS[said["step"]]
    return _Mention(today.year + (step if (month - today.month) * step <= 0 else 0), month)


def _weekday(said: _Said, today: date) -> _Mention:
    name = said["weekday"]
    weekday = _WEEKDAYS.index(name[:3]) if name[:3] in _WEEKDAYS else 6 if name in "日天" else _number(name) - 1
    return _Mention(
        weekday=weekday, monday=_moved(today, "week", _STEPS[said["step"]]).monday if "step" in said else None
    )


def _english_weekday(said: _Said, today: date) -> _Mention:
    mention = _weekday(said, today)
    if said["step"] == "last":
        return _on(_period(replace(mention, monday=None), today - timedelta(days=1), "past").first)
    # Said on a Saturday, "this Monday" is the one to come.
    return replace(mention, monday=None) if said["step"] == "this" else mention


def _relative(said: _Said, today: date) -> _Mention:
    mention = _moved(today, said.get("unit", "day"), _STEPS[said.get("step", "this")])
    if "end" in said:
        last = _period(mention, today, "nearest").last
        return _on(last - timedelta(days=2) if mention.monday else last)
    return replace(mention, day=_number(said["day"])) if "day" in said else mention


def _counted(said: _Said, today: date) -> _Mention:
    steps, unit = _number(said["count"]), _UNITS.get(said["unit"], said["unit"])
    if "ago" in said:
        return _moved(today, unit, -steps)
    return _on(today + timedelta(weeks=steps)) if unit == "week" else _moved(today, unit, steps)


def _days_on(steps: int) -> Callable[[_Said, date], _Mention]:
    return lambda said, today: _moved(today, "day", steps)


_GRAMMAR: list[tuple[str, Callable[[_Said, date], _Mention]]] = [
    (r"{<}{YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)[日号]?", _dated),
    (r"{<}(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]{YEAR}{>}", _slashed),
    (r"(?<![a-z\d/])(?!24/7)(?P<month>\d\d?)/(?P<day>\d\d?)(?!/){NOUNIT}[日号]?", _slashed),
    (r"{<}(?P<month>\d\d?)\.(?P<day>\d\d?)[日号]", _dated),
    (r"{<}(?:the )?{DAY}(?: of | ?){MONTH}{>}(?:\.?,? {YEAR}{>}| {STEP} year)?", _dated),
    (r"{<}{MONTH}\.? ?(?:the )?{DAY}{>}{NOUNIT}(?:,? {YEAR}{>}| {STEP} year)?", _dated),
    (r"{<}{MONTH}\.?,? (?:of )?(?:{YEAR}|{STEP} year){>}", _dated),
    (r"{<}{STEP} {MONTH}{>}(?<!this may)", _stepped_month),
    (
        r"(?:(?<=\bin )|(?<=\bsince )|(?<=\buntil )|(?<=\bby )|(?<=\bof )|(?<=\bfrom )|{<}(?!ma[ry]|jan\b)){MONTH}{>}",
        _dated,
    ),
    (r"{<}{MONTH}{>}", _partner),
    (r"{<}the (?P<day>\d\d?)(?:st|nd|rd|th){>}(?! (?:day|week|month|year|of|floor|time|anniversary|child))", _dated),
    (r"(?<=[-–—]){DAY},? {YEAR}{>}", _dated),
    (r"{<}(?:the )?{DAY}{>}{NOUNIT}", _partner),
    (r"{<}(?<![$¥￥£€#.,/])(?:fy ?)?{YEAR}{>}{NOUNIT}", _year),
    (r"{<}{WEEKDAY},? (?:of )?{STEP} week{>}", _weekday),
    (r"{<}{STEP} week,? (?:on )?{WEEKDAY}{>}", _weekday),
    (r"{<}{STEP} {WEEKDAY}{>}", _english_weekday),
    (r"{<}(?:(?:this )?coming )?{WEEKDAY}{>}", _weekday),
    (r"{<}{STEP} (?P<unit>week|month|year){>}", _relative),
    (r"{<}(?P<end>end) of (?:the |{STEP} )?(?P<unit>week|month|year){>}", _relative),
    (r"{<}(?:today|tonight|this (?:morning|afternoon|evening)){>}", _days_on(0)),
    (r"{<}(?:tomm?orr?ow|tmrw?){>}", _days_on(1)),
    (r"{<}yesterday{>}", _days_on(-1)),
    (r"{<}(?:the )?day after (?:tomm?orr?ow|tmrw?){>}", _days_on(2)),
    (r"{<}(?:the )?day before yesterday{>}", _days_on(-2)),
    (r"{<}{COUNT} (?P<unit>day|week|month|year)s? (?P<ago>ago){>}", _counted),
    (r"{<}in (?!a ){COUNT} (?P<unit>day|week)s?{>}", _counted),
    (r"(?:{NIAN}的?\s*)?{YUE}(?:\s*{RI}(?:\s*[日号]|(?![十一二三四五六七八九]){NOUNIT}))?", _dated),
    (r"(?<![\d目以之提]){NIAN}(?![假终])度?", _dated),
    (r"(?P<step>[今明去])(?P<unit>年)", _relative),
    (r"(?<![\d第]){RI}\s*号(?![楼线门文])", _dated),
    (r"(?<![\d第]){RI}\s*日?{NOUNIT}", _partner),
    (
        r"(?:(?P<step>上上|下下|[上下这本])个?|(?<![每一两\d])){ZHOU}的?{ZHOU}?(?P<weekday>[一二三四五六日天1-7])(?![次个]|(?<=[一1])[天下般共])",
        _weekday,
    ),
    (r"(?<![一以马])(?P<step>上上|下下|[上下这本])一?个?(?P<unit>周|星期|礼拜)", _relative),
    (r"(?<![一以马])(?P<step>上上|下下|[上下这本])个?(?P<unit>月)(?:{RI}[日号]|(?P<end>[底末]))?", _relative),
    (r"(?:(?P<step>[今明去])年?)?(?P<unit>[月年])(?P<end>[底末])", _relative),
    (r"(?<![之以提目])(?P<step>大前|大后|[今明昨前后])(?:天|(?<=[今明昨])(?:[日早晚]|儿(?![子女童科])))", _relative),
    (
        r"(?<![\d满职])(?P<count>\d\d?|[一两二三四五六七八九十])个?(?P<unit>天|周|星期|月|年)(?:(?P<ago>前)|(?<=[天周期])后)",
        _counted,
    ),
]
_RULES = [(re.compile(pattern.format_map(_PARTS), re.IGNORECASE), read) for pattern, read in _GRAMMAR]
_HAN = re.compile(r"[一-鿿]")
_HALF = r"(?:morning|afternoon|[上下]午)?"
_UNTIL = re.compile(
    rf"\s*{_HALF}\s*(?:[-–—~]+|to|till?|until|through|thru|(?:开始|起)?[请休]?[到至])\s*", re.IGNORECASE
)
_BESIDE = re.compile(r"[\s,，(（]*")


def _candidates(text: str, today: date) -> Iterator[_Mention]:
    language = {"han": "yes"} if _HAN.search(text) else {}
    for pattern, read in _RULES:
        for found in pattern.finditer(text):
            said = {part: words.lower() for part, words in found.groupdict().items() if words}
            with suppress(ValueError):
                yield replace(read(said | language, today), span=found.span())


def _mentions(text: str, today: date) -> list[_Mention]:
    """The longest reading wins. A weekday beside a date ("Friday 8 January") only repeats it."""
    kept: list[_Mention] = []
    taken: set[int] = set()
    for mention in sorted(_candidates(text, today), key=lambda m: (m.needs_partner, m.span[0] - m.span[1])):
        if taken.isdisjoint(range(*mention.span)):
            kept.append(mention)
            taken.update(range(*mention.span))
    mentions: list[_Mention] = []
    for mention in sorted(kept, key=lambda m: m.span):
        if mentions and _BESIDE.fullmatch(text, mentions[-1].span[1], mention.span[0]):
            pair = sorted((mentions[-1], mention), key=lambda m: m.weekday is not None)
            if pair[0].day and not pair[0].needs_partner and pair[1].weekday is not None:
                mention = replace(pair[0], span=(mentions.pop().span[0], mention.span[1]))
        mentions.append(mention)
    return mentions


def _is_range(text: str, start: _Mention, end: _Mention) -> bool:
    between = text[start.span[1] : end.span[0]]
    if start.needs_partner and end.needs_partner:
        return False
    if (start.needs_partner and start.day and not end.day) or (
        end.needs_partner and end.day and not start.day and (start.weekday is None or not _HAN.match(text, end.span[0]))
    ):
        return False
    if between.strip().lower() in ("and", "&"):
        is_next_day = start.day is not None and end.day == start.day + 1
        return is_next_day or text[: start.span[0]].lower().endswith("between ")
    return bool(_UNTIL.fullmatch(between))


def _range(start: _Mention, end: _Mention, today: date, lean: Lean) -> Period:
    """The end that says less is read from the other."""
    if start.weekday is not None and end.needs_partner and end.day:
        end = _Mention(weekday=end.day - 1, span=end.span)  # 下周一到三
    if end.year and end.day and not end.month:
        start, end = replace(start, year=end.year), replace(end, year=None)  # March 3-5, 2025
    if _detail(end) > _detail(start) and (start.weekday is None) == (end.weekday is None):
        closing = _period(end, today, lean)
        opening = _period(start, closing.last, "past")
    else:
        opening = _period(start, today, lean)
        closing = _period(end, opening.first, "future")
    if closing.last < opening.first:
        raise ValueError("it ends before it begins")
    return Period(opening.first, closing.last, (start.span[0], end.span[1]), opening.unit)


def _detail(mention: _Mention) -> tuple[bool, bool]:
    return bool(mention.year or mention.monday), bool(mention.month)


def _period(mention: _Mention, today: date, lean: Lean) -> Period:
    span = mention.span
    if mention.weekday is not None:
        if mention.weekday > 6:
            raise ValueError("no such weekday")
        if mention.monday:
            day = mention.monday + timedelta(days=mention.weekday)
        elif lean == "past":
            day = today - timedelta(days=(today.weekday() - mention.weekday) % 7)
        else:
            day = today + timedelta(days=(mention.weekday - today.weekday()) % 7)
        return Period(day, day, span)
    if mention.monday:
        return Period(mention.monday, mention.monday + timedelta(days=6), span, Unit.WEEK)
    if mention.year and mention.month is None and mention.day is None:
        return Period(date(mention.year, 1, 1), date(mention.year, 12, 31), span, Unit.YEAR)
    readings = list(_readings(mention, today))
    leaning = [p for p in readings if {"future": p.last >= today, "past": p.first <= today}.get(lean, True)]
    return min(leaning or readings, key=lambda p: max(p.first - today, today - p.last))


def _readings(mention: _Mention, today: date) -> Iterator[Period]:
    for year in [mention.year] if mention.year else range(today.year - 1, today.year + 2):
        for month in range(1, 13) if mention.month is None else [mention.month]:
            with suppress(ValueError):
                if mention.day is None:
                    last = date(year, month, monthrange(year, month)[1])
                    yield Period(last.replace(day=1), last, mention.span, Unit.MONTH)
                else:
                    yield Period(date(year, month, mention.day), date(year, month, mention.day), mention.span)


def in_words(day: date, language: str, today: date | None = None, *, weekday: bool = False) -> str:
    """Without the year if it is `today`'s."""
    has_year = today is None or day.year != today.year
    if language == Language.ZH:
        return (
            f"{day.year}年" * has_year
            + f"{day.month}月{day.day}日"
            + f"（周{'一二三四五六日'[day.weekday()]}）" * weekday
        )
    return f"{day:%A} " * weekday + f"{day.day} {day:%B}" + f" {day.year}" * has_year


def range_in_words(first: date, last: date, language: str, today: date | None = None) -> str:
    if first == last:
        return in_words(first, language, today, weekday=True)
    if language == Language.ZH:
        return f"{in_words(first, language, today, weekday=True)}至{in_words(last, language, first, weekday=True)}"
    return f"{in_words(first, language, last, weekday=True)} to {in_words(last, language, today, weekday=True)}"
