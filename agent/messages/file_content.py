"""What an employee's file holds, in a form that is safe to give to a model. The type is read from the bytes."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from hrassistant.filetypes import FileType, sniff
from hrassistant.runtime.capped import Cap, CapExceeded, run_capped
from hrassistant.runtime.pdf_pages import BadPdf, is_garbled, looks_scanned, open_pdf, page_text, render
from hrassistant.runtime.pictures import BadPicture, encode, open_picture, upright_rgb

if TYPE_CHECKING:
    from PIL.Image import Image

CAP = Cap(seconds=30, memory_bytes=1024 * 1024 * 1024)

LONGEST_SIDE = 2048
TALLEST_SHAPE = 2.4  # A phone's screen still fits; a scrolling screenshot is cut into tiles.
TILE_WIDTHS = (1080, 900, 720, 600)  # Below the last, a phone's text can no longer be read.
TILE_HEIGHT = 1800
TILE_OVERLAP = 150  # More than a line of text, so that each line is whole in one tile.
MAX_TILES = 10
MAX_LOSSLESS_BYTES = 1024 * 1024  # A larger tile is a photograph in all but format.

MAX_PDF_PAGES = 30
MAX_PDF_CHARACTERS = 20_000
MAX_SCANNED_PAGES = 3


class AttachmentProblem(StrEnum):
    EMPTY = "empty"
    UNSUPPORTED_TYPE = "unsupported_type"
    TOO_MANY_PIXELS = "too_many_pixels"
    LOGIN_PAGE = "login_page"
    CORRUPT = "corrupt"
    ENCRYPTED = "encrypted"
    NO_TEXT = "no_text"
    TOO_COMPLEX = "too_complex"


class UnreadableAttachment(Exception):
    def __init__(self, code: AttachmentProblem) -> None:
        super().__init__(code)
        self.code = code


@dataclass(frozen=True)
class Picture:
    """Upright, opaque and without metadata. The tiles run from top to bottom; most pictures have one."""

    tiles: list[bytes] = field(repr=False)
    media_type: str
    width: int
    height: int


@dataclass(frozen=True)
class PdfText:
    """The first `pages_read` pages: their text, and a PNG of each one that is a scan."""

    text: str = field(repr=False)
    pages: int
    pages_read: int
    scanned_pages: list[bytes] = field(repr=False)
    complete: bool = True


def read_attachment(data: bytes, *, cap: Cap = CAP) -> Picture | PdfText:
    if not data:
        raise UnreadableAttachment(AttachmentProblem.EMPTY)
    try:
        match sniff(data):
            case FileType.PICTURE:
                return run_capped(cap, _read_picture, data)
            case FileType.PDF:
                return run_capped(cap, _read_pdf, data)
            case FileType.HTML:
                raise UnreadableAttachment(AttachmentProblem.LOGIN_PAGE)
            case _:
                raise UnreadableAttachment(AttachmentProblem.UNSUPPORTED_TYPE)
    except (BadPicture, BadPdf) as error:
        raise UnreadableAttachment(AttachmentProblem(error.fault)) from None
    except CapExceeded as error:
        problem = AttachmentProblem.CORRUPT if error.reason == "crash" else AttachmentProblem.TOO_COMPLEX
        raise UnreadableAttachment(problem) from None


def _read_picture(data: bytes) -> Picture:
    original = open_picture(data)
    is_photo = original.format in {"JPEG", "MPO", "HEIF", "WEBP"}
    picture = upright_rgb(original)
    pieces = _tiles(picture)
    tiles = [encode(piece, photo=is_photo) for piece in pieces]
    if not is_photo and any(len(tile.data) > MAX_LOSSLESS_BYTES for tile in tiles):
        tiles = [encode(piece, photo=True) for piece in pieces]
    return Picture([tile.data for tile in tiles], tiles[0].media_type, picture.width, picture.height)


def _tiles(picture: "Image") -> list["Image"]:
    if picture.height <= max(LONGEST_SIDE, picture.width * TALLEST_SHAPE):
        return [_scaled(picture, LONGEST_SIDE / max(picture.size))]
    for width in TILE_WIDTHS:
        height = picture.height * min(1, width / picture.width)
        count = math.ceil((height - TILE_OVERLAP) / (TILE_HEIGHT - TILE_OVERLAP))
        if count <= MAX_TILES:
            strip = _scaled(picture, width / picture.width)
            step = (strip.height - TILE_OVERLAP) / count
            edges = [(round(step * index), round(step * (index + 1)) + TILE_OVERLAP) for index in range(count)]
            return [strip.crop((0, top, strip.width, bottom)) for top, bottom in edges]
    raise BadPicture("too_many_pixels")


def _scaled(picture: "Image", factor: float) -> "Image":
    if factor >= 1:
        return picture
    return picture.resize((max(1, round(picture.width * factor)), max(1, round(picture.height * factor))))


def _read_pdf(data: bytes) -> PdfText:
    texts: list[str] = []
    scans: list[bytes] = []
    with open_pdf(data) as pdf:
        pages = len(pdf)
        for index in range(min(pages, MAX_PDF_PAGES)):
            page = pdf[index]
            text = page_text(page)
            if looks_scanned(page, text):
                if len(scans) == MAX_SCANNED_PAGES:
                    break
                scans.append(render(page))
            texts.append("" if is_garbled(text) else text)
            if sum(map(len, texts)) > MAX_PDF_CHARACTERS:
                break
    text = "\n\n".join(filter(None, texts))
    if not text and not scans:
        raise UnreadableAttachment(AttachmentProblem.NO_TEXT)
    complete = len(texts) == pages and len(text) <= MAX_PDF_CHARACTERS
    return PdfText(text[:MAX_PDF_CHARACTERS], pages, len(texts), scans, complete)
