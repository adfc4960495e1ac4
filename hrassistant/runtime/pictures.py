"""Opens pictures that came from outside. Pillow is loaded on first use, because most files hold none."""

import io
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hrassistant.runtime.marking import gettext_noop

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "HEIF", "BMP", "TIFF")
SHOWN_AS_THEY_ARE = {"PNG": "png", "JPEG": "jpg", "GIF": "gif"}

Fault = Literal["unsupported_type", "too_many_pixels", "corrupt"]
EXPLANATIONS: dict[Fault, str] = {
    "unsupported_type": gettext_noop("its format cannot be shown"),
    "too_many_pixels": gettext_noop("it has more than %(limit)d million pixels") % {"limit": MAX_PIXELS // 1_000_000},
    "corrupt": gettext_noop("it is damaged"),
}


class BadPicture(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return EXPLANATIONS[self.fault]


@dataclass(frozen=True)
class EncodedPicture:
    data: bytes
    extension: str

    @property
    def media_type(self) -> str:
        return "image/jpeg" if self.extension == "jpg" else f"image/{self.extension}"


def open_picture(data: bytes) -> "Image":
    """Decode a whole picture, having checked its size from the header."""
    import pillow_heif
    from PIL import Image

    from hrassistant.filetypes import FileType, sniff

    if sniff(data) is not FileType.PICTURE:
        raise BadPicture("unsupported_type")
    pillow_heif.register_heif_opener()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = Image.open(io.BytesIO(data), formats=FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise BadPicture("too_many_pixels")
            picture.load()
    except Image.DecompressionBombError as error:
        raise BadPicture("too_many_pixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise BadPicture("corrupt") from error
    return picture


def upright_rgb(picture: "Image") -> "Image":
    """The picture as a person sees it on a white page, with none of its metadata."""
    from PIL import Image, ImageOps

    with suppress(OSError, ValueError, SyntaxError, TypeError):  # Damaged metadata does not spoil the pixels.
        picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # Sixteen-bit grey would be clipped to white.
        picture = picture.convert("I").point(lambda level: level / 256).convert("L")
    flat = Image.new("RGB", picture.size, "white")
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        flat.paste(picture, mask=picture)
    else:
        flat.paste(picture.convert("RGB"))
    return flat


def encode(picture: "Image", *, photo: bool = False) -> EncodedPicture:
    output = io.BytesIO()
    if photo:
        picture.save(output, "JPEG", quality=88)
    else:
        picture.save(output, "PNG", compress_level=3)
    return EncodedPicture(output.getvalue(), "jpg" if photo else "png")


def displayable(data: bytes) -> EncodedPicture:
    """The same bytes when every Slack client shows them, or else a conversion."""
    picture = open_picture(data)
    if extension := SHOWN_AS_THEY_ARE.get(picture.format or ""):
        return EncodedPicture(data, extension)
    return encode(upright_rgb(picture), photo=picture.format in {"HEIF", "MPO"})


def cropped(data: bytes, margins: list[float]) -> bytes:
    """Office keeps what its author cropped away, which is often a colleague's name or pay.

    `margins` are the shares that are cut off at the left, top, right and bottom.
    """
    if not any(margins):
        return data
    try:
        picture = open_picture(data)
    except BadPicture:
        return data  # Whoever shows it reports it.
    width, height = picture.size
    left, top = round(width * margins[0]), round(height * margins[1])
    right, bottom = round(width * (1 - margins[2])), round(height * (1 - margins[3]))
    visible = picture.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    return encode(upright_rgb(visible), photo=picture.format == "JPEG").data
