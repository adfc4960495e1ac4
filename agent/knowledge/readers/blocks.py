"""The parsed form of a document: what every reader returns, whatever the file's format."""

from dataclasses import dataclass, field
from enum import StrEnum


@dataclass(frozen=True)
class Heading:
    level: int  # 1 to 6
    text: str
    page: int | None = None


@dataclass(frozen=True)
class Text:
    """A paragraph or a list, in Markdown. A line break in it is a real one: hard wrapping is already undone."""

    text: str
    page: int | None = None


@dataclass(frozen=True)
class Table:
    """Every row is as wide as the header. A merged cell's value is repeated in each cell that it covers.

    The header's cells are empty strings when the source has no header row.
    """

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    page: int | None = None


@dataclass(frozen=True)
class PictureRef:
    """Places `ParsedDocument.pictures[key]` after the text that it illustrates."""

    key: str
    caption: str = ""
    page: int | None = None


@dataclass(frozen=True)
class AttachmentRef:
    """Places `ParsedDocument.attachments[key]`, such as a blank form, after the text that links to it."""

    key: str
    caption: str = ""
    page: int | None = None


Block = Heading | Text | Table | PictureRef | AttachmentRef


@dataclass(frozen=True)
class EmbeddedFile:
    """Bytes that came with a document. The media type was read from the bytes."""

    name: str
    media_type: str
    data: bytes = field(repr=False)


class WarningCode(StrEnum):
    MISSING_PICTURE = "missing_picture"
    REMOTE_PICTURE = "remote_picture"
    UNREADABLE_PICTURE = "unreadable_picture"
    MISSING_ATTACHMENT = "missing_attachment"
    UNREADABLE_PAGE = "unreadable_page"
    READ_BY_OCR = "read_by_ocr"
    LEFT_OUT = "left_out"
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class ReadWarning:
    """Something that a curator should check before publishing."""

    code: WarningCode
    message: str
    page: int | None = None
    # Some words that were read at the doubtful place, by which the review page finds it.
    near: str = ""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class ParsedDocument:
    title: str
    blocks: list[Block]
    pictures: dict[str, EmbeddedFile] = field(default_factory=dict)
    warnings: list[ReadWarning] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    attachments: dict[str, EmbeddedFile] = field(default_factory=dict)


class Problem(StrEnum):
    MISSING = "missing"
    EMPTY = "empty"
    UNSUPPORTED_TYPE = "unsupported_type"
    OLD_OFFICE = "old_office"
    ENCRYPTED = "encrypted"
    CORRUPT = "corrupt"
    NO_TEXT = "no_text"
    TOO_LARGE = "too_large"
    TOO_MANY_PAGES = "too_many_pages"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"


class UnreadableFile(Exception):
    """The message is for a curator: it names the cause and the remedy."""

    def __init__(self, code: Problem, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
