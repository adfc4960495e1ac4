from itertools import pairwise

import pillow_heif
import pytest
from PIL import Image

from agent.messages.file_content import UnreadableAttachment, read_attachment
from hrassistant.runtime.capped import Cap
from tests.samples import PdfPage, lettering, opened, pdf, png, saved


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "HEIF"])
def test_each_picture_type_is_read_from_its_bytes(kind):
    pillow_heif.register_heif_opener()
    picture = read_attachment(saved(Image.new("RGB", (64, 32), "red"), kind))
    [tile] = map(opened, picture.tiles)
    assert (tile.size, tile.get_format_mimetype()) == ((64, 32), picture.media_type)
    assert tile.getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=8)


def test_a_photo_is_turned_upright_shrunk_and_stripped():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "SecretCamera"})
    [tile] = read_attachment(saved(Image.new("RGB", (3000, 1500)), "JPEG", exif=exif, comment="SecretPlace")).tiles
    assert opened(tile).size == (1024, 2048)
    assert b"Secret" not in tile


def test_transparency_becomes_white():
    [tile] = read_attachment(saved(Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG")).tiles
    assert opened(tile).getpixel((0, 0)) == (255, 255, 255)


def test_a_tall_screenshot_is_cut_into_overlapping_tiles_at_full_size():
    ruler = Image.new("RGB", (1, 6000))
    ruler.putdata([(*divmod(y, 256), 0) for y in range(6000)])
    tiles = list(map(opened, read_attachment(saved(ruler.resize((800, 6000), 0), "PNG")).tiles))
    spans = [[int.from_bytes(tile.getpixel((0, y))[:2]) for y in (0, tile.height - 1)] for tile in tiles]
    assert {tile.width for tile in tiles} == {800} and max(tile.height for tile in tiles) <= 1800
    assert (spans[0][0], spans[-1][1]) == (0, 5999)
    assert all(above[1] - below[0] >= 100 for above, below in pairwise(spans))


def test_a_pdf_gives_its_text_and_a_picture_of_each_scan():
    content = read_attachment(pdf(PdfPage().text("Payslip for May", 100), PdfPage().picture(lettering("Stamp"))))
    assert (content.text, content.pages, content.pages_read, content.complete) == ("Payslip for May", 2, 2, True)
    assert [opened(scan).format for scan in content.scanned_pages] == ["PNG"]


def test_a_long_pdf_says_how_much_was_read():
    content = read_attachment(pdf(*[PdfPage().text("Words", 100)] * 50))
    assert (content.pages, content.pages_read, content.complete) == (50, 30, False)


BAD = {
    "empty": b"",
    "login_page": b"\n<!DOCTYPE html><title>Slack</title>",
    "unsupported_type": b"<svg xmlns='http://www.w3.org/2000/svg'/>",
    "corrupt": png(size=(500, 500))[:200],
    "too_many_pixels": saved(Image.new("1", (9000, 9000)), "PNG"),
    "encrypted": pdf(PdfPage(), locked=True),
    "no_text": pdf(PdfPage()),
}


@pytest.mark.parametrize("code", BAD)
def test_an_unusable_file_fails_by_name(code):
    with pytest.raises(UnreadableAttachment) as failure:
        read_attachment(BAD[code])
    assert failure.value.code == code


def test_a_file_that_takes_too_long_is_given_up():
    with pytest.raises(UnreadableAttachment, match="too_complex"):
        read_attachment(png(), cap=Cap(seconds=0, memory_bytes=2**30))
