"""A PDF page as a reader sees it. Whatever hides a word, be it colour, a cover, a clip or a layer, shows here."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from agent.knowledge.readers.pdf_content import Box

Mask = NDArray[np.bool_]

FAINT = 12  # Levels of grey, of 255. A smaller difference is not seen.


class Ink:
    def __init__(self, picture: Image, page: Box) -> None:
        self._pixels = np.asarray(picture.convert("L"))
        self._rows = [row.tobytes() for row in self._pixels]
        self._scale = picture.width / max(page.width, 1)

    def is_blank(self, box: Box) -> bool:
        left, top, right, bottom = self._cut(box)
        # One row of pixels settles nearly every letter, and much sooner.
        row = self._rows[min((top + bottom) // 2, len(self._rows) - 1)][left:right]
        if row and max(row) - min(row) > FAINT:
            return False
        area = self._pixels[top:bottom, left:right]
        return not area.size or int(area.max()) - int(area.min()) <= FAINT

    def grey(self, box: Box) -> float:
        area = self._area(box)
        return float(np.median(area)) if area.size else 255.0

    def shows_line(self, line: Box, ground: float) -> bool:
        """False of a line that is as pale as the ground, or that passes behind a label."""
        area = self._area(Box(line.left, line.top - 0.8, line.right, line.bottom + 0.8))
        return bool(area.size and (abs(area - ground) > FAINT).any(axis=0).mean() > 0.93)

    def sign(self, box: Box) -> str | None:
        """The tick, cross, box or dot that is drawn here. It is empty if nothing shows, and None if it is unknown."""
        area = self._area(box.grown(1))
        if not area.size or not (ink := _trimmed(_unlike(area, np.median(_rim(area))))).size:
            return ""
        height, width = ink.shape
        if not 0.5 < width / height < 2:
            return None
        whole = _filled(ink)
        if whole.mean() < 0.68 or _filled(ink.T).mean() < 0.68 or not _is_ring(ink):
            return _stroke(ink)
        if not 0.75 < width / height < 1.33:  # Such as the box that stands for a missing glyph.
            return None
        is_round = whole.mean() < 0.88
        if ink.sum() > 0.97 * whole.sum():
            return "●" if is_round or width < 6 * self._scale else "■"
        margin = max(1, round((0.22 if is_round else 0.16) * min(height, width)))
        inside = ink[margin:-margin, margin:-margin]
        if not inside.size or inside.mean() < 0.06 or width < 6 * self._scale:
            return "○" if is_round or width < 6 * self._scale else "☐"
        is_solid = _rim(inside).mean() > 0.6
        figure = _trimmed(~inside if is_solid else inside)
        if figure.size and figure.mean() > 0.7:
            return "◉" if is_round else "☑"
        stroke = _stroke(figure) if figure.size else None
        return stroke if is_round or not stroke else {"✓": "☑", "✗": "☒"}[stroke]

    def _cut(self, box: Box) -> tuple[int, int, int, int]:
        left, top = (max(0, int(side * self._scale)) for side in box[:2])
        return left, top, max(0, math.ceil(box.right * self._scale)), max(0, math.ceil(box.bottom * self._scale))

    def _area(self, box: Box) -> NDArray[np.float64]:
        left, top, right, bottom = self._cut(box)
        return self._pixels[top:bottom, left:right].astype(float)


def _rim(area: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([area[0], area[-1], area[:, 0], area[:, -1]])


def _unlike(area: NDArray[np.float64], ground: float) -> Mask:
    difference = abs(area - ground)
    return np.asarray(difference > max(FAINT, 0.35 * difference.max()))


def _trimmed(ink: Mask) -> Mask:
    rows, columns = np.nonzero(ink)
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] if rows.size else ink[:0]


def _filled(ink: Mask) -> Mask:
    """Each row, from its first ink to its last."""
    return np.asarray(np.maximum.accumulate(ink, axis=1) & np.maximum.accumulate(ink[:, ::-1], axis=1)[:, ::-1])


def _is_ring(ink: Mask) -> bool:
    """A box or a circle reaches the middle of each side, which a cross does not."""
    height, width = ink.shape
    across, down, reach = ink[height // 2], ink[:, width // 2], max(1, round(0.15 * width))
    return all(side.any() for side in (across[:reach], across[-reach:], down[:reach], down[-reach:]))


def _stroke(ink: Mask) -> str | None:
    rows, columns = np.nonzero(ink)
    x, y = (columns + 0.5) / ink.shape[1], (rows + 0.5) / ink.shape[0]

    def has(across: float, down: float, reach: float = 0.2) -> bool:
        return bool((np.hypot(x - across, y - down) < reach).any())

    arms = all(has(across, down) for across in (0.17, 0.83) for down in (0.17, 0.83))
    if arms and has(0.5, 0.5, 0.13) and (np.minimum(abs(x - y), abs(x + y - 1)) < 0.3).mean() > 0.9:
        return "✗"
    if has(0.88, 0.12) and has(0.33, 0.88) and has(0.1, 0.6) and has(0.62, 0.45) and not has(0.9, 0.9, 0.27):
        return None if has(0.15, 0.08, 0.17) else "✓"
    return None
