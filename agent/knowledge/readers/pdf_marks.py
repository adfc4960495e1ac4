"""Makes a PDF page's glyphs say what the page shows: nothing hidden or struck, and every sign, fraction and mark."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from agent.knowledge.readers import marks
from agent.knowledge.readers.pdf_content import Box, Content, Glyph, Shape, new_glyph
from agent.knowledge.readers.pdf_ink import FAINT, Ink
from agent.knowledge.readers.pdf_lines import HIDDEN, STRUCK, UNKNOWN, words_of
from hrassistant.runtime.marking import gettext_noop

Thing = TypeVar("Thing")

UNMAPPED = re.compile(r"\(cid:\d+\)|[\ue000-\uf8ff\ufffd\x00]")
LARGEST_SIGN = 22  # Points.
LONGEST_MARK = 8  # Characters.
CROSSED = gettext_noop("A line or a correction runs through “%(near)s”. Check whether that text still applies.")


@dataclass(frozen=True)
class Doubt:
    message: str  # It has a place for `near`.
    near: str = ""


def shown_glyphs(content: Content, ink: Ink) -> tuple[list[Glyph], list[Doubt]]:
    glyphs = _without_hidden(content, ink)
    drawn: set[tuple[str, int, int]] = set()
    glyphs = [glyph for glyph in glyphs if glyph["text"] == HIDDEN or _is_first_strike(glyph, drawn)]
    _name_unmapped(glyphs, ink)
    level = [shape for shape in content.shapes if shape.box.height < 6 and shape.box.width > max(2, shape.box.height)]
    bars = [shape.box for shape in level if shape.is_thin or not shape.is_closed]
    doubts = list(_strike(glyphs, bars, content, ink))
    glyphs = _with_shifts(_with_stacked_fractions(glyphs, bars))
    for box, text in content.entries:
        if text := " ".join(text.split()):
            # A form often prints a box of its own under the field.
            glyphs = [glyph for glyph in glyphs if not (glyph["text"] in "_☐□❑○" and box.grown(1).holds(glyph))]
            _insert(glyphs, text, box)
    return glyphs, doubts


def add_drawn_signs(glyphs: list[Glyph], content: Content, ink: Ink, rules: list[Box], diagrams: list[Box]) -> None:
    """Ticks, boxes and bullets that are small drawings or pictures. `rules` are the page's lines, joined up."""
    boxes = [shape.box for shape in content.shapes] + [picture.box for picture in content.pictures]
    parts = [box for box in boxes if max(box.width, box.height) < 24]
    taken = [*diagrams, *(box for box, _ in content.entries)]
    taken += [rule.grown(0.5) for rule in rules if max(rule.width, rule.height) > 24]
    for box in map(Box.around, clusters(parts, lambda part: part, gap=0.5)):
        is_sign_shaped = min(box.width, box.height) > 2.5 and max(box.width, box.height) <= LARGEST_SIGN
        if is_sign_shaped and 0.5 < box.width / box.height < 2 and not any(map(box.meets, taken)):
            row = _level_with(box, glyphs)
            if row and not any(box.holds(glyph) for glyph in row) and (sign := ink.sign(box)) != "":
                _insert(glyphs, sign or UNKNOWN, box, is_sign=True)


def clusters(things: Iterable[Thing], box_of: Callable[[Thing], Box], gap: float) -> list[list[Thing]]:
    """Groups whose outlines lie within `gap` of one another."""
    done: list[list[Thing]] = []
    active: list[tuple[Box, list[Thing]]] = []
    for thing in sorted(things, key=lambda thing: box_of(thing).top):
        box, group, apart = box_of(thing), [thing], []
        reach = box.grown(gap)
        for outline, members in active:
            if outline.bottom < reach.top:
                done.append(members)
            elif outline.meets(reach):
                members += group
                box, group = Box.around([box, outline]), members
            else:
                apart.append((outline, members))
        active = [*apart, (box, group)]
    return done + [members for _, members in active]


