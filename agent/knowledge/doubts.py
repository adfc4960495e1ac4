"""A version's warnings, each tied to the passage or the page that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from django.urls import reverse

from agent.knowledge.models import Version

PASSAGES_PER_PAGE = 100  # Of the review page.


@dataclass(frozen=True)
class Doubt:
    """A reader's warning, and where it leads."""

    number: int
    message: str
    page: int | None = None
    near: str = ""  # Only its letters, and only as many as were found.
    passage_id: int | None = None
    url: str = ""


def doubts_of(version: Version) -> list[Doubt]:
    rows = version.passages.values_list("pk", "page", "headings", "text") if version.warning_places else ()
    passages = [(pk, page, letters(" ".join([*headings[-1:], text]))) for pk, page, headings, text in rows]
    address, doubts = reverse("admin:knowledge_version", args=[version.pk]), []
    for number, (message, stored) in enumerate(zip_longest(version.warnings, version.warning_places), 1):
        place = stored or {}
        page, (at, near) = place.get("page"), _find(letters(place.get("near", "")), place.get("page"), passages)
        if at is not None:
            url = f"{address}?page={at // PASSAGES_PER_PAGE + 1}#doubt-{number}"
            doubts.append(Doubt(number, str(message), page, near, passages[at][0], url))
        elif page and version.is_ready:
            before = max(0, sum((own or 0) <= page for _, own, _ in passages) - 1)
            url = f"{address}?page={before // PASSAGES_PER_PAGE + 1}#doubt-{number}"
            doubts.append(Doubt(number, str(message), page, url=url))
        else:
            doubts.append(Doubt(number, str(message)))
    return doubts


def letters(text: str) -> str:
    """What stays the same however words are marked up, spaced or wrapped."""
    return "".join(filter(str.isalnum, text))


def _find(near: str, page: int | None, passages: Sequence[tuple[int, int | None, str]]) -> tuple[int | None, str]:
    """The passage with these letters, or with half of them, as they may lie across two. Its own page comes first."""
    close = [at for at, (_, own, _) in enumerate(passages) if not (page and own) or own in {page, page - 1}]
    close.sort(key=lambda at: passages[at][1] != page)
    halves = (near[len(near) // 2 :], near[: len(near) // 2]) if len(near) > 11 else ()
    found = ((at, part) for part in (near, *halves) for at in close if part and part in passages[at][2])
    return next(found, (None, ""))
