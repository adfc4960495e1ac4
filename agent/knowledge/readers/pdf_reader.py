"""PDFs. Each page is parsed and let go, so that memory follows the text kept and not the number of pages."""

import io
import logging
from typing import Any

import pdfplumber

from agent.inference.errors import InferenceError
from agent.inference.ocr import read_picture
from agent.knowledge.readers.blocks import Problem, UnreadableFile, WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.limits import check_page_count
from agent.knowledge.readers.pdf_content import Box
from agent.knowledge.readers.pdf_flow import Flow, Page, arrange, drop_furniture
from agent.knowledge.readers.pdf_layout import INK_DOTS_PER_POINT, Figure, Layout, layout_of
from agent.knowledge.readers.pdf_lines import Line
from agent.knowledge.readers.pdf_tables import RuledTable
from agent.knowledge.readers.text_reader import add_paragraph, paragraphs
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.pdf_pages import BadPdf, is_garbled, looks_scanned, open_pdf, page_text, render
from hrassistant.runtime.pictures import encode

FIGURE_DOTS_PER_POINT = 2.5
FIGURE_LONGEST_SIDE = 2000
INK_LONGEST_SIDE = 4000
FEWEST_NEW_CHARACTERS = 10
DIAGRAM = gettext_noop(
    "Page %(number)d has a diagram. A picture of the page is attached, but only the diagram's words can be searched."
)

# It remarks on every odd font, and may quote the file.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


def read_pdf(data: bytes, document: DocumentBuilder) -> None:
    try:
        with open_pdf(data) as pdf:
            check_page_count(len(pdf))
            pages = _Scanner(pdf, document).read(data)
            drop_furniture(pages)
            _write(pdf, pages, document)
    except BadPdf as error:
        if error.fault == "corrupt":
            raise
        message = gettext_noop("The PDF is protected by a password. Save a copy without the password.")
        raise UnreadableFile(Problem.ENCRYPTED, message) from error


class _Scanner:
    """PDFium judges and draws each page. pdfminer, which is slower, tells what it is made of."""

    def __init__(self, pdf: Any, document: DocumentBuilder) -> None:
        self._pdf = pdf
        self._document = document
        self._unreadable: set[int] = set()

    def read(self, data: bytes) -> list[Page]:
        try:
            layouts = pdfplumber.open(io.BytesIO(data)).pages
        except Exception:  # PDFium repairs files that pdfminer gives up on, and its drawing can still be read.
            layouts = []
        if len(layouts) != len(self._pdf):
            layouts = []
        pages = [self._page(index, layouts[index] if layouts else None) for index in range(len(self._pdf))]
        self._document.page = None
        if scanned := [page.number for page in pages if page.scanned_lines]:
            message = gettext_noop("Read by OCR, so check names, figures and tables: page %(pages)s.")
            self._document.warn(WarningCode.READ_BY_OCR, message % {"pages": _ranges(scanned)})
        # A watermark must not pass for the text of a document whose every page failed.
        has_read = any(page.items or page.scanned_lines for page in pages if page.number not in self._unreadable)
        layers = {" ".join(line.text for line in page.lines) for page in pages if page.lines}
        return pages if has_read or len(layers) > 1 else []

    def _page(self, index: int, layout: Any) -> Page:
        from pypdfium2 import PdfiumError

        page = Page(index + 1, Box(0, 0, 1, 1))
        try:
            source = self._pdf[index]
            text = page_text(source)
            laid_out = _layout(layout, source)
            page.box, page.items = Box(0, 0, *source.get_size()), laid_out.items
            self._document.page = page.number
            for doubt in laid_out.doubts:
                self._document.warn(WarningCode.DOUBTFUL, doubt.message % {"near": doubt.near}, doubt.near)
            found = "".join(item.text for item in page.items if isinstance(item, Line))
            # Text that runs sideways or that pdfminer cannot decode is there to be seen, and so to be read.
            missed = laid_out.characters < len("".join(set(text.split()))) / 3
            if missed or is_garbled(found) or is_garbled(text):
                page.items = [item for item in page.items if isinstance(item, Figure)]
                self._scan(page, source, layer=text if looks_scanned(source, text) and not is_garbled(text) else "")
            elif looks_scanned(source, text):
                self._scan(page, source, layer=text)
            source.close()
        except PdfiumError:
            self._give_up(page, gettext_noop("it is damaged"))
        return page

    def _scan(self, page: Page, source: Any, layer: str) -> None:
        """Read what the page shows beyond the words of its text `layer`."""
        page.is_scan = True
        try:
            lines = [line.strip() for line in read_picture(render(source)).split("\n") if line.strip()]
        except InferenceError as error:
            self._give_up(page, gettext_noop("it is a scan, and OCR failed (%(fault)s)") % {"fault": error})
            return
        known = "".join(layer.split())
        new = [line for line in lines if len(line) < 4 or "".join(line.split()) not in known]
        if len("".join(new)) < FEWEST_NEW_CHARACTERS:
            self._give_up(page, gettext_noop("it is a picture in which no words could be made out"))
        else:
            page.scanned_lines = new

    def _give_up(self, page: Page, reason: str) -> None:
        self._unreadable.add(page.number)
        self._document.page = page.number
        message = gettext_noop("Page %(number)d could not be read: %(reason)s.")
        self._document.warn(WarningCode.UNREADABLE_PAGE, message % {"number": page.number, "reason": reason})