def _without_hidden(content: Content, ink: Ink) -> list[Glyph]:
    if _is_text_of_a_scan(content):
        return content.glyphs
    covers = [shape for shape in content.shapes if shape.is_filled and not shape.is_thin]
    suspects = []
    for word in words_of(content.glyphs):
        glyphs, box = word["chars"], Box.of(word)
        over = [shape for shape in covers if shape.order > glyphs[0]["order"] and shape.box.meets(box)]
        unseen = [glyph for glyph in glyphs if ink.is_blank(_body(glyph))]
        letters = [glyph for glyph in glyphs if glyph["text"].isalnum()]
        is_blank = len(unseen) == len(glyphs) and (bool(letters) or ink.is_blank(box))
        is_drawable = all(glyph["can_be_drawn"] or not glyph["is_painted"] for glyph in letters or glyphs)
        if is_blank and (is_drawable or not content.box.holds(word)):
            hidden = glyphs
        else:
            hidden = [glyph for glyph in unseen if _is_masked(glyph, over, ink)]
        for glyph in [*hidden, *(glyph for glyph in glyphs if max(glyph["size"], glyph["x1"] - glyph["x0"]) < 1.5)]:
            glyph["is_hidden"] = True
        suspects += [glyph for glyph in glyphs if over or not glyph["is_painted"] or (glyph["grey"] or 0) > 250]
    _hide_overprinted(suspects, content.glyphs, covers)
    for glyph in content.glyphs:
        if glyph.get("is_hidden"):  # A stray dot or a blank glyph is not worth a warning.
            glyph["text"] = HIDDEN if glyph["text"].isalnum() else " "
    return content.glyphs


def _is_text_of_a_scan(content: Content) -> bool:
    """OCR lays its words unseen over or under the picture, and only roughly in their places."""
    scans = [each for each in content.pictures if each.box.width * each.box.height > 0.5 * content.box.width**2]
    last = max((scan.order for scan in scans), default=-1)
    unseen = sum(not glyph["is_painted"] or glyph["order"] < last for glyph in content.glyphs)
    return bool(scans) and unseen > 0.7 * len(content.glyphs)


def _body(glyph: Glyph) -> Box:
    """Where every letter and digit has ink, clear of underlines and of the edges of a black-out."""
    inset, size = 0.15 * (glyph["x1"] - glyph["x0"]), glyph["size"]
    return Box(glyph["x0"] + inset, glyph["base"] - 0.55 * size, glyph["x1"] - inset, glyph["base"] - 0.08 * size)


def _is_masked(glyph: Glyph, over: list[Shape], ink: Ink) -> bool:
    if not glyph["is_painted"] or (glyph["grey"] is not None and abs(glyph["grey"] - ink.grey(_body(glyph))) <= FAINT):
        return glyph["text"].isalnum() or ink.is_blank(Box.of(glyph))
    return glyph["text"].isalnum() and any(shape.box.holds(glyph) for shape in over)


def _hide_overprinted(suspects: list[Glyph], glyphs: list[Glyph], covers: list[Shape]) -> None:
    """Where other words stand in a word's place, the ink is theirs: it was painted out, or never painted."""
    if not suspects:
        return
    rows: dict[int, list[Glyph]] = {}
    for glyph in glyphs:
        if glyph["is_painted"] and not glyph.get("is_hidden") and not glyph["text"].isspace():
            rows.setdefault(round(glyph["base"] / 6), []).append(glyph)
    for glyph in suspects:
        row, body = round(glyph["base"] / 6), _body(glyph)
        near = (other for at in (row - 1, row, row + 1) for other in rows.get(at, ()))
        for other in near:
            if other["x0"] < body.right and body.left < other["x1"] and other is not glyph and body.meets(_body(other)):
                between = (cover for cover in covers if glyph["order"] < cover.order < other["order"])
                is_white = (glyph["grey"] or 0) > 250 > (other["grey"] or 0) and glyph["text"] != other["text"]
                is_alike = other["size"] < 2 * glyph["size"]
                if not glyph["is_painted"] or (is_alike and (is_white or any(c.box.holds(glyph) for c in between))):
                    glyph["is_hidden"] = True


def _is_first_strike(glyph: Glyph, drawn: set[tuple[str, int, int]]) -> bool:
    """A font with no bold face is made bold by drawing each letter again, a little to the side."""
    text, x, y = glyph["text"], round(glyph["x0"] * 2), round(glyph["top"] * 2)
    if any((text, x + across, y + down) in drawn for across in (-1, 0, 1) for down in (-1, 0, 1)):
        return False
    drawn.add((text, x, y))
    return True


