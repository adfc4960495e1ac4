"""One spelling for the rules to read, whatever keyboard the message came from."""

import re
import unicodedata

from hrassistant.directory.language import simplified

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff*_~`]")
_SPACE_BESIDE_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])")
_SHORT_FORMS = {
    "i'm": "i am", "im": "i am", "i've": "i have", "ive": "i have", "i'd": "i would", "i'll": "i will",
    "can't": "cannot", "cant": "cannot", "won't": "will not", "wont": "will not", "wanna": "want to",
    "gonna": "going to", "u": "you", "ur": "your", "pls": "please", "plz": "please", "mgr": "manager",
    "co-worker": "coworker", "co-workers": "coworkers", "what's": "what is", "whats": "what is",
    "who's": "who is", "it's": "it is", "he's": "he is", "she's": "she is", "there's": "there is",
    "where's": "where is", "how's": "how is", "they're": "they are", "bc": "because", "cuz": "because",
}  # fmt: skip
_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)?")
_NEGATED = re.compile(r"\b(do|does|did|is|was|were|are|has|have|had|would|could|should)n'?t\b")


def tidy(text: str) -> str:
    """Plain width, straight apostrophes and single spaces. Case is kept, because it marks names."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("\u2019", "'")
    return simplified(" ".join(text.split()))


def normalise(text: str) -> str:
    text = _NEGATED.sub(r"\1 not", tidy(text).lower())
    text = _WORD.sub(lambda word: _SHORT_FORMS.get(word[0], word[0]), text)
    return _SPACE_BESIDE_CHINESE.sub("", text)


def any_of(*patterns: str) -> re.Pattern[str]:
    """ASCII word boundaries let an English word match when it touches Chinese text."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.ASCII)
