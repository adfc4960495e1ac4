"""Turns what came with a message into checked pictures and text, each piece apart. What fails is noted by name."""

import re
from collections.abc import Sequence

from agent.inference.catalog import Priority
from agent.inference.chat import ImagePart, chat_reads_pictures
from agent.inference.errors import InferenceError
from agent.inference.ocr import read_picture
from agent.messages.file_content import PdfText, UnreadableAttachment, read_attachment
from agent.messages.files import MAX_BYTES, MAX_FILES, Downloaded, Skipped
from agent.messages.quoted import Quoted
from agent.support import phrases
from agent.support.scrubbing import LINK
from agent.support.turn.types import Attachment, Question, Trace, Unread
from artifacts.fetching import FetchError, fetch
from artifacts.media import PICTURES

MAX_TEXT = 12_000
_PICTURE_LINK = re.compile(r"^gs://|^\w+://files\.slack\.com/|\.(?:png|jpe?g|gif|webp|heic)(?:[?#]|$)", re.IGNORECASE)


def read(question: Question, files: Sequence[Downloaded | Skipped] | None, trace: Trace) -> None:
    """Without `files`, nothing may be fetched. Forwards and tables cost nothing to read."""
    trace.attachments += [_quoted(piece, question.language) for piece in question.quoted]
    if files is not None:
        read_files(files, question.language, trace)
        read_picture_links(question, trace)


def _quoted(piece: Quoted, language: str) -> Attachment:
    name = (phrases.FORWARD if piece.kind == "forward" else phrases.TABLE)(language)
    is_partial = piece.is_partial or len(piece.text) > MAX_TEXT
    return Attachment(name, piece.text[:MAX_TEXT], is_partial=is_partial, origin=piece.kind)


def read_files(files: Sequence[Downloaded | Skipped], language: str, trace: Trace) -> None:
    for file in files:
        result = _read(file, trace) if isinstance(file, Downloaded) else file
        if isinstance(result, Attachment):
            trace.attachments.append(result)
        else:
            note_skipped(result, language, trace)


def note_skipped(file: Skipped, language: str, trace: Trace) -> None:
    trace.unread.append(Unread(file.name, file.code, file.tell(language)))


def picture_links(text: str) -> list[str]:
    return [url for url in dict.fromkeys(LINK.findall(text)) if _PICTURE_LINK.search(url)]


def read_picture_links(question: Question, trace: Trace) -> None:
    for position, url in enumerate(picture_links(question.text)):
        if position < MAX_FILES:
            read_link(url, question, trace)
        else:
            note_skipped(Skipped(phrases.LINKED_PICTURE(question.language), "too_many"), question.language, trace)


def read_link(url: str, question: Question, trace: Trace) -> None:
    """Fetching comes first and is code's decision. Only the checked picture goes further."""
    name = phrases.LINKED_PICTURE(question.language)
    try:
        fetched = fetch(url, allowed_domains=question.allowed_domains, max_bytes=MAX_BYTES, accept=PICTURES)
    except FetchError as error:
        notice = phrases.LINK_UNREAD(question.language, reason=error.tell(question.language))
        trace.unread.append(Unread(name, error.code.value, notice))
    else:
        read_files([Downloaded(name, fetched.data)], question.language, trace)


def _read(file: Downloaded, trace: Trace) -> Attachment | Skipped:
    try:
        content = read_attachment(file.data)
    except UnreadableAttachment as problem:
        return Skipped(file.name, problem.code.value)
    if isinstance(content, PdfText):
        # A PDF never goes to the vision model; its scanned pages are read here.
        texts, pictures, images, partial = [content.text], content.scanned_pages, [], not content.complete
    else:
        texts, pictures, partial = [], content.tiles, False
        images = [ImagePart(content.media_type, tile) for tile in content.tiles]
    why_empty = "no_text"
    try:
        # Also when a vision model is set: search and triage need words before its first call.
        texts += [read_picture(picture, priority=Priority.CHAT) for picture in pictures]
    except InferenceError as error:
        trace.faults.append(f"ocr:{error.code}")
        why_empty, partial = "reader_down", not images
    text = "\n".join(texts).replace("\x00", "").strip()
    if not text and not (images and chat_reads_pictures()):
        return Skipped(file.name, why_empty)
    return Attachment(file.name, text[:MAX_TEXT], images, is_partial=partial or len(text) > MAX_TEXT)