def _name_unmapped(glyphs: list[Glyph], ink: Ink) -> None:
    """A lone glyph of an icon font is known by its shape. A run of unknown glyphs is garbled text, and is left."""
    for _, group in groupby(glyphs, key=lambda glyph: glyph["fontname"]):
        run = [glyph for glyph in group if not glyph["text"].isspace()]
        for at, glyph in enumerate(run):
            # LibreOffice draws Word's signs from a font of its own, and keeps their letters.
            if UNMAPPED.fullmatch(glyph["text"]) or ("OpenSymbol" in glyph["fontname"] and glyph["text"] < "\u0100"):
                box = Box.of(glyph)
                beside = [*run[max(at - 1, 0) : at], *run[at + 1 : at + 2]]
                if not any(box.grown(-1).meets(Box.of(other).grown(2)) for other in beside):
                    text = ink.sign(box.grown(-0.5)) or _likeliest(glyph["text"])
                    glyph.update(text=text, is_sign=True, is_in_font=True)


def _likeliest(text: str) -> str:
    """Office's private codes are most often those of Symbol. The stand-in has the curator check."""
    if text.isascii() and not text.isalpha() and text.isprintable() and len(text) == 1:
        return text
    symbol = marks.signs(text, "Symbol") if "\uf000" <= text <= "\uf0ff" else ""
    return symbol + UNKNOWN if symbol and symbol in "≤≥≠≈±×÷√→←" else UNKNOWN


def _strike(glyphs: list[Glyph], bars: list[Box], content: Content, ink: Ink) -> Iterator[Doubt]:
    """A strike runs through the middle of its letters and ends with them. A longer line may be anything."""
    struck = [glyph for box in content.strike_outs for glyph in glyphs if box.has(*_body(glyph).centre)]
    doubted = [[glyph for glyph in glyphs if box.grown(2).holds(glyph)] for box in content.scribbles]
    rows: dict[tuple[float, float], list[Glyph]] = {}
    for glyph in glyphs if bars else ():
        rows.setdefault((glyph["base"], glyph["size"]), []).append(glyph)
    for bar in bars:
        y = bar.centre[1]
        level = (row for (base, size), row in rows.items() if 0.13 * size < base - y < 0.6 * size > 2 * bar.height)
        crossed = [glyph for row in level for glyph in row if bar.left <= (glyph["x0"] + glyph["x1"]) / 2 <= bar.right]
        if not any(glyph["text"].strip() not in {"", HIDDEN} for glyph in crossed):
            continue
        box = Box.around(map(Box.of, crossed))
        ground = ink.grey(Box(box.left, box.top, box.right, box.top + 1))
        if ink.shows_line(Box(max(box.left, bar.left), bar.top, min(box.right, bar.right), bar.bottom), ground):
            if max(box.left - bar.left, bar.right - box.right) <= 1.2 * crossed[0]["size"]:
                struck += crossed
            else:
                doubted.append(crossed)
    for glyph in struck:
        glyph["text"] = glyph["text"] if glyph["text"] == HIDDEN else marks.struck(glyph["text"])
    for crossed in doubted:
        if near := re.sub(f"[{STRUCK}{HIDDEN}]", "", " ".join(word["text"] for word in words_of(crossed))).strip():
            yield Doubt(CROSSED, near[:60])


def _with_stacked_fractions(glyphs: list[Glyph], bars: list[Box]) -> list[Glyph]:
    """A bar as wide as what is over and under it, and level with the words beside it."""
    if not bars:
        return glyphs
    runs = _runs(glyphs)
    for at in range(len(runs) - 1):
        over, under = ([glyph for glyph in run if not glyph["text"].isspace()] for run in runs[at : at + 2])
        if not (over and under and 0.6 < (under[0]["base"] - over[0]["base"]) / over[0]["size"] < 2.2):
            continue
        box = Box.around(map(Box.of, over + under))
        beside = [glyph for run in runs[max(at - 1, 0) : at] for glyph in run[-1:]]
        beside += [run[0] for run in runs[at + 2 : at + 3] if run]
        for host in (glyph for glyph in beside if Box.of(glyph).meets(box.grown(glyph["size"]))):
            axis = host["base"] - 0.3 * host["size"]
            if over[0]["base"] < axis < under[0]["base"] - 0.4 * under[0]["size"] and any(
                abs(bar.top - axis) < 0.2 * host["size"] and abs(bar.left - box.left) + abs(bar.right - box.right) < 6
                for bar in bars
            ):
                parts = ("".join(glyph["text"] for glyph in run).strip() for run in runs[at : at + 2])
                text = "/".join(part if re.fullmatch(r"[\w.]+", part) else f"({part})" for part in parts)
                runs[at], runs[at + 1] = [_in_line(over + under, host, f" {text}")], []
                break
    return [glyph for run in runs for glyph in run]


