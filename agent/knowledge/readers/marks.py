"""Formatting that changes what words mean: striking, hiding, raising, and fonts whose letters are signs.

A reader passes each run through `signs`, `raised`, `lowered`, `struck` or `hidden`, joins the runs of a paragraph or a
cell, and passes the whole through `current`.
"""

import re

from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.prose import one_line
from hrassistant.runtime.marking import gettext_noop

TICKED, UNTICKED = "☑", "☐"
# Unicode keeps these code points for a program's own use, so they are in no document.
_STRUCK, _HIDDEN, _APART = "\ufdd0", "\ufdd1", "\ufdd2"
PRIVATE = re.compile("[\ue000-\uf8ff]")
_GAP = re.compile(f"(?<![ \t])[ \t]*+[{_STRUCK}{_HIDDEN}][ \t{_STRUCK}{_HIDDEN}]*")
_SEAM = re.compile(rf"(?<=\d)[{_STRUCK}{_HIDDEN}{_APART}]++(?=\d)")
_EMPHASIS = re.compile(r"(\*\*|(?<!\S)[*_])([^*_\n]+)\1")
# A warning never repeats what was left out: it is shown to more people than the file is.
_LEFT_OUT = {
    _STRUCK: gettext_noop("Struck-through text was left out near “%(near)s”."),
    _HIDDEN: gettext_noop("Hidden text was left out near “%(near)s”."),
}
_NEAR = 20
_RAISED = dict(
    zip("0123456789+-−=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", strict=True)
)
_LOWERED = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
_SIGN_FONT = re.compile(r"(?i)(?:[a-z]{6}\+)?(?:(symbol)(?:mt)?|(webdings)|(wingdings)[ -]?([23])?)(?:[-,]\w+)?")
# The exact ticks, crosses, boxes and arrows of these fonts are missing from the fonts of most phones.
_COMMON = str.maketrans("🗹🗷🗵⮽🗶🗴🗙🗸🞎🞏🞐⬜◼⚫🡨🡪🡸🡺", "☑☒☒☒✗✗✗✓☐☐☐☐■●←→←→")
_PICTURED = {
    "✓": "✓|✔|√|✅|tick|check|check ?mark|correct|对勾|对号|复选标记|勾",
    "✗": "✗|✘|×|❌|cross|cross ?mark|xmark|times|叉号|叉",
    TICKED: "☑|checked|checkbox on|checkbox checked|check square|square check",
    UNTICKED: "☐|unchecked|checkbox off|checkbox unchecked",
}
_PICTURE_NAME = re.compile(
    r"(?:(?:fa|bi|icon|glyphicon|emoticon|green|red|white|heavy) )*(.*?)"
    r"(?: (?:icon|circle|fill|lg|green|red|outline|with solid fill|纯色填充|\d+))*"
)


def struck(text: str) -> str:
    """Stands for the text until `current` takes it out."""
    if not text.strip():
        return text
    return _STRUCK if text == text.strip() else _STRUCK + _APART


def hidden(text: str) -> str:
    return _HIDDEN if text.strip() else ""


def apart(text: str) -> str:
    """A fraction, say, which `current` keeps from joining the digits on either side."""
    return f"{_APART}{text}{_APART}"


def has_words(text: str) -> bool:
    """Whether anything will be left of it."""
    return bool(_GAP.sub("", text.replace(_APART, "")).strip())


def current(document: DocumentBuilder, text: str) -> str:
    """The text without what was struck or hidden, of which the curator is warned."""
    text = _SEAM.sub(lambda seam: seam[0] + " " * (_APART in seam[0]), text).replace(_APART, "")
    if _STRUCK not in text and _HIDDEN not in text:
        return text
    kept = _closed(text)
    for mark, message in _LEFT_OUT.items():
        if mark in text:
            near = _around(kept, len(_closed(text.partition(mark)[0]))) or document.last_words(2 * _NEAR)
            document.warn(WarningCode.LEFT_OUT, message % {"near": near or "…"}, near)
    return kept


