"""The review page: the original beside what was read, with the doubtful places marked."""

import html
import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.views.decorators.clickjacking import xframe_options_sameorigin

from agent.knowledge.admin.pages import find_version
from agent.knowledge.doubts import PASSAGES_PER_PAGE, Doubt, doubts_of, letters
from agent.knowledge.ingestion.storage import StorageFault
from agent.knowledge.models import Passage, Version
from agent.knowledge.originals import Form, original_of, passages_by_part
from agent.knowledge.templatetags.knowledge import as_html
from artifacts.responses import PASSIVE
from hrassistant.filetypes import BadFile
from hrassistant.runtime.capped import CapExceeded
from hrassistant.runtime.office import ConversionFailed
from hrassistant.runtime.pdf_pages import BadPdf
from hrassistant.runtime.pictures import BadPicture

LONGEST_GAP = 20  # Pages with no passage that are shown between two that have some.
MOST_CHARACTERS = 500_000
CANNOT_SHOW = (StorageFault, BadFile, BadPdf, BadPicture, CapExceeded, ConversionFailed)


@dataclass(frozen=True)
class Card:
    passage: Passage
    doubts: list[Doubt]

    @property
    def text(self) -> SafeString:
        return _marked(as_html(self.passage.text), [doubt.near for doubt in self.doubts if doubt.near])


@dataclass
class Spread:
    """One page of the original and what was read from it, or all of an original that has no pages of its own."""

    page: int | None
    cards: list[Card] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


def review_of(version: Version, page_number: str | None) -> dict[str, Any]:
    """What the version's page shows."""
    page = Paginator(version.passages.prefetch_related("assets__revision"), PASSAGES_PER_PAGE).get_page(page_number)
    original, doubts = original_of(version), doubts_of(version)
    cards = [Card(each, [doubt for doubt in doubts if doubt.passage_id == each.pk]) for each in page]
    loose = [doubt for doubt in doubts if not doubt.passage_id and f"?page={page.number}#" in doubt.url]
    is_paged = original is not None and original.form is Form.PDF
    spreads = _by_page(cards, loose) if is_paged else [Spread(None, cards, loose)]
    return {"page": page, "source": original, "spreads": spreads}


@xframe_options_sameorigin
def view_original(request: HttpRequest, version_id: int) -> HttpResponse:
    """For a frame, so that the review page need not wait for LibreOffice."""
    version = find_version(version_id)
    original, parts, is_cut = original_of(version), [], False
    try:
        if original and original.form is Form.TEXT:
            text = original.text()
            parts, is_cut = text[:MOST_CHARACTERS].splitlines(keepends=True), len(text) > MOST_CHARACTERS
        elif original and original.form in {Form.PDF, Form.OFFICE}:
            parts = original.page_texts()
    except CANNOT_SHOW:
        parts = []
    placed = passages_by_part(list(version.passages.only("text")), parts)
    context = {"version": version, "source": original, "parts": list(zip(parts, placed, strict=True)), "is_cut": is_cut}
    return render(request, "knowledge/original.html", context)


def view_page(request: HttpRequest, version_id: int) -> HttpResponse:
    original, number = original_of(find_version(version_id)), request.GET.get("number", "1")
    if original is None or not re.fullmatch("[1-9][0-9]{0,5}", number):
        raise Http404
    try:
        picture = original.picture(int(number))
    except CANNOT_SHOW:
        message = _("The original cannot be shown here. Download it to compare.")
        return HttpResponse(message, "text/plain; charset=utf-8", status=503, headers=PASSIVE)
    if picture is None:
        raise Http404
    return HttpResponse(picture.data, picture.media_type, headers=PASSIVE)


def _by_page(cards: list[Card], doubts: list[Doubt]) -> list[Spread]:
    spreads: list[Spread] = []
    for page, group in groupby(cards, key=lambda card: card.passage.page):
        last = spreads[-1].page if spreads else 0
        if page and last is not None and page - last <= LONGEST_GAP:
            spreads += map(Spread, range(last + 1, page) if spreads or not cards[0].passage.position else ())
        spreads.append(Spread(page, list(group)))
    for doubt in doubts:
        at = sum((spread.page or 0) < (doubt.page or 0) for spread in spreads)
        if at == len(spreads) or spreads[at].page != doubt.page:
            spreads.insert(at, Spread(doubt.page))
        spreads[at].doubts.append(doubt)
    return spreads


def _marked(rendered: str, nears: list[str]) -> SafeString:
    """Marks are put in each piece of text by itself, so that they cross no tag."""
    pieces = re.split("(<[^<>]*>)", rendered)
    texts = list(map(html.unescape, pieces[::2]))
    whole = "".join(texts)
    places = [at for at, character in enumerate(whole) if character.isalnum()]
    starts = ((letters(whole).find(near), len(near)) for near in nears)
    spans = [(places[start], places[start + length - 1] + 1) for start, length in starts if start >= 0]
    offset = 0
    for at, text in enumerate(texts if spans else ()):
        runs = groupby(enumerate(text, offset), key=lambda each: any(start <= each[0] < end for start, end in spans))
        written = ((is_in, html.escape("".join(character for _, character in run))) for is_in, run in runs)
        pieces[2 * at] = "".join(f"<mark>{run}</mark>" if is_in and run.strip() else run for is_in, run in written)
        offset += len(text)
    return SafeString("".join(pieces))