def _with_shifts(glyphs: list[Glyph]) -> list[Glyph]:
    """Raised and lowered characters are written as such, so that a footnote's mark never joins a figure."""
    runs = _runs(glyphs)
    for at, run in enumerate(runs):
        shown = [glyph for glyph in run if not glyph["text"].isspace()]
        if not 0 < len(shown) <= LONGEST_MARK or any(glyph["text"] in {STRUCK, HIDDEN} for glyph in shown):
            continue
        before, after = runs[at - 1][-1:] if at else [], [glyph for run in runs[at + 1 : at + 3] for glyph in run]
        box = Box.around(map(Box.of, run))
        for host in (glyph for glyph in before + after[:1] if Box.of(glyph).meets(box.grown(0.6 * glyph["size"]))):
            shift, is_small = (host["base"] - run[0]["base"]) / host["size"], run[0]["size"] < 0.9 * host["size"]
            abuts = [host] == before and abs(box.left - host["x1"]) < 1 and run[0]["size"] < 1.1 * host["size"]
            text = "".join(glyph["text"] for glyph in run)
            if (is_small and 0.15 < shift < 0.75) or (abuts and 0.25 < shift < 0.6):
                if text.isdecimal() and (rest := _denominator(after, host)):
                    text = f" {text}/{''.join(glyph['text'] for glyph in rest[1:])}"
                    for later in runs[at + 1 : at + 3]:
                        later[:] = [glyph for glyph in later if not any(glyph is each for each in rest)]
                    runs[at] = [_in_line(run + rest, host, text)]
                else:
                    runs[at] = [_in_line(run, host, marks.raised(text))]
                break
            if is_small and -0.45 < shift < -0.08 and [host] == before:
                runs[at] = [_in_line(run, host, marks.lowered(text))]
                break
    return [glyph for run in runs for glyph in run]


def _denominator(after: list[Glyph], host: Glyph) -> list[Glyph]:
    """The slash and the small digits after a raised number."""
    if not after or after[0]["text"] not in "/⁄∕":
        return []
    size, count = max(host["size"], after[0]["size"]), 1
    while count < len(after) and after[count]["text"].isdecimal():
        if after[0]["text"] == "/" and after[count]["size"] > 0.9 * size:
            break
        count += 1
    return after[:count] if count > 1 else []


def _runs(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Glyphs of one size that follow one another on one baseline."""
    runs: list[list[Glyph]] = []
    last = None
    for glyph in glyphs:
        is_level = last and abs(glyph["base"] - last["base"]) + abs(glyph["size"] - last["size"]) < 0.5
        if last and is_level and abs(glyph["x0"] - last["x1"]) < glyph["size"]:
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
        last = glyph
    return runs


def _in_line(glyphs: list[Glyph], host: Glyph, text: str) -> Glyph:
    return host | {"text": text, "x0": min(each["x0"] for each in glyphs), "x1": max(each["x1"] for each in glyphs)}


def _level_with(box: Box, glyphs: list[Glyph]) -> list[Glyph]:
    y = box.centre[1]
    return [glyph for glyph in glyphs if glyph["top"] - 4 < y < glyph["bottom"] + 4 and not glyph["text"].isspace()]


def _insert(glyphs: list[Glyph], text: str, box: Box, is_sign: bool = False) -> None:
    """Beside its nearest neighbour in the line, as the order of glyphs is the order of reading."""
    x, y = box.centre
    if row := _level_with(box, glyphs):
        host = min(row, key=lambda glyph: max(box.left - glyph["x1"], glyph["x0"] - box.right) + abs(glyph["base"] - y))
        at = next(at for at, glyph in enumerate(glyphs) if glyph is host) + (host["x0"] < x)
        glyph = host | {"text": text, "x0": box.left, "x1": box.right}
    else:
        at = max((at + 1 for at, glyph in enumerate(glyphs) if glyph["top"] < y), default=0)
        glyph = new_glyph(text, Box(box.left, y - 5, box.right, y + 5))
    space = glyph | {"text": " "}
    glyphs[at:at] = [space, glyph | {"is_sign": is_sign, "is_in_font": False, "stands_apart": True}, space]