def _layout(page: Any, source: Any) -> Layout:
    if page is None:
        return Layout()
    try:
        scale = min(INK_DOTS_PER_POINT, INK_LONGEST_SIDE / max(*source.get_size(), 1))
        return layout_of(page, source.render(scale=scale, grayscale=True).to_pil())
    except MemoryError:
        raise
    except Exception:  # The page then goes to OCR, and is listed if that fails too.
        return Layout()


def _write(pdf: Any, pages: list[Page], document: DocumentBuilder) -> None:
    flow = Flow(pages, document)
    arrange(pages)
    for page in pages:
        scanned = page.scanned_lines
        diagrams = [item for item in page.items if isinstance(item, Figure) and item.is_diagram]
        for item in page.items:
            if isinstance(item, Line):
                flow.add_line(item, page)
            elif isinstance(item, RuledTable):
                flow.add_table(item, page)
            else:
                flow.flush()
                _add_scanned(scanned, page, document)
                scanned = []
                # The whole page is shown, as a diagram's key and notes may be anywhere on it.
                box = page.box if item.is_diagram else item.box
                document.place(document.keep_picture(_drawing(pdf, page, box), f"page-{page.number}"))
        if diagrams:
            labels = (line.text for line in page.lines if line.box.meets(diagrams[0].box))
            document.page = page.number
            document.warn(WarningCode.DOUBTFUL, DIAGRAM % {"number": page.number}, next(labels, ""))
        if scanned:
            flow.flush()
            _add_scanned(scanned, page, document)
    flow.flush()


def _add_scanned(lines: list[str], page: Page, document: DocumentBuilder) -> None:
    document.page = page.number
    for paragraph in paragraphs(lines):
        add_paragraph(document, paragraph)


def _drawing(pdf: Any, page: Page, box: Box) -> bytes:
    """Drawn, not extracted, so that arrows and black-outs over a screenshot stay on it."""
    source = pdf[page.number - 1]
    scale = min(FIGURE_DOTS_PER_POINT, FIGURE_LONGEST_SIDE / max(box.right - box.left, box.bottom - box.top))
    cut = (box.left - page.box.left, page.box.bottom - box.bottom, page.box.right - box.right, box.top - page.box.top)
    picture = source.render(scale=scale, crop=cut).to_pil().convert("RGB")
    source.close()
    return encode(picture, photo=picture.getcolors(20_000) is None).data


def _ranges(numbers: list[int]) -> str:
    present = set(numbers)
    starts, ends = (n for n in numbers if n - 1 not in present), (n for n in numbers if n + 1 not in present)
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