def doubt(document: DocumentBuilder, message: str, text: str) -> None:
    """Warn with a message that has a place for `near`, which is the start of the text."""
    near = _around(text, 0) or document.last_words(2 * _NEAR)
    document.warn(WarningCode.DOUBTFUL, message % {"near": near or "…"}, near)


def legible(document: DocumentBuilder, text: str) -> str:
    """`current`, with a warning of any sign that only its own font can show."""
    text = current(document, text)
    if sign := PRIVATE.search(text):
        message = gettext_noop("A sign near “%(near)s” is in a font that could not be read. Type it again.")
        doubt(document, message, text[max(0, sign.start() - _NEAR) :])
    return text


def _around(text: str, place: int) -> str:
    """Some whole words and numbers on either side of a place."""
    start = max(0, place - _NEAR)
    end = start + 2 * _NEAR
    head = re.search(r"[!-~]*$", text[max(0, start - _NEAR) : start])
    tail = re.match(r"[!-~]*", text[end : end + _NEAR])
    return one_line((head[0] if head else "") + text[start:end] + (tail[0] if tail else ""))


def _closed(text: str) -> str:
    def space(gap: re.Match[str]) -> str:
        before, after = text[gap.start() - 1 : gap.start()], text[gap.end() : gap.end() + 1]
        return "" if before in "\n(" or after in "\n.,;:)" or not re.search("[ \t]", gap[0]) else " "

    def outside(emphasis: re.Match[str]) -> str:
        """Markdown's marks must still touch the words that they enclose."""
        inside = emphasis[2]
        if not _GAP.search(inside):
            return emphasis[0]
        words = inside.strip(f" {_STRUCK}{_HIDDEN}")
        return inside.replace(words, f"{emphasis[1]}{words}{emphasis[1]}", 1) if words else inside

    return _GAP.sub(space, _EMPHASIS.sub(outside, text))


def raised(text: str) -> str:
    """A footnote mark or a power, written so that it cannot be read as more digits of the number beside it."""
    return _shifted(text, _RAISED)


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED)


def _shifted(text: str, forms: dict[str, str]) -> str:
    core = text.strip()
    if len(re.findall("[a-z]", core)) < 2 and all(each in forms or each in ", " for each in core):
        return text.translate(str.maketrans(forms))
    if core[0].isdecimal() or core[-1].isdecimal():
        return text.replace(core, f"[{core}]")
    return text  # The "st" of 1st, an asterisk, or a mark that has brackets of its own.


def signs(text: str, font: str = "") -> str:
    """What text shows in Symbol, Wingdings or Webdings. `font` may be a PDF's name, such as ABCDEF+Wingdings-Regular.

    Text in any other font is unchanged.
    """
    if not (found := _SIGN_FONT.fullmatch(font.strip())):
        return text
    text = text.replace("\xa0", " ")  # Symbol has the euro in its place.
    from mammoth.docx.dingbats import dingbats  # Slow to load, and most files have no use for it.

    name = " ".join(filter(None, found.groups())).title()
    # Office moves these fonts' 256 places to U+F000, and sometimes leaves them where they were.
    codes = (ord(each) - 0xF000 if "\uf000" <= each <= "\uf0ff" else ord(each) for each in text)
    return "".join(chr(dingbats.get((name, code), code)) for code in codes).translate(_COMMON)


def pictured(name: str) -> str:
    """The tick, cross or box that a small picture stands for, going by its description, file name or class."""
    words = " ".join(re.sub(r"\.\w{3,4}$|[-_:()\ufe0f]", " ", name[:80].lower()).split())
    core = found[1] if (found := _PICTURE_NAME.fullmatch(words)) else ""
    return next((sign for sign, names in _PICTURED.items() if re.fullmatch(names, core)), "")


def bullet(sign: str) -> str:
    """A list's marker. A tick, a cross or a box says something that other bullets do not."""
    return f"- {sign}" if sign and sign in "✓✔√✗✘×☑☒☐□" else "-"


def checkbox(ticked: bool) -> str:
    return TICKED if ticked else UNTICKED
