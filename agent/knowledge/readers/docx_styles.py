"""How Word shows a paragraph or a run, once its own settings and those of its styles are put together."""

import re
from collections.abc import Callable, Iterator

from agent.knowledge.readers import marks
from agent.knowledge.readers.docx_numbering import Element, W, setting

OFF = {None, "0", "false", "off"}
NO_FILL = {None, "none", "auto", "FFFFFF", "ffffff"}


class Styles:
    def __init__(self, definitions: Element | None) -> None:
        styles = [] if definitions is None else definitions.findall(W + "style")
        self._styles = {style.get(W + "styleId"): style for style in styles}
        self._chains: dict[str | None, list[Element]] = {None: []}
        self._settings: dict[tuple[str | None, str, str], str | None] = {}

    def names(self, paragraph: Element) -> list[str]:
        return [(setting(style, "name") or "").lower() for style in self._chain(setting(paragraph, "pPr/pStyle"))]

    def of_paragraph(self, paragraph: Element, path: str, attribute: str = "val") -> str | None:
        own = setting(paragraph, path, attribute)
        return own or self._of_style(setting(paragraph, "pPr/pStyle"), path, attribute)

    def of_run(self, run: Element, name: str, attribute: str = "val") -> str | None:
        return next(filter(None, self._layers(run, name, attribute)), None)

    def is_on(self, run: Element, name: str) -> bool:
        """A switch that both the character style and the paragraph style set is off again."""
        own, character, paragraph = self._layers(run, name, "val")
        if own or name == "dstrike":
            return (own or character or paragraph) not in OFF
        return (character in OFF) != (paragraph in OFF)

    def half_points(self, run: Element) -> float:
        size = re.fullmatch(r"(\d+(?:\.\d+)?)(pt)?", self.of_run(run, "sz") or "")
        return float(size[1]) * (2 if size[2] else 1) if size else 22

    def removal(self, run: Element) -> Callable[[str], str] | None:
        if self.is_on(run, "vanish") or self.half_points(run) <= 2:
            return marks.hidden
        return marks.struck if self.is_on(run, "strike") or self.is_on(run, "dstrike") else None

    def written(self, run: Element, text: str) -> str:
        """Characters of the run, as signs or raised if it shows them so."""
        if run.find(W + "rPr") is None and setting(run.getparent(), "pPr/pStyle") is None:
            return text
        slots = ("ascii", "hAnsi", "cs", "eastAsia") if marks.PRIVATE.search(text) else ("ascii",)
        for font in dict.fromkeys(self.of_run(run, "rFonts", slot) or "" for slot in slots):
            if (shown := marks.signs(text, font)) != text:
                text = shown
                break
        alignment = self.of_run(run, "vertAlign")
        if alignment == "superscript" or self._is_lifted(run, text):
            return marks.raised(text)
        return marks.lowered(text) if alignment == "subscript" else text

    def is_white_on_white(self, run: Element) -> bool:
        if (self.of_run(run, "color") or "").upper() != "FFFFFF":
            return False
        fills = [self.of_run(run, "shd", "fill"), self.of_run(run, "highlight")]
        fills += [self.of_paragraph(each, "pPr/shd", "fill") for each in run.iterancestors(W + "p")]
        fills += [setting(each, "tcPr/shd", "fill") for each in run.iterancestors(W + "tc")]
        for table in run.iterancestors(W + "tbl"):
            sources = [*table.findall(W + "tblPr"), *self._chain(setting(table, "tblPr/tblStyle"))]
            fills += [shade.get(W + "fill") for source in sources for shade in source.iter(W + "shd")]
        return NO_FILL.issuperset(fills) and next(run.iterancestors(W + "txbxContent"), None) is None

    def is_bold(self, element: Element) -> bool:
        runs = worded_runs(element)
        return bool(runs) and all(self.is_on(run, "b") for run in runs)

    def _is_lifted(self, run: Element, text: str) -> bool:
        """A mark raised by hand, and not a whole line that was moved."""
        position = setting(run, "rPr/position") or ""
        if not (re.fullmatch(r"\d{1,2}", text.strip()) and re.match(r"[1-9]", position)):
            return False
        before = next(run.itersiblings(W + "r", preceding=True), None)
        return before is not None and setting(before, "rPr/position") != position

    def _layers(self, run: Element, name: str, attribute: str) -> Iterator[str | None]:
        path = f"rPr/{name}"
        yield setting(run, path, attribute)
        yield self._of_style(setting(run, "rPr/rStyle"), path, attribute)
        yield self._of_style(setting(next(run.iterancestors(W + "p"), None), "pPr/pStyle"), path, attribute)

    def _of_style(self, style_id: str | None, path: str, attribute: str) -> str | None:
        if (key := (style_id, path, attribute)) not in self._settings:
            values = (setting(style, path, attribute) for style in self._chain(style_id))
            self._settings[key] = next(filter(None, values), None)
        return self._settings[key]

    def _chain(self, style_id: str | None) -> list[Element]:
        if style_id not in self._chains:
            chain, style = self._chains.setdefault(style_id, []), self._styles.get(style_id)
            while style is not None and style not in chain:
                chain.append(style)
                style = self._styles.get(setting(style, "basedOn") or "")
        return self._chains[style_id]


def worded_runs(element: Element) -> list[Element]:
    return [run for run in element.iter(W + "r") if (run.findtext(W + "t") or "").strip()]
