"""What a page's CSS does to its words: strikes, hides or raises them, numbers them, or sets them apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import soupsieve
import tinycss2
from bs4 import Tag

from agent.knowledge.readers import marks

Style = Mapping[str, str]

PROPERTIES = re.compile(
    r"display|visibility|opacity|mso-hide|position|left|top|vertical-align|content|color|background(-color|-image)?"
    r"|text-decoration(-line)?|font-(size|weight|family)|list-style(-type)?"
)
GENERATED = re.compile(r"::?(?:before|after|marker)$")
ZERO = re.compile(r"0*\.?0+[a-z%]*")
WHITE = re.compile(r"white|#fff(?:fff)?|rgb\( ?255(?:,? ?255){2} ?\)")


class Stylesheet:
    def __init__(self, sources: Iterable[str]) -> None:
        # Each rule is filed under a class, id or name that it needs, so that an element is tried against few.
        self._rules: dict[str, list[tuple[tuple[int, ...], str, list[tuple[bool, str, str]]]]] = defaultdict(list)
        rules = (rule for source in sources for rule in _on_screen(tinycss2.parse_stylesheet(source, True, True)))
        for order, rule in enumerate(rules):
            declarations = list(_declarations(rule.content))
            for selector in _selectors(rule.prelude) if declarations else ():
                self._file(selector, order, declarations)

    def of(self, tag: Tag) -> Style:
        """What is declared for this element itself. Its `content` is that of its ::before, ::after or ::marker."""
        keys = ["*", tag.name, f"#{tag.get('id')}", *(f".{name}" for name in tag.get_attribute_list("class"))]
        rules = sorted(rule for key in keys for rule in self._rules.get(key, ()) if _matches(rule[1], tag))
        declarations = [each for rule in rules for each in rule[2]]
        declarations += _declarations(str(tag.get("style", "")))
        return {name: value for _, name, value in sorted(declarations, key=lambda each: each[0])}

    def _file(self, selector: str, order: int, declarations: list[tuple[bool, str, str]]) -> None:
        is_generated = bool(GENERATED.search(selector))
        if not (declarations := [each for each in declarations if (each[1] == "content") == is_generated]):
            return
        selector = GENERATED.sub("", selector)
        bare = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", selector)
        last = re.split(r"[\s>+~]", bare)[-1]
        key = re.search(r"[.#][\w-]+(?![\w\\-])", last) or re.match(r"[\w-]+", last.lower())
        weight = bare.count("#"), len(re.findall(r"[.\[:]", selector)), len(re.findall(r"(?:^|[\s>+~])\w", bare))
        self._rules[key[0] if key else "*"].append(((*weight, order), selector, declarations))


@lru_cache(maxsize=1)
def parsed(sources: tuple[str, ...]) -> Stylesheet:
    return Stylesheet(sources)


def removal(tag: Tag, style: Style) -> Callable[[str], str] | None:
    if is_undisplayed(tag, style) or _is_invisible(tag, style):
        return marks.hidden
    decoration = style.get("text-decoration-line") or style.get("text-decoration")
    # A to-do list draws a line through what is done, not through what is withdrawn.
    is_done = "to-do-children-checked" in tag.get_attribute_list("class")
    is_struck = "line-through" in decoration if decoration else tag.name in {"del", "s", "strike"}
    return marks.struck if is_struck and not is_done else None


def is_undisplayed(tag: Tag, style: Style) -> bool:
    """Such an element takes no place in its table, and no number in its list."""
    if tag.name in {"html", "body"} or tag.get("role") == "tabpanel" or tag.get("hidden") == "until-found":
        return False
    return tag.has_attr("hidden") or style.get("display") == "none" or style.get("mso-hide") == "all"


def shift(tag: Tag, style: Style) -> Callable[[str], str] | None:
    alignment = style.get("vertical-align") or {"sup": "super"}.get(tag.name, tag.name)
    return {"super": marks.raised, "sub": marks.lowered}.get(alignment)


def is_white(tag: Tag, style: Style) -> bool | None:
    """None where the colour is inherited."""
    colour = style.get("color") or str(tag.get("color", "")).lower()
    return bool(WHITE.fullmatch(colour)) if colour else None


def background(tag: Tag, style: Style) -> str:
    values = [style.get(f"background{part}") for part in ("", "-color", "-image")]
    values += [str(tag.get(name, "")).lower() for name in ("bgcolor", "background", "data-highlight-colour")]
    return " ".join(each for each in values if each and each not in {"none", "transparent"} and not WHITE.match(each))


def _is_invisible(tag: Tag, style: Style) -> bool:
    if tag.name in {"html", "body", "input"}:
        return False
    is_far = any(re.match(r"-\d{4}", style.get(side, "")) for side in ("left", "top")) and "position" in style
    # A size of nothing on a box only closes the gaps between the boxes inside it.
    is_tiny = ZERO.fullmatch(style.get("font-size", "")) and tag.find(True) is None
    is_clear = ZERO.fullmatch(style.get("opacity", "")) or style.get("color") == "transparent"
    return bool(is_far or is_tiny or is_clear or style.get("visibility") in {"hidden", "collapse"})


def _on_screen(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content:
            condition = f"{rule.lower_at_keyword} {tinycss2.serialize(rule.prelude).lower()}"
            if re.match(r"layer|media(?!.*(?:max-|\bnot\b|prefers)).*(?:screen|all|min-width)", condition):
                yield from _on_screen(tinycss2.parse_rule_list(rule.content, True, True))


def _selectors(prelude: list[Any]) -> list[str]:
    groups: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            groups.append([])
        elif token.type != "comment":
            groups[-1].append(token)
    return [tinycss2.serialize(group).strip() for group in groups]


def _declarations(source: Any) -> Iterator[tuple[bool, str, str]]:
    for each in tinycss2.parse_blocks_contents(source) if source else ():
        if each.type == "declaration" and PROPERTIES.fullmatch(each.lower_name):
            words = (token.value if token.type == "string" else token.serialize() for token in each.value)
            yield each.important, each.lower_name, "".join(words).strip().lower()


def _matches(selector: str, tag: Tag) -> bool:
    try:
        return soupsieve.match(selector, tag)
    except (soupsieve.SelectorSyntaxError, NotImplementedError):  # A browser too passes over what it does not know.
        return False
