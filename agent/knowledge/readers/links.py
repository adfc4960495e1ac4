"""Links and pictures inside Markdown text, and the files beside a page that they point to."""

import base64
import binascii
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from agent.knowledge.readers import limits, marks
from agent.knowledge.readers.blocks import EmbeddedFile, WarningCode
from agent.knowledge.readers.builder import DocumentBuilder, FileRef
from hrassistant.filetypes import FileType, sniff
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.pictures import BadPicture, open_picture

# A label runs on over escaped brackets, so one that could start at any of them would be read once for each.
OPENING = r"(?:(?<!\\)\[|\[(?=[^\[\]]*+(?<!\\)\]))"
LABEL = r"(?:\\.|[^\[\]\\]|\[[^\[\]]*\])*+"
TARGET = r"""\(\s*+(?:<(?P<angled>[^<>\n]*)>|(?P<bare>(?:[^()"\n]|\([^()\n]*\))*+))\s*+(?:"[^"]*"\s*)?\)"""
CODE_SPAN = r"(?P<code>(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))"
PICTURE = re.compile(rf"{CODE_SPAN}|!\[(?P<label>{LABEL})\]{TARGET}")
LINK = re.compile(rf"{CODE_SPAN}|\\?{OPENING}(?P<label>{LABEL})\]{TARGET}")
REMOTE = re.compile(r"(?i)[a-z][a-z\d+.-]+:|//")
FOLLOWABLE = re.compile(r"(?i)https?://|mailto:|tel:")
ICON_PIXELS = 256
FORM_TYPES = {FileType.PDF, FileType.DOCX, FileType.XLSX, FileType.PPTX}
FORM_SUFFIXES = {".pdf", ".docx", ".xlsx", ".pptx"}


def markdown_link(label: str, target: str) -> str:
    if "[" in re.sub(r"\[[^\[\]]*\]", "", label).replace("]", "["):
        label = label.replace("[", "(").replace("]", ")")
    target = target.strip().replace("<", "%3C").replace(">", "%3E").replace("\n", "")
    return f"[{label}](<{target}>)" if re.search(r'[\s()"]', target) else f"[{label}]({target})"


class LinkResolver:
    """Finds what a page refers to: beside it, then in each folder above it, and never outside `root`."""

    def __init__(self, document: DocumentBuilder, page: Path, root: Path) -> None:
        self._document = document
        self._root = root.resolve()
        folder = page.parent.resolve()
        self._folders = [each for each in (folder, *folder.parents) if each.is_relative_to(self._root)]
        self._packed: dict[str, bytes] = {}

    def pack(self, address: str, data: bytes) -> None:
        """Offer a file that came inside the page. The page may name it by any ending of its address."""
        steps = unquote(address).split("/")
        for start in range(len(steps)):
            self._packed.setdefault("/".join(steps[start:]), data)

    def stylesheet(self, target: str) -> str | None:
        data = self._packed.get(unquote(target))
        if data is None and not REMOTE.match(target) and (path := self._find(target)):
            data = path.read_bytes()
        return None if data is None else data.decode("utf-8-sig", "replace")

    def resolve(self, text: str) -> tuple[str, list[FileRef]]:
        """The text without its pictures and local addresses, and the files to place after it."""
        references: list[FileRef] = []

        def picture(found: re.Match[str]) -> str:
            if found["code"]:
                return found[0]
            sign = marks.pictured(found["label"] or _target(found).rpartition("/")[2])
            if sign and not self._is_large(_target(found)):
                return sign
            references.extend(self._picture(_target(found), found["label"]))
            return ""

        def link(found: re.Match[str]) -> str:
            if found["code"] or (FOLLOWABLE.match(_target(found)) and found["label"].strip()):
                return found[0]
            references.extend(self._attachment(_target(found), found["label"]))
            return found["label"]

        return LINK.sub(link, PICTURE.sub(picture, text)), references

    def _is_large(self, target: str) -> bool:
        """A screenshot may well be named check.png."""
        data = _inline_bytes(target) if target.startswith("data:") else self._packed.get(unquote(target))
        if data is None and not REMOTE.match(target) and (path := self._find(target)):
            data = path.read_bytes()
        try:
            return max(open_picture(data or b"").size) > ICON_PIXELS
        except BadPicture:
            return False

    def _picture(self, target: str, caption: str) -> list[FileRef]:
        if target.startswith("data:"):
            return self._document.keep_picture(_inline_bytes(target), "embedded", caption)
        if target and (data := self._packed.get(unquote(target).lstrip("./"))):
            return self._document.keep_picture(data, re.split("[?#]", unquote(target))[0], caption)
        if REMOTE.match(target):
            address = re.split("[?#]", target)[0]  # The query may hold a signature.
            message = gettext_noop(
                "The picture at %(address)s was not fetched. Save it beside the document and link to that file."
            )
            self._document.warn(WarningCode.REMOTE_PICTURE, message % {"address": address})
        elif path := self._find(target):
            return self._document.keep_picture(path.read_bytes(), path.name, caption)
        else:
            message = gettext_noop(
                "The picture %(name)s was not found. Import the folder that holds it with the document."
            )
            self._document.warn(WarningCode.MISSING_PICTURE, message % {"name": target})
        return []

    def _attachment(self, target: str, caption: str) -> list[FileRef]:
        if REMOTE.match(target) or Path(re.split("[?#]", target)[0]).suffix.lower() not in FORM_SUFFIXES:
            return []
        path = self._find(target)
        data = path.read_bytes() if path else b""
        if path and (kind := sniff(data)) in FORM_TYPES:
            return self._document.keep_attachment(EmbeddedFile(path.name, kind.value, data), caption)
        if path:
            message = gettext_noop(
                "The linked file %(name)s is not a readable PDF or Office file, so it cannot be sent to employees."
            )
        else:
            message = gettext_noop("The linked file %(name)s was not found, so it cannot be sent to employees.")
        self._document.warn(WarningCode.MISSING_ATTACHMENT, message % {"name": target})
        return []

    def _find(self, target: str) -> Path | None:
        for candidate in self._candidates(target):
            try:
                path = candidate.resolve()  # Symbolic links too must stay inside the root.
                if path.is_relative_to(self._root) and path.is_file() and path.stat().st_size <= limits.MAX_FILE_BYTES:
                    return path
            except (OSError, ValueError, RuntimeError):
                continue
        return None

    def _candidates(self, target: str) -> Iterator[Path]:
        for spelling in dict.fromkeys([target, unquote(re.split("[?#]", target)[0])]):
            for folder in self._folders:
                yield folder / spelling.replace("\\", "/").lstrip("/")


def _target(found: re.Match[str]) -> str:
    return re.sub(r"(?<!\s)\s+'[^']*'$", "", (found["angled"] or found["bare"] or "").strip())


def _inline_bytes(address: str) -> bytes:
    try:
        return base64.b64decode(unquote(address.partition(",")[2]))
    except (binascii.Error, ValueError):
        return b""
