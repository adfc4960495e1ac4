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
_STRUCK, _HIDDEN = "\ufdd0", "\ufdd1"
_GAP = re.compile(f"(?<![ \t])[ \t]*+[{_STRUCK}{_HIDDEN}][ \t{_STRUCK}{_HIDDEN}]*")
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


def struck(text: str) -> str:
    """Stands for the text until `current` takes it out."""
    return _STRUCK if text.strip() else text


def hidden(text: str) -> str:
    return _HIDDEN if text.strip() else ""


def current(document: DocumentBuilder, text: str) -> str:
    """The text without what was struck or hidden, of which the curator is warned."""
    if _STRUCK not in text and _HIDDEN not in text:
        return text
    kept = _closed(text)
    for mark, message in _LEFT_OUT.items():
        if mark in text:
            start = max(0, len(_closed(text.partition(mark)[0])) - _NEAR)
            near = one_line(kept[start : start + 2 * _NEAR]) or document.last_words(2 * _NEAR)
            document.warn(WarningCode.LEFT_OUT, message % {"near": near or "…"}, near)
    return kept


def _closed(text: str) -> str:
    def space(gap: re.Match[str]) -> str:
        before, after = text[gap.start() - 1 : gap.start()], text[gap.end() : gap.end() + 1]
        return "" if before in "\n(" or after in "\n.,;:)" or not re.search("[ \t]", gap[0]) else " "

    return _GAP.sub(space, text)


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
    from mammoth.docx.dingbats import dingbats  # Slow to load, and most files have no use for it.

    name = " ".join(filter(None, found.groups())).title()
    # Office moves these fonts' 256 places to U+F000, and sometimes leaves them where they were.
    codes = (ord(each) - 0xF000 if "\uf000" <= each <= "\uf0ff" else ord(each) for each in text)
    return "".join(chr(dingbats.get((name, code), code)) for code in codes).translate(_COMMON)


def checkbox(ticked: bool) -> str:
    return TICKED if ticked else UNTICKED
