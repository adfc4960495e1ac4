"""What a file really is, told from its bytes, and the text that it holds."""

import codecs
import io
import re
import zipfile
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from hrassistant.runtime.marking import gettext_noop

MAX_UNPACKED_BYTES = 500 * 1024 * 1024
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
HTML_OPENING = re.compile(rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b")
UNICODE_AND_GB = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
# The last two are told from GB18030 by statistics, which need sentences: a name or two in a list is too little.
ENCODINGS = (*UNICODE_AND_GB, "cp1252", "cp950")
ENCODING_CHOICES = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "gb18030": "GB18030, GBK",
    "cp950": "Big5",
    "windows-1252": "Windows-1252",
}


class FileType(StrEnum):
    PDF = "application/pdf"
    DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
    OLE = "application/x-ole-storage"
    ZIP = "application/zip"
    HTML = "text/html"
    PICTURE = "image/*"
    OTHER = "application/octet-stream"


OFFICE_FOLDERS = {"word/": FileType.DOCX, "xl/": FileType.XLSX, "ppt/": FileType.PPTX}
PICTURE_SIGNATURE = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)|II\*\0|MM\0\*|BM....\0\0\0\0"
)

BadFileCode = Literal["empty", "encrypted", "old_office", "corrupt", "too_large", "unsupported_type"]


class BadFile(Exception):
    """The message names the cause and the remedy."""

    def __init__(self, code: BadFileCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def sniff(data: bytes) -> FileType:
    if PICTURE_SIGNATURE.match(data):
        return FileType.PICTURE
    if data.startswith(OLE_SIGNATURE):
        return FileType.OLE
    if data.startswith(b"PK\x03\x04"):
        names = [member.filename for member in _members(data)]
        kinds = (kind for folder, kind in OFFICE_FOLDERS.items() if any(name.startswith(folder) for name in names))
        return next(kinds, FileType.ZIP)
    if re.search(rb"(?:\A|[\r\n\0])\s*%PDF-\d", data[:1024].removeprefix(codecs.BOM_UTF8)):
        return FileType.PDF
    return FileType.HTML if HTML_OPENING.match(data[:4096].removeprefix(codecs.BOM_UTF8)) else FileType.OTHER


def check_readable(data: bytes) -> FileType:
    """The file's type, unless it is one that no parser should be given."""
    if not data.strip():
        raise BadFile("empty", gettext_noop("The file is empty. Check that it was saved, and choose it again."))
    kind = sniff(data)
    members = _members(data) if data.startswith(b"PK\x03\x04") else []
    locked_office = kind is FileType.OLE and "EncryptedPackage".encode("utf-16-le") in data
    if locked_office or any(member.flag_bits & 1 for member in members):
        raise BadFile(
            "encrypted", gettext_noop("The file is protected by a password. Save a copy without the password.")
        )
    if kind is FileType.OLE:
        message = gettext_noop(
            "The file is in an old Office format. Open it in Office or WPS and save it as DOCX, XLSX or PPTX."
        )
        raise BadFile("old_office", message)
    if kind is FileType.ZIP and not members:
        raise BadFile("corrupt", gettext_noop("The file is damaged or incomplete. Save or download it again."))
    # zipfile never yields more than a member's stated size, so the stated sizes can be trusted.
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise BadFile(
            "too_large",
            gettext_noop("The file unpacks to more than %(limit)d MB. Split it.") % {"limit": MAX_UNPACKED_BYTES >> 20},
        )
    return kind


def decode_text(data: bytes, encoding: str = "", *, among: Sequence[str] = ENCODINGS) -> str:
    """The one place where a user's bytes become text. `encoding` names theirs, when they know it."""
    import chardet

    # chardet matches nothing when a file's only Chinese is one word repeated, such as 上海 in each row.
    options: dict[str, Any] = {"max_bytes": len(data) + 1, "no_match_encoding": "gb18030", "compat_names": False}
    name = encoding or chardet.detect(data, include_encodings=among, **options)["encoding"]
    try:
        return data.decode(name or "").removeprefix("\ufeff")
    except (LookupError, ValueError):
        if encoding:
            message = gettext_noop("The file is not in the encoding “%(name)s”. Name another, or save it as UTF-8.")
            raise BadFile("corrupt", message % {"name": encoding[:40]}) from None
        message = gettext_noop(
            "The file is not text, or its encoding cannot be told. Save it as UTF-8, or name its encoding: "
            "Excel in English writes windows-1252."
        )
        raise BadFile("corrupt", message) from None


def _members(data: bytes) -> list[zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return []
