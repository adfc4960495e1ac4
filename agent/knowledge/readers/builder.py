"""Collects a document as a reader walks through it, and keeps the blocks in their normal form."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from agent.knowledge.readers import limits
from agent.knowledge.readers.blocks import (
    AttachmentRef,
    Block,
    EmbeddedFile,
    Heading,
    ParsedDocument,
    PictureRef,
    Problem,
    ReadWarning,
    Table,
    Text,
    UnreadableFile,
    WarningCode,
)
from agent.knowledge.readers.prose import chapter_level, clean, one_line, without_markup
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.pictures import BadPicture, displayable

FileRef = PictureRef | AttachmentRef
# Each item copies the list so far, so a list longer than this goes on in a new block.
LIST_CHARACTERS = 50_000


class DocumentBuilder:
    def __init__(self) -> None:
        self.title = ""
        self.page: int | None = None
        self.blocks: list[Block] = []
        self.metadata: dict[str, str] = {}
        self._pictures: dict[str, EmbeddedFile] = {}
        self._attachments: dict[str, EmbeddedFile] = {}
        self._keys: dict[bytes, str] = {}
        self._warnings: dict[ReadWarning, None] = {}
        self._stored_bytes = 0
        self._list_is_open = False

    def heading(self, level: int, text: str) -> None:
        if text := one_line(text):
            self._add(Heading(min(max(level, 1), 6), text, self.page))

    def text(self, text: str) -> None:
        if text := _trimmed(text).strip():
            self._add(Text(text, self.page))

    def item(self, line: str) -> None:
        """Add a line, with its indent and marker, to the list that is being written."""
        if not (line := _trimmed(line)).strip():
            return
        last = self.blocks[-1] if self._list_is_open else None
        if isinstance(last, Text) and last.page == self.page and len(last.text) < LIST_CHARACTERS:
            self.blocks[-1] = Text(f"{last.text}\n{line}", self.page)
        else:
            self._add(Text(line, self.page))
        self._list_is_open = True

    def end_list(self) -> None:
        self._list_is_open = False

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        grid = [[_trimmed(cell).strip() for cell in row] for row in (header, *rows)]
        width = max(map(len, grid))
        grid = [row + [""] * (width - len(row)) for row in grid]
        used = [column for column in range(width) if any(row[column] for row in grid)]
        top, *body = (tuple(row[column] for column in used) for row in grid)
        if body := [row for row in body if any(row)]:
            self._add(Table(top, tuple(body), self.page))
        else:
            self.text(" | ".join(dict.fromkeys(top)))

    def place(self, references: Iterable[FileRef]) -> None:
        for reference in references:
            self._add(reference)

    def keep_picture(self, data: bytes, name: str, caption: str = "") -> list[FileRef]:
        """Store a picture and return the reference to place, or warn and return none."""
        if data not in self._keys:
            try:
                picture = displayable(data)
            except BadPicture as error:
                message = gettext_noop("The picture %(name)s was left out: %(reason)s. Replace it with a PNG or JPEG.")
                self.warn(WarningCode.UNREADABLE_PICTURE, message % {"name": name, "reason": error})
                return []
            file_name = f"{PurePosixPath(name).stem}.{picture.extension}"
            self._store(self._pictures, data, EmbeddedFile(file_name, picture.media_type, picture.data))
        return [PictureRef(self._keys[data], one_line(caption), self.page)]

    def keep_attachment(self, file: EmbeddedFile, caption: str) -> list[FileRef]:
        if file.data not in self._keys:
            self._store(self._attachments, file.data, file)
        return [AttachmentRef(self._keys[file.data], one_line(caption), self.page)]

    def warn(self, code: WarningCode, message: str, near: str = "") -> None:
        self._warnings[ReadWarning(code, one_line(message), self.page, one_line(near))] = None

    def last_words(self, length: int) -> str:
        """The end of what has been read, to say where something was left out."""
        for block in reversed(self.blocks):
            if isinstance(block, Heading | Text):
                return one_line(re.sub(r"^[!-~]*", "", block.text[-length:]) if block.text[length:] else block.text)
            if isinstance(block, Table):
                return one_line(max(block.rows[-1], key=len)[-length:])
        return ""

    def finish(self, fallback_title: str) -> ParsedDocument:
        first = next((block for block in self.blocks if not isinstance(block, PictureRef)), None)
        opening = first.text if isinstance(first, Heading) and first.level == 1 else ""
        if chapter_level(opening):
            opening = ""  # As the title, the first part would be named in the citation of every other.
        title = without_markup(one_line(self.title) or opening) or one_line(fallback_title)
        metadata = {one_line(key): one_line(value) for key, value in self.metadata.items()}
        return ParsedDocument(title, self.blocks, self._pictures, list(self._warnings), metadata, self._attachments)

    def _add(self, block: Block) -> None:
        self.blocks.append(block)
        self._list_is_open = False

    def _store(self, files: dict[str, EmbeddedFile], original: bytes, file: EmbeddedFile) -> None:
        self._stored_bytes += len(file.data)
        if self._stored_bytes > limits.MAX_PICTURE_BYTES:
            limit = limits.MAX_PICTURE_BYTES // limits.MEGABYTE
            message = gettext_noop(
                "Its pictures add up to more than %(limit)d MB. Compress them, or split the document."
            )
            raise UnreadableFile(Problem.TOO_LARGE, message % {"limit": limit})
        # A key follows the file's name, so that a corrected picture keeps its key in the next version.
        stem = re.sub(r"[^\w-]+", "-", PurePosixPath(file.name).stem).strip("-")[:60] or "file"
        key, copies = stem, 1
        while key in self._pictures or key in self._attachments:
            copies += 1
            key = f"{stem}-{copies}"
        files[key] = file
        self._keys[original] = key


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in clean(text).split("\n")).strip("\n")
