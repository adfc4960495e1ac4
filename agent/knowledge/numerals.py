"""Numbers written in digits, Chinese characters or English words."""

import re
from decimal import Decimal

import cn2an

HAN = "零〇一二两三四五六七八九十百千万"
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "千": 1000, "万": 10**4}


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * position for position, word in enumerate(words.split())}


_WORDS = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve", 0)
    | _numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
)
WORD = "|".join(sorted([*_WORDS, "dozen", "hundred", "thousand", "million"], key=len, reverse=True))
WORDS = rf"(?:{WORD})(?:(?:[ -]|(?<=hundred) and )(?:{WORD})){{0,8}}"
# Words that another language may write with a digit.
IMPLIED = (
    _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
    | _numbered("january february march april may june july august september october november december", 1)
    | _numbered("once twice", 1)
    | _numbered("one double triple", 1)
)


def value_of(number: str) -> Decimal | None:
    """Reads 1,200, 1.5万, 十五 and "twenty-five" alike. English is in lower case."""
    if digits := re.fullmatch(r"(\d[\d,]*(?:\.\d+)?) ?(\D*)", number):
        return Decimal(digits[1].replace(",", "")) * SCALES.get(digits[2], 1)
    return english_value(number) if number.isascii() else han_value(number)


def han_value(number: str) -> Decimal | None:
    try:
        return Decimal(number if number.isdecimal() else str(cn2an.cn2an(number, "smart")))
    except (ValueError, LookupError, ArithmeticError):
        return None


def english_value(number: str) -> Decimal:
    total = group = 0
    for word in re.findall(WORD, number):
        if word in _WORDS:
            group += _WORDS[word]
        elif SCALES[word] < 1000:
            group = (group or 1) * SCALES[word]
        else:
            total, group = total + (group or 1) * SCALES[word], 0
    return Decimal(total + group)
