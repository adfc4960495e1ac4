"""Chooses the reader for a file by its bytes, and turns every failure into a cause and a remedy."""

import re
from pathlib import Path

from agent.knowledge.readers import limits
from agent.knowledge.readers.blocks import Heading, ParsedDocument, PictureRef, Problem, Table, Text, UnreadableFile
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.links import LinkResolver
from agent.knowledge.readers.sheet_reader import read_sheets
from agent.knowledge.readers.text_reader import read_text
from hrassistant.filetypes import BadFile, FileType, check_readable, decode_text
from hrassistant.runtime.capped import Cap, CapExceeded, CappedProcess, run_capped
from hrassistant.runtime.marking import gettext_noop

MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx"})
HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml"})
CSV_SUFFIXES = frozenset({".csv", ".tsv"})
TEXT_SUFFIXES = MARKDOWN_SUFFIXES | HTML_SUFFIXES | CSV_SUFFIXES | {".txt", ".text"}
# The old Office suffixes are listed so that a folder import reports such files and does not pass over them.
OFFICE_SUFFIXES = frozenset({".pdf", ".docx", ".xlsx", ".xlsm", ".pptx", ".doc", ".xls", ".ppt", ".wps", ".et"})
ARCHIVE_SUFFIXES = frozenset({".mht", ".mhtml"})
DOCUMENT_SUFFIXES = TEXT_SUFFIXES | OFFICE_SUFFIXES | ARCHIVE_SUFFIXES
PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".bmp", ".tif", ".tiff"})
# The headers of a MIME message, as far as the one that says that it holds a page.
WEB_ARCHIVE = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:(?:[\w-]+:|[ \t]).*\n)*?content-type:\s*(?:multipart/related|text/html)"
)

DAMAGED = gettext_noop(
    "The file is damaged or incomplete. Open it in the program that made it, save a new copy and import that."
)
WEB_PAGE = gettext_noop(
    "The file is a web page, perhaps a sign-in page saved in place of the document. Download it again."
)
UNSUPPORTED = gettext_noop(
    "This kind of file cannot be read. Save it as DOCX, PDF, XLSX, CSV, PPTX, HTML, Markdown or text."
)


def read_file(path: Path | str, *, root: Path | str | None = None, caption: str = "") -> ParsedDocument:
    """Read one file in this process.

    Pictures and forms that the file links to are looked for inside `root`, by default its own folder.
    `caption` describes a file that is itself a picture.
    """
    path = Path(path)
    document = DocumentBuilder()
    try:
        _read(path, _contents(path), document, Path(root or path.parent), caption)
    except BadFile as error:
        raise UnreadableFile(Problem(error.code), error.message) from error
    except (UnreadableFile, MemoryError):
        raise
    except Exception as error:  # Each parser has its own ways to fail on damaged input, few of them documented.
        raise UnreadableFile(Problem.CORRUPT, DAMAGED) from error
    parsed = document.finish(path.stem)
    if not _has_content(parsed):
        cause = gettext_noop("No text was found in the file.")
        remedy = gettext_noop("Add the text, or import a clearer copy.")
        raise UnreadableFile(Problem.NO_TEXT, " ".join([cause, *map(str, parsed.warnings[:3]), remedy]))
    return parsed


def read_file_safely(
    path: Path | str,
    *,
    root: Path | str | None = None,
    caption: str = "",
    seconds: float = limits.MAX_SECONDS,
    memory_bytes: int = limits.MAX_MEMORY_BYTES,
    process: CappedProcess | None = None,
) -> ParsedDocument:
    """`read_file` in a subprocess, so that no file can hang, exhaust or crash the caller."""
    run = process.run if process else run_capped
    try:
        return run(Cap(seconds, memory_bytes, low_priority=True), read_file, path, root=root, caption=caption)
    except CapExceeded as error:
        remedy = gettext_noop("Split it into smaller files and import those.")
        match error.reason:
            case "time":
                message = gettext_noop("Reading the file took more than %(limit)s seconds.") % {"limit": f"{seconds:g}"}
                raise UnreadableFile(Problem.TIMED_OUT, f"{message} {remedy}") from error
            case "memory":
                limit = memory_bytes // limits.MEGABYTE
                message = gettext_noop("Reading the file needed more than %(limit)d MB of memory.") % {"limit": limit}
                raise UnreadableFile(Problem.OUT_OF_MEMORY, f"{message} {remedy}") from error
            case "crash":
                raise UnreadableFile(Problem.CORRUPT, DAMAGED) from error


