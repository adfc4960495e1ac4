"""What a file really is, told from its bytes, and the text that it holds."""

import codecs
import io
import re
import zipfile
from enum import StrEnum
from typing import Literal

from hrassistant.runtime.marking import gettext_noop

MAX_UNPACKED_BYTES = 500 * 1024 * 1024
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
HTML_OPENING = re.compile(rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b")
# What Windows, Excel and WPS write in Chinese and English locales when they do not write Unicode.
LEGACY_ENCODINGS = ["gb18030", "cp950", "cp1252"]
WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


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


def decode_text(data: bytes) -> str:
    """Statistics misjudge a file that is ASCII but for a name or two, so they are the last resort."""
    is_wide = data[:1000].rstrip(b"\0").count(0) > 2 or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide:
        data = data.replace(b"\0", b"")
        if (text := _decoded(data, "utf-8-sig")) is not None:
            return text
        if (text := _decoded(data, "gb18030")) and _is_everyday_chinese(text):
            return text
        if not re.search(rb"[\x80-\xff]{3}", data) and (text := _decoded(data, "cp1252")):
            return text
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=WIDE_ENCODINGS if is_wide else LEGACY_ENCODINGS).best()
    if best is None:
        raise BadFile(
            "corrupt", gettext_noop("The file is not text, or its encoding cannot be told. Save it as UTF-8.")
        )
    return str(best)


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _is_everyday_chinese(text: str) -> bool:
    """Read as GB18030, accented Latin gives rare characters inside words, and Big5 gives Japanese kana."""
    plain = len(text.encode("ascii", "ignore"))
    foreign = len(text) - plain
    everyday = (len(re.sub(r"(?<=[A-Za-z])[^\x00-\x7f](?=[a-z])", "", text).encode("gb2312", "ignore")) - plain) / 2
    return everyday >= foreign / 2 and sum(1 for _ in re.finditer("[\u3040-\u30ff]", text)) <= foreign / 50


def _members(data: bytes) -> list[zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return []
