"""Pictures inside Word and PowerPoint files."""

import re
from pathlib import PurePosixPath
from typing import Any

from agent.knowledge.readers.blocks import Text, WarningCode
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.pictures import cropped

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
# What Office fills in by itself, which says nothing about the picture.
AUTOMATIC_CAPTION = re.compile(r"(?is).*\.(png|jpe?g|gif|bmp|tiff?)|[0-9a-f]{20,}|IMG_\d+")
LINK = re.compile(r"^line$|Connector\d|Arrow$")
NEAR = 40  # Characters that a warning quotes.


def warn_of_drawn_diagram(document: DocumentBuilder, page: Any) -> None:
    """Boxes joined by lines say more than their words. `page` is a slide or a Word file's body, and has been read."""
    shapes = [(outline.get("prst"), outline.getparent().getparent()) for outline in page.iter(A + "prstGeom")]
    links = [shape for kind, shape in shapes if LINK.search(kind or "")]
    # One plain line is a rule under a title.
    if len(links) < 2 and not any(map(_points, links)):
        return
    read = "\n".join(block.text for block in document.blocks if isinstance(block, Text) and block.page == document.page)
    worded = ("".join(text.text or "" for text in shape.iterfind(".//{*}r/{*}t")).strip() for _, shape in shapes)
    labels = [words for words in worded if words]
    if len(labels) > 1:
        near = next((label[:NEAR] for label in labels if label in read), "")  # Never hidden or struck words.
        message = gettext_noop(
            "The lines and arrows of a diagram near “%(near)s” were left out. Paste it as a picture."
        )
        document.warn(WarningCode.LEFT_OUT, message % {"near": near or "…"}, near)


def _points(link: Any) -> bool:
    is_headed = any(end.get("type", "none") != "none" for end in link.iter(A + "headEnd", A + "tailEnd"))
    is_joined = link.find(f".//{A}stCxn") is not None
    return is_headed or is_joined or "Arrow" in link.find(f".//{A}prstGeom").get("prst")


def keep_office_picture(document: DocumentBuilder, part: Any, source: Any, caption: str) -> list[FileRef]:
    """`source` is the XML element that names the picture, and `part` the piece of the package that holds it."""
    relation = part.rels.get(source.get(R + "embed") or source.get(R + "id") or source.get(R + "link"))
    if relation is None or relation.is_external:
        message = gettext_noop("A picture is linked to the file, not stored in it. Insert the picture itself.")
        document.warn(WarningCode.MISSING_PICTURE, message)
        return []
    name = PurePosixPath(relation.target_part.partname).name
    data = cropped(relation.target_part.blob, _margins(source))
    return document.keep_picture(data, name, "" if AUTOMATIC_CAPTION.fullmatch(caption) else caption)


def _margins(source: Any) -> list[float]:
    """The share of the picture that is cut off at the left, top, right and bottom."""
    if (area := source.getparent().find(A + "srcRect")) is not None:
        return [_share(area.get(side, "0"), 100_000) for side in "ltrb"]
    return [_share(source.get(f"crop{side}", "0"), 1) for side in ("left", "top", "right", "bottom")]


def _share(value: str, whole: int) -> float:
    return max(0.0, float(value.rstrip("%f")) / {"%": 100, "f": 65_536}.get(value[-1], whole))
