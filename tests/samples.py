"""Small files of each format, made on the spot."""

import io
import zlib

from PIL import Image, ImageDraw, ImageFont


def saved(document, *args, **options):
    output = io.BytesIO()
    document.save(output, *args, **options)
    return output.getvalue()


def png(colour="red", size=(60, 40)):
    return saved(Image.new("RGB", size, colour), "PNG")


def opened(data):
    return Image.open(io.BytesIO(data))


def lettering(*lines, size=(900, 1200)):
    picture = Image.new("RGB", size, "white")
    ImageDraw.Draw(picture).multiline_text((60, 150), "\n".join(lines), "black", ImageFont.load_default(36), spacing=30)
    return picture


class PdfPage:
    """A page of 600 by 800 points, measured from the top left."""

    def __init__(self):
        self.commands, self.pictures, self.annotations = [], [], []
        self.entries = "/MediaBox [0 0 600 800]"

    def text(self, words, top, left=60, size=11, bold=False, slant=False, font="R", style=""):
        """`style` is operators that apply to these words alone, such as "1 g" for white."""
        matrix = "0.7 0.7 -0.7 0.7" if slant else "1 0 0 1"
        place = f"{matrix} {left} {800 - top - size} Tm"
        return self.draw(f"{style} BT /{'B' if bold else font} {size} Tf {place} ({words}) Tj ET")

    def draw(self, operators):
        self.commands.append(f"q {operators} Q")
        return self

    def stroke(self, *points, style=""):
        path = " ".join(f"{x} {800 - y} {'l' if at else 'm'}" for at, (x, y) in enumerate(points))
        return self.draw(f"{style} {path} S")

    def fill(self, left, top, width, height, grey=0):
        return self.draw(f"{grey} g {left} {800 - top - height} {width} {height} re f")

    def annotate(self, entries, left, top, width, height):
        self.annotations.append(f"<< {entries} /Rect [{left} {800 - top - height} {left + width} {800 - top}] >>")
        return self

    def lines(self, top, *lines, left=60):
        for index, line in enumerate(lines):
            self.text(line, top + 14 * index, left)
        return self

    def cell(self, words, left, top, width=100, height=20):
        self.commands.append(f"{left} {800 - top - height} {width} {height} re S")
        return self.text(words, top + 3, left + 4)

    def row(self, top, *values, left=60):
        for index, value in enumerate(values):
            self.cell(value, left + 100 * index, top)
        return self

    def picture(self, image, top=0, left=0, width=600, height=800):
        self.commands.append(f"q {width} 0 0 {height} {left} {800 - top - height} cm /I{len(self.pictures)} Do Q")
        self.pictures.append(image)
        return self


def pdf(*pages, locked=False):
    objects = [b"<< /Type /Catalog /Pages 2 0 R >>", b""]

    def add(dictionary, stream=None):
        body = f"<< {dictionary} >>" if stream is None else f"<< {dictionary} /Length {len(stream)} >>\nstream\n"
        objects.append(body.encode() + (b"" if stream is None else stream + b"\nendstream"))
        return f"{len(objects)} 0 R"

    def image(picture):
        kind = "/Subtype /Image /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /FlateDecode"
        return add(f"{kind} /Width {picture.width} /Height {picture.height}", zlib.compress(picture.tobytes()))

    names = {"R": "Helvetica", "B": "Helvetica-Bold", "S": "Symbol", "Z": "ZapfDingbats", "W": "Wingdings"}
    fonts = " ".join(f"/{key} " + add(f"/Type /Font /Subtype /Type1 /BaseFont /{name}") for key, name in names.items())
    kids = []
    for page in pages:
        images = " ".join(f"/I{index} {image(picture)}" for index, picture in enumerate(page.pictures))
        resources = f"/Resources << /Font << {fonts} >> /XObject << {images} >> >>"
        contents = add("", "\n".join(page.commands).encode())
        annotations = f"/Annots [{' '.join(page.annotations)}]"
        kids.append(add(f"/Type /Page /Parent 2 0 R {page.entries} {resources} {annotations} /Contents {contents}"))
    objects[1] = f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}] >>".encode()
    lock = add(f"/Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>")
    output, table = bytearray(b"%PDF-1.4\n"), f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(output):010} 00000 n \n"
        output += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = f"/Size {len(objects) + 1} /Root 1 0 R " + (f"/Encrypt {lock} /ID [<00> <00>]" if locked else "")
    return bytes(output) + f"{table}trailer\n<< {trailer} >>\nstartxref\n{len(output)}\n%%EOF\n".encode()