def _has_content(parsed: ParsedDocument) -> bool:
    """A heading alone says nothing, and a picture alone could never be found."""
    if any(isinstance(block, Text | Table) for block in parsed.blocks):
        return True
    captioned = any(isinstance(block, PictureRef) and block.caption for block in parsed.blocks)
    return captioned or (bool(parsed.pictures) and any(isinstance(block, Heading) for block in parsed.blocks))


def _contents(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableFile(Problem.MISSING, gettext_noop("There is no file of that name. Check the path."))
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            limit = limits.MAX_FILE_BYTES // limits.MEGABYTE
            message = gettext_noop("The file is larger than %(limit)d MB. Compress its pictures, or split it.")
            raise UnreadableFile(Problem.TOO_LARGE, message % {"limit": limit})
        return path.read_bytes()
    except OSError as error:
        message = gettext_noop("The file could not be opened (%(reason)s). Check its permissions.")
        raise UnreadableFile(Problem.MISSING, message % {"reason": error.strerror}) from error


def _read(path: Path, data: bytes, document: DocumentBuilder, root: Path, caption: str) -> None:
    # Each parser is imported where it is needed: a subprocess starts for every file, and they are slow to load.
    kind, suffix = check_readable(data), path.suffix.lower()
    if kind is FileType.PDF:
        from agent.knowledge.readers.pdf_reader import read_pdf

        read_pdf(data, document)
    elif kind is FileType.DOCX:
        from agent.knowledge.readers.docx_reader import read_docx

        read_docx(data, document)
    elif kind is FileType.PPTX:
        from agent.knowledge.readers.pptx_reader import read_pptx

        read_pptx(data, document)
    elif kind is FileType.PICTURE:
        from agent.knowledge.readers.picture_reader import read_lone_picture

        read_lone_picture(data, path, caption, document)
    elif suffix in {*ARCHIVE_SUFFIXES, ".doc"} and WEB_ARCHIVE.match(data[:4096]):
        from agent.knowledge.readers.html_reader import read_web_archive

        read_web_archive(data, document, LinkResolver(document, path, root))
    elif kind is FileType.XLSX or (kind is FileType.OTHER and suffix in CSV_SUFFIXES):
        read_sheets(data, document)
    elif (kind is not FileType.ZIP and suffix in TEXT_SUFFIXES) or (
        kind is FileType.HTML and suffix in {".doc", ".xls"}
    ):
        _read_text(decode_text(data), suffix, kind, document, LinkResolver(document, path, root))
    elif kind is FileType.HTML and suffix in OFFICE_SUFFIXES:
        raise UnreadableFile(Problem.CORRUPT, WEB_PAGE)
    elif suffix in {".doc", ".xls", ".ppt", ".wps", ".et"}:
        raise UnreadableFile(Problem.OLD_OFFICE, UNSUPPORTED)
    elif suffix in OFFICE_SUFFIXES | PICTURE_SUFFIXES | ARCHIVE_SUFFIXES:
        raise UnreadableFile(Problem.CORRUPT, DAMAGED)
    else:
        raise UnreadableFile(Problem.UNSUPPORTED_TYPE, UNSUPPORTED)


def _read_text(text: str, suffix: str, kind: FileType, document: DocumentBuilder, links: LinkResolver) -> None:
    if suffix in MARKDOWN_SUFFIXES:
        from agent.knowledge.readers.markdown_reader import read_markdown

        read_markdown(text, document, links)
    elif kind is FileType.HTML or suffix in HTML_SUFFIXES:
        from agent.knowledge.readers.html_reader import read_html

        read_html(text, document, links)
    else:
        read_text(text, document)
