"""Pictures inside Word and PowerPoint files."""

import re
from pathlib import PurePosixPath
from typing import Any

from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.pictures import cropped

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
# What Office fills in by itself, which says nothing about the picture.
AUTOMATIC_CAPTION = re.compile(r"(?is).*\.(png|jpe?g|gif|bmp|tiff?)|[0-9a-f]{20,}|IMG_\d+")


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
