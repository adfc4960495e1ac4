"""What Markdown strikes, hides or raises, with tildes or with HTML. An element may run over many paragraphs."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from agent.knowledge.readers import marks
from agent.knowledge.readers.links import CODE_SPAN

Effect = Callable[[str], str]

FENCE = r"(?m:^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`~\n]*\n(?s:.*?)(?:(?P=fence)|\Z))"
# A table is the HTML reader's, which knows what a hidden row does to the cells that span it.
TAG = re.compile(
    rf"{FENCE}|{CODE_SPAN}|<table\b(?s:.*?)(?:</table>|\Z)|<(?P<end>/?)"
    r"(?P<name>del|s|strike|sup|sub|span|font|div|section|details|p|a|b|i|u|em|strong|small|mark|h[1-6]|input|img)"
    r"(?P<attributes>\s[^<>]*)?/?>",
    re.I,
)
# Between two digits, tildes are how a range is often typed.
TILDES = re.compile(
    rf"{CODE_SPAN}|(?<![\\~])(?:(?<!\d)|(?!~~\d))~~(?P<struck>(?![\s~])(?:(?!~~).)++)(?<![\s\\])~~(?!~)", re.S
)
NAMED: dict[str, Effect] = {
    **dict.fromkeys(("del", "s", "strike"), marks.struck),
    "sup": marks.raised,
    "sub": marks.lowered,
}


def without_tildes(text: str) -> str:
    return TILDES.sub(lambda found: found["code"] or marks.struck(found["struck"]), text)


def with_html_marks(text: str) -> str:
    """Such elements are replaced by what they show. All other markup stays as it is."""
    styled = cache(partial(_styled, sheets=tuple(re.findall(r"(?is)<style\b[^<>]*>([^<]*)", text))))
    parts, done = [], 0
    opened: dict[str, list[tuple[int, Effect | None]]] = defaultdict(list)
    for found in TAG.finditer(text):
        if not (name := (found["name"] or "").lower()):
            continue
        parts += [text[done : found.start()], found[0]]
        done = found.end()
        if not found["end"]:
            effect, sign = styled(found[0]) if (found["attributes"] or "").strip() else (NAMED.get(name), "")
            if name in {"input", "img"} and effect:
                parts[-1] = effect(name)
            else:
                is_empty = name in {"input", "img"} or text.startswith("</", done)
                parts[-1] = sign if sign and is_empty else found[0]
                opened[name].append((len(parts) - 1, effect))
        elif opened[name]:
            start, effect = opened[name].pop()
            if effect and start < len(parts):
                parts[start:] = [_applied(effect, "".join(parts[start + 1 : -1]))]
    return "".join([*parts, text[done:]])


def _applied(effect: Effect, inside: str) -> str:
    if effect in (marks.struck, marks.hidden):
        return effect(inside)
    return effect(re.sub(r"<[^<>]*>|(?<=\])\(#[^()]*\)", "", inside)) if len(inside) < 300 else inside


def _styled(source: str, sheets: tuple[str, ...]) -> tuple[Effect | None, str]:
    """What an opening tag does to its words, and the sign that it draws."""
    # Most pages hold no HTML, and need not wait for its parsers to load.
    from agent.knowledge.readers import html_reader, html_styles

    if (tag := html_reader.lone_tag(source)) is None:
        return None, ""
    style = html_styles.parsed(sheets).of(tag)
    sign = html_reader.sign_of(tag, style) if tag.name in {"input", "img", "i", "span"} else ""
    return html_styles.removal(tag, style) or html_styles.shift(tag, style), sign
