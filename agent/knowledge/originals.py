"""A version's original file, in a form that can be shown beside what was read from it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from pathlib import PurePosixPath

from agent.knowledge.doubts import letters
from agent.knowledge.ingestion.storage import contents, keep_file, kept_file
from agent.knowledge.models import Passage, Version
from agent.knowledge.readers.files import PICTURE_SUFFIXES, TEXT_SUFFIXES
from agent.knowledge.readers.limits import MEGABYTE
from artifacts.models import Revision
from hrassistant.filetypes import FileType, decode_text
from hrassistant.runtime.capped import Cap, run_capped
from hrassistant.runtime.office import office_program, to_pdf
from hrassistant.runtime.pdf_pages import page_picture, page_texts
from hrassistant.runtime.pictures import EncodedPicture, displayable

CAP = Cap(seconds=30, memory_bytes=1024 * MEGABYTE)
OFFICE_SUFFIXES = {FileType.DOCX.value: "docx", FileType.XLSX.value: "xlsx", FileType.PPTX.value: "pptx"}
OPENING = 24  # Letters by which a passage is found in its original.


class Form(StrEnum):
    PDF = "pdf"
    PICTURE = "picture"
    OFFICE = "office"  # Laid out by LibreOffice.
    TEXT = "text"
    DOWNLOAD = "download"  # An Office file, where LibreOffice is not installed.


@dataclass(frozen=True)
class Original:
    version: Version  # A correction has no file, so this may be an earlier one.
    file: Revision
    form: Form

    def text(self) -> str:
        return decode_text(contents(self.file))

    def page_texts(self) -> list[str]:
        return run_capped(CAP, page_texts, self._pdf())

    def picture(self, page: int) -> EncodedPicture | None:
        if self.form is Form.PICTURE:
            return run_capped(CAP, displayable, contents(self.file))
        return run_capped(CAP, page_picture, self._pdf(), page) if self.form in {Form.PDF, Form.OFFICE} else None

    def _pdf(self) -> bytes:
        if self.form is Form.PDF:
            return contents(self.file)
        # Laying a file out takes seconds, and each of its pages is asked for by itself.
        document, role = self.version.document, f"pages/{self.file.sha256[:16]}"
        if kept := kept_file(document, role):
            return contents(kept)
        data = to_pdf(contents(self.file), OFFICE_SUFFIXES[self.file.media_type])
        keep_file(document, role, f"{PurePosixPath(self.version.file_name).stem}.pdf", data)
        return data


def original_of(version: Version) -> Original | None:
    uploads = version.document.versions.filter(number__lt=version.number, status=Version.Status.READY)
    source = version if version.source_file else uploads.exclude(source_file=None).order_by("-number").first()
    if source is None or (file := source.source_file) is None:
        return None
    suffix = PurePosixPath(source.file_name).suffix.lower()
    if file.media_type == FileType.PDF:
        return Original(source, file, Form.PDF)
    if file.media_type in OFFICE_SUFFIXES:
        return Original(source, file, Form.OFFICE if office_program() else Form.DOWNLOAD)
    if file.media_type.startswith("image/") or suffix in PICTURE_SUFFIXES:
        return Original(source, file, Form.PICTURE)
    return Original(source, file, Form.TEXT) if file.media_type.startswith("text/") or suffix in TEXT_SUFFIXES else None


def passages_by_part(passages: Sequence[Passage], parts: Sequence[str]) -> list[list[Passage]]:
    """The passages that start in each page or line. One that cannot be found stays with the one before it."""
    spelt = list(map(letters, parts))
    whole, ends = "".join(spelt), list(accumulate(map(len, spelt)))
    found: list[list[Passage]] = [[] for _ in parts]
    position = 0
    for passage in passages if parts else ():
        openings = (letters(line)[:OPENING] for line in re.split(r"[\n|]", passage.text)[:12])
        for opening in sorted(filter(None, openings), key=len, reverse=True)[:3]:
            with suppress(ValueError):
                position = whole.index(opening, position)
                break
        found[min(bisect_right(ends, position), len(parts) - 1)].append(passage)
    return found
