"""Equations on one line, as a person would type them: Office's, Word's older EQ fields, and MathML."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from agent.knowledge.readers import marks

Element = Any  # lxml has no type information.

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
FIELD_SWITCH = re.compile(r"\\([a-z])((?:\s*\\[a-z]{2}\s*-?\d*)*+)\s*\(([^()]*)\)", re.I)


def office_equation(element: Element, run_text: Callable[[Element], str]) -> str:
    """`run_text` reads a run, and whatever else belongs to the document around the equation."""
    name = element.tag.removeprefix(M)

    def each(child: str) -> list[str]:
        return [office_equation(found, run_text) for found in element.findall(M + child)]

    def part(child: str) -> str:
        return "".join(each(child)).strip()

    def option(key: str, default: str) -> str:
        found = element.find(f"{M}{name}Pr/{M}{key}")
        return default if found is None else str(found.get(M + "val", ""))

    if name == "r" or name == element.tag:
        return run_text(element)
    if name.endswith("Pr"):
        return ""
    if element.find(f"{M}{name}Pr/{M}ctrlPr/{{*}}del") is not None:
        return ""
    match name:
        case "f" if option("type", "") == "noBar":
            return f"{part('num')}, {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripted("", part("sub"), part("sup")) + part("e")
        case "limLow" | "limUpp":
            return f"{part('e')} [{part('lim')}] "
        case "nary":
            return f"{_scripted(option('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "rad":
            return f"{marks.raised(part('deg'))}√{_grouped(part('e'))}"
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(each("e")) + option("endChr", ")")
        case "func":
            return f" {part('fName')} {part('e')}"
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(each("mr") + each("e") + each("oMath"))
        case "mr":
            return ", ".join(each("e"))
    text = _joined((child.tag == M + "f", office_equation(child, run_text)) for child in element.iterchildren("*"))
    return re.sub(r"(?<=\S) (?=[)/])| (?= )", "", text).strip() if name == "oMath" else text


def field_equation(code: str) -> str:
    r"""`\f(1,2)` is a half, and `\o\ac(□,√)` is how Chinese Word puts a tick in a box."""

    def written(found: re.Match[str]) -> str:
        parts = [each.strip() for each in re.split("[,;，]", found[3])]
        match found[1].lower(), parts:
            case "f", [above, below]:
                text = _fraction(above, below)
            case "o", ["□", inside] if inside in {"√", "✓", "×"}:
                text = "☒" if inside == "×" else marks.TICKED
            case "o", ["○" | "□", inside]:
                text = f"({inside})"
            case "r", [*degree, base]:
                text = f"{marks.raised(''.join(degree))}√{_grouped(base)}"
            case "s", _:
                text = (marks.lowered if "do" in found[2].lower() else marks.raised)(found[3])
            case _:
                text = " ".join(parts)
        return text.replace("(", "⟮").replace(")", "⟯")  # Out of the way of the switch around this one.

    for _ in range(10):
        code = FIELD_SWITCH.sub(written, re.sub(r"(?<=[(,+×*/-])\(([^()\\]*)\)", r"⟮\1⟯", code))
    return re.sub(r'\\\* *(?:"[^"]*"|\S+)', "", code).replace("⟮", "(").replace("⟯", ")").strip()


def mathml(tag: Any) -> str:
    children = [] if tag.name.startswith("annotation") else tag.find_all(True, recursive=False)
    parts = [mathml(child) for child in children]
    match tag.name, parts:
        case "annotation" | "annotation-xml" | "mphantom", _:
            return ""
        case _, []:
            return str(tag.get_text()).strip().strip("\u2061\u2062")
        case "mfrac", [above, below]:
            return _fraction(above, below)
        case "msup" | "mover", [base, above]:
            return _scripted(base, "", above)
        case "msub" | "munder", [base, below]:
            return _scripted(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _scripted(base, below, above)
        case "mroot", [base, degree]:
            return f"{marks.raised(degree)}√{_grouped(base)}"
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))}"
        case "mfenced", _:
            return f"{tag.get('open', '(')}{', '.join(parts)}{tag.get('close', ')')}"
        case "mtable" | "mtr", _:
            return ("; " if tag.name == "mtable" else ", ").join(parts)
    return _joined((child.name == "mfrac", part) for child, part in zip(children, parts, strict=True))


def _joined(terms: Iterable[tuple[bool, str]]) -> str:
    """Each term says whether it is a fraction, which needs brackets where a slash would take in its neighbour."""
    kept = [term for term in terms if term[1]]
    texts = ["", *(text for _, text in kept), ""]
    for at, (is_fraction, text) in enumerate(kept, 1):
        if is_fraction and (texts[at - 1].endswith(("/", "÷")) or re.match(r"[A-Za-z\d(]", texts[at + 1])):
            texts[at] = f"({text})"
    return "".join(texts)


def _fraction(above: str, below: str) -> str:
    return marks.apart(f"{_grouped(above)}/{_grouped(below)}")


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.%!]*|\([^()]*\)", text) else f"({text})"


def _scripted(base: str, below: str, above: str) -> str:
    low = marks.lowered(below) if below.isdecimal() or not below else f"_{_grouped(below)} "
    high = marks.raised(above) if above.isdecimal() or not above else f"^{_grouped(above)} "
    return base + (low.rstrip() if high else low) + high
