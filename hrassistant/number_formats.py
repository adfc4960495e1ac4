"""A spreadsheet's value as its number format shows it. Dates are always written year first."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import pairwise

# Stands for a cell that Excel draws as a checkbox.
CHECKBOX_FORMAT = '"☑";"☑";"☐"'
LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
CONDITION = re.compile(r"\[([<>=]{1,2}) *(-?\d+(?:\.\d+)?)\]")
COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}
WEEKDAYS = "一二三四五六日"


def cell_text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return _number_text(value, number_format) if number_format == CHECKBOX_FORMAT else str(value).upper()
        case int() | float():
            return _number_text(value, number_format)
        case date():
            return _date_text(value, number_format)
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
        case _:
            return _words_text(tidy(str(value).replace("_x000D_", "")), number_format)


def tidy(text: str) -> str:
    return re.sub("[\0\u200b\u200e\u200f\u2060\ufeff]", "", text).replace("\xa0", " ").strip()


def _masked(pattern: str) -> str:
    """Only the codes, each in its place."""
    return LITERAL.sub(lambda literal: "\0" * len(literal[0]), pattern)


def _literal(pattern: str) -> str:
    return LITERAL.sub(lambda literal: "".join(literal.groups("")), pattern)


def _sections(number_format: str) -> list[str]:
    if ";" not in number_format:
        return [number_format]
    cuts = [-1, *(found.start() for found in re.finditer(";", _masked(number_format))), len(number_format)]
    return [number_format[start + 1 : end] for start, end in pairwise(cuts)]


def _words_text(text: str, number_format: str) -> str:
    sections = _sections(number_format)
    if not text or (len(sections) < 4 and "@" not in sections[-1]):
        return text
    pattern, at = sections[-1], _masked(sections[-1]).find("@")
    if at < 0:
        return text if "general" in pattern.lower() else _literal(pattern).strip()
    return f"{_literal(pattern[:at])}{text}{_literal(pattern[at + 1 :])}".strip()


def _date_text(day: date, number_format: str) -> str:
    letters = LITERAL.sub("", _sections(number_format)[0]).lower().replace("am/pm", "").replace("general", "")
    clock = cell_text(day.time(), "") if isinstance(day, datetime) else ""
    has_year, has_day = "y" in letters, bool(re.search("(?<!d)dd?(?!d)", letters))
    weekday = f"星期{WEEKDAYS[day.weekday()]}" if "aaa" in letters else f"{day:%A}" if "ddd" in letters else ""
    if has_day:  # 1月1日 in a list of holidays means every year, not the year in which it was typed.
        shown = f"{day:%Y-%m-%d}" if has_year else f"{day:%m-%d}"
    elif has_year:
        shown = f"{day:%Y-%m}" if "m" in letters else f"{day:%Y}"
    elif "m" in letters and "h" not in letters and "s" not in letters:
        shown = f"{day.month}月" if "月" in number_format else f"{day:%B}"
    else:
        shown = "" if weekday or "h" in letters else f"{day:%Y-%m-%d}"
    has_clock = ("h" in letters or not letters) and (clock != "00:00" or not shown)
    return " ".join(filter(None, [shown, weekday, clock if has_clock else ""]))


def _number_text(value: float, number_format: str) -> str:
    number = Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value)  # Excel keeps 15 digits.
    section, is_for_negatives = _section_for(number, _sections(number_format or "General"))
    masked = _masked(section)
    found = re.search(r"(?i)general|@|\.?[#0?](?:.*[#0?])?(?:/\d+|(?<=/)\d+)?\d*\.?,*", masked)
    if not found:
        return _literal(section).strip()
    prefix, suffix = _literal(section[: found.start()]), _literal(section[found.end() :])
    size = abs(number) * 100 ** masked.count("%")
    if re.search("(?i)general|@|e[+-]", found[0]):  # An exponent only hides digits, as of a telephone number.
        text = f"{abs(number):f}"
    elif "/" in found[0]:
        text = _fraction(size, found[0])
    else:
        text = _digits(size, section[found.start() : found.end()])
    # A colour alone may mark a loss, and colours are not kept.
    is_signed = is_for_negatives and bool(re.search(r"[^\s$¥￥€£%]", prefix) or re.search("[-)]", suffix))
    sign = "-" if number < 0 and not is_signed and re.search("[1-9]", text) else ""
    return f"{sign}{prefix.lstrip()}{text}{suffix}".strip()


def _section_for(number: Decimal, sections: list[str]) -> tuple[str, bool]:
    """The part of the format that shows this number, and whether it is the part for negative ones."""
    if len(sections) > 1 and "@" in _masked(sections[-1]):
        sections = sections[:-1]
    if CONDITION.search(sections[0]):
        for section in sections:
            test = CONDITION.search(section)
            if not test or getattr(operator, COMPARISONS.get(test[1], "eq"))(number, Decimal(test[2])):
                return section, bool(test and test[1].startswith("<") and Decimal(test[2]) <= 0)
        return "General", False
    if number < 0 and len(sections) > 1:
        return sections[1], True
    return sections[2 if number == 0 and len(sections) > 2 else 0], False


def _fraction(number: Decimal, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    if fixed := re.fullmatch(r"[1-9]\d*", below):
        denominator = int(fixed[0])
        numerator = int((number * denominator).to_integral_value(ROUND_HALF_UP))
    else:
        numerator, denominator = Fraction(number).limit_denominator(10 ** max(len(below), 1) - 1).as_integer_ratio()
    whole, rest = divmod(numerator, denominator)
    if not rest:
        return str(whole)
    is_mixed = whole and re.search("[#0?][^#0?,]+[#0?]", above)
    return f"{whole} {rest}/{denominator}" if is_mixed else f"{numerator}/{denominator}"


def _digits(number: Decimal, pattern: str) -> str:
    """`pattern` runs from the first digit to the last. It may hold other text, as 000-0000 does."""
    scaled = pattern.rstrip(",")
    point = _masked(scaled).find(".")
    left, right = (scaled, "") if point < 0 else (scaled[:point], scaled[point + 1 :])
    whole_codes, place_codes = (re.sub("[^#0?]", "", _masked(part)) for part in (left, right))
    thousands = len(pattern) - len(scaled) + len(left) - len(left := left.rstrip(","))
    step = Decimal(1).scaleb(-len(place_codes))
    rounded = number.scaleb(-3 * thousands).quantize(step, ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = format(rounded, ",f" if "," in _masked(left) else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(place_codes.count("0"), "0")
    whole = whole.zfill(len(whole_codes.lstrip("#?")))
    if "," not in _masked(left):
        places = [found.start() for found in re.finditer("[#0?]", _masked(left))]
        for count in range(1, min(len(places), len(whole))):
            between = _literal(left[places[-count - 1] + 1 : places[-count]])
            whole = _inserted(whole, between, count)
    return whole + (f".{fraction}" if fraction else "")


def _inserted(text: str, between: str, digits_after: int) -> str:
    at = [found.start() for found in re.finditer(r"\d", text)][-digits_after]
    return text[:at] + between + text[at:]
