"""The amounts that a text states, so that two texts on one subject can be seen to disagree."""

import re
from collections import defaultdict

from agent.knowledge.numerals import HAN, WORDS, value_of
from hrassistant.directory.language import folded

UNITS = {
    "day": r"个?(?:工作|自然|日历)?[日天]|(?:(?:work(?:ing)?|business|calendar) ?)?days?\b",
    "week": r"个?(?:周(?!岁|年)|星期)|(?:work ?)?weeks?\b",
    "month": r"个月|months?\b",
    "year": r"周?年|years?\b",
    "hour": r"个?小时|hours?\b",
    "percent": r"%|percent\b",
    "money": r"元|(?:yuan|rmb|dollars?|usd)\b",
}
NUMBER = rf"\d[\d,]*(?:\.\d+)?万?|[{HAN}]+|\b{WORDS}"
AMOUNT = re.compile(rf"(?<![第\d])({NUMBER})[ *)-]*(?:{'|'.join(f'(?P<{u}>{p})' for u, p in UNITS.items())})")
LEADING_UNIT = {"money": re.compile(rf"[$¥] ?({NUMBER})"), "percent": re.compile(rf"百分之({NUMBER})")}
DAY_OR_MONTH = r"(?:\d+|[一二三四五六七八九十]+)"
CALENDAR_DATE = re.compile(rf"[\d〇零一二三四五六七八九]{{4}}年|{DAY_OR_MONTH}月{DAY_OR_MONTH}日")


def figures(text: str) -> dict[str, set[float]]:
    """The values under each unit: 十天 and "10 working days" both give `{"day": {10}}`."""
    text = CALENDAR_DATE.sub(" ", folded(text).lower())
    stated = [(found.lastgroup or "", found[1]) for found in AMOUNT.finditer(text)]
    stated += [(unit, number) for unit, pattern in LEADING_UNIT.items() for number in pattern.findall(text)]
    values: dict[str, set[float]] = defaultdict(set)
    for unit, number in stated:
        if (value := value_of(number)) is not None:
            values[unit].add(float(value))
    return dict(values)


def figures_disagree(first: str, second: str) -> bool:
    """Each text gives, in one unit, a value that the other lacks. One that only adds detail does not disagree."""
    ours, theirs = figures(first), figures(second)
    return any(ours[unit] - theirs[unit] and theirs[unit] - ours[unit] for unit in ours.keys() & theirs.keys())
