"""The kinds of leave that HR systems, forms and employees call by different names."""

import re
import unicodedata
from collections.abc import Sequence

from hrassistant.directory.language import Phrase, simplified

# Its own names, then the others that it goes by. Any other kind is known by its one name.
KINDS: dict[str, tuple[Phrase, str]] = {
    "annual": (Phrase("Annual leave", "年假"), "pto paid vacation holiday 年休假 带薪年假 带薪年休假"),
    "sick": (Phrase("Sick leave", "病假"), "sickness medical 带薪病假 paidsick"),
    "personal": (Phrase("Personal leave", "事假"), "unpaid 无薪假"),
    "lieu": (Phrase("Time off in lieu", "调休"), "toil comp compensatory 调休假 补休"),
    "marriage": (Phrase("Marriage leave", "婚假"), "wedding"),
    "bereavement": (Phrase("Bereavement leave", "丧假"), "compassionate funeral"),
}
_FILLER = re.compile(r"\b(?:leave|days?|time|off|balance|remaining|left)\b|余额|剩余|天数|[\W_]")


def same_leave(first: str, second: str) -> bool:
    return _kind(first) == _kind(second)


def leave_name(name: str, language: str) -> str:
    known = KINDS.get(_kind(name))
    return known[0](language) if known else name


def _core(name: str) -> str:
    plain = simplified(unicodedata.normalize("NFKC", name)).casefold().replace("_", " ")
    return _FILLER.sub("", plain) or plain


def _kind(name: str) -> str:
    core = _core(name)
    for kind, (own, others) in KINDS.items():
        if core in (kind, _core(own.en), own.zh, *others.split()):
            return kind
    return core


def leave_named_in(text: str, names: Sequence[str] = ()) -> str:
    """The kind that a message names first: as one of `names` if it is among them, or else its usual name, or ""."""
    plain = simplified(unicodedata.normalize("NFKC", text)).casefold()
    spellings = {word: kind for kind, (own, others) in KINDS.items() for word in (kind, own.zh, *others.split())}
    spellings |= {re.sub(r" (?:leave|days?)$", "", simplified(name).casefold()): name for name in names}
    found = [
        # "Paid" may open "paid sick leave", and "holiday" may be any day off.
        (word in ("paid", "holiday"), match.start(), -len(word), kind)
        for word, kind in spellings.items()
        if word and (match := re.search(rf"(?<![a-z]){re.escape(word)}s?(?![a-z])", plain))
    ]
    kind = min(found)[-1] if found else ""
    return next((name for name in names if kind and same_leave(name, kind)), kind)
