"""Opens and draws PDFs with PDFium. It is not thread-safe, so call this through `run_capped`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from hrassistant.runtime.pictures import EncodedPicture, encode

PdfPage = Any  # pypdfium2 has no type information.

DOTS_PER_POINT = 200 / 72
LONGEST_SIDE = 2048
# A watermark, a stamp or a scanner's signature is shorter than this. A text layer made by OCR is longer.
FEW_CHARACTERS = 120
NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd\ufffe\ue000-\uf8ff\ud800-\udfff]")


class BadPdf(Exception):
    def __init__(self, fault: Literal["encrypted", "corrupt"]) -> None:
        super().__init__(fault)
        self.fault = fault


@contextmanager
def open_pdf(data: bytes) -> Iterator[Any]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(data)
        try:
            pdf.init_forms()  # Otherwise what was typed into a form is not drawn.
            yield pdf
        finally:
            pdf.close()
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in {pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY}
        raise BadPdf("encrypted" if locked else "corrupt") from None


def page_text(page: PdfPage) -> str:
    text = str(page.get_textpage().get_text_bounded()).replace("\r\n", "\n").strip()
    return text if is_garbled(text) else NOT_TEXT.sub("", text)


def is_garbled(text: str) -> bool:
    """True of a page whose fonts do not say which character each shape is."""
    return len(NOT_TEXT.findall(text)) > 0.3 * len("".join(text.split()))


def looks_scanned(page: PdfPage, text: str) -> bool:
    """Whether the page shows words that its text layer does not hold."""
    from pypdfium2 import raw

    if is_garbled(text):
        return True
    if len("".join(set(text.split()))) >= FEW_CHARACTERS:  # A tiled watermark counts once.
        return False
    width, height = page.get_size()
    boxes = [_bounds(picture) for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) / max(width * height, 1)
    if covered > (0.5 if text else 0.1):
        return True
    # Some printer drivers draw each letter as an outline.
    return not text and sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH])) > 30


def render(page: PdfPage) -> bytes:
    scale = min(DOTS_PER_POINT, LONGEST_SIDE / max(*page.get_size(), 1))
    return encode(page.render(scale=scale).to_pil().convert("RGB")).data


def page_texts(data: bytes) -> list[str]:
    with open_pdf(data) as pdf:
        return [page_text(page) for page in pdf]


def page_picture(data: bytes, number: int) -> EncodedPicture | None:
    with open_pdf(data) as pdf:
        return EncodedPicture(render(pdf[number - 1]), "png") if 0 < number <= len(pdf) else None


def _bounds(picture: Any) -> tuple[float, float, float, float]:
    """On the page. PDFium gives the place of a picture inside a form in that form's own units."""
    box: tuple[float, float, float, float] = picture.get_bounds()
    while picture := picture.container:
        box = picture.get_matrix().on_rect(*box)
    return box
