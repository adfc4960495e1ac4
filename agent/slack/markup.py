"""Slack's inbound markup, turned into the text that the person typed."""

import re
import unicodedata

_MARKUP = re.compile(r"<([^<>]*)>")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_CHARACTERS = {"amp": "&", "lt": "<", "gt": ">"}
# Normalising a pile of accents takes the square of its height, and no language piles up more than 30.
_MAYBE_A_PILE = re.compile(r"([^\w\s\x00-\x7f]|[\uff9e\uff9f]){31,}")


def parse_slack_text(text: str) -> str:
    """Markup is parsed before unescaping, so a typed `<` never becomes markup. No Slack id survives."""
    typed = _ENTITY.sub(lambda match: _CHARACTERS[match[1]], _MARKUP.sub(_readable, text))
    return _MAYBE_A_PILE.sub(_lowered, typed).strip()


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _lowered(pile: re.Match[str]) -> str:
    rest = (each for each in pile[0][30:] if not unicodedata.combining(unicodedata.normalize("NFKD", each)[0]))
    return pile[0][:30] + "".join(rest)


def _readable(match: re.Match[str]) -> str:
    target, _, label = match[1].partition("|")
    if target.startswith("@"):
        return f"@{label or 'colleague'}"
    if target.startswith("#"):
        return f"#{label or 'channel'}"
    if target.startswith("!"):
        return label or f"@{target[1:].partition('^')[0]}"
    if target.startswith(("mailto:", "tel:")):
        return label or target.partition(":")[2]
    # The space keeps an address apart from Chinese text that follows it.
    return f"{target} " if not label or label in target else f"{label} ({target} )"
