"""Which version of a document is in force on which days.

It is worked out afresh from the versions that stand published, so correcting a mistyped date undoes all that it did.
The last in line is the document's `live_version`, whose audience and dates are also the document's own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from django.utils import timezone

from agent.knowledge.models import Document, Version
from agent.knowledge.models.audience import Dates

AUDIENCE = ("region_path", "groups")
DATES = ("starts_on", "ends_on")
WORKED_OUT = ("first_day", "last_day", "holds_over")


@dataclass
class Term:
    version: Version
    first: date
    last: date | None = None

    @property
    def dates(self) -> Dates:
        return Dates(self.version.starts_on, self.last)

    def covers(self, day: date) -> bool:
        return self.first <= day <= (self.last or date.max)


def standing_versions(document: Document) -> list[Version]:
    """Those that are published, and neither rolled back nor withdrawn."""
    rows = document.versions.exclude(placed_at=None) | document.versions.filter(pk=document.live_version_id or 0)
    versions = list(rows.defer("markdown"))
    for version in versions:
        if version.pk == document.live_version_id:
            copy_fields(document, version, [*AUDIENCE, *DATES])
            version.placed_at = version.placed_at or version.published_at or timezone.now()
    return versions


def terms_of(document: Document, versions: Iterable[Version]) -> list[Term]:
    """In order of time. A version that a later publication covers wholly has none."""
    zone, terms = document.zone, list[Term]()
    for version in sorted(versions, key=lambda each: (each.placed_at, each.number)):
        day = timezone.localdate(version.placed_at, zone)
        new = Term(version, version.starts_on or day, version.ends_on)
        covered = [old for old in terms if old.first == new.first or (new.first < old.first <= day and new.covers(day))]
        # A first version with no date was the rule before it was uploaded, so a backdated one only ends it.
        if covered and covered[0] is terms[0] and version.starts_on and not terms[0].version.starts_on:
            covered.pop(0).first = date.min
        terms = sorted([*(old for old in terms if old not in covered), new], key=lambda each: each.first)
    for term, following in pairwise(terms):
        term.last = min(term.last or date.max, following.first - timedelta(days=1))
    if len(terms) > 1 and terms[1].version.starts_on and not terms[0].version.starts_on:
        terms[0].first = date.min
    return terms


def term_on(terms: Iterable[Term], day: date) -> Term | None:
    return next((term for term in terms if term.covers(day)), None)


def arrange(document: Document, versions: list[Version]) -> None:
    """Let these versions stand, and no other. The caller holds the document's lock."""
    terms = terms_of(document, versions)
    for version in versions:
        version.first_day, version.last_day, version.holds_over = None, None, False
    for at, term in enumerate(terms):
        later = [each.version.starts_on for each in terms[at + 1 :]]
        term.version.first_day, term.version.last_day = term.first, term.last
        term.version.holds_over = bool(later) and all(later)
    fallen = document.versions.exclude(pk__in=[version.pk for version in versions])
    fallen.update(placed_at=None, first_day=None, last_day=None, holds_over=False)
    for version in versions:
        version.save(update_fields=["placed_at", *AUDIENCE, *DATES, *WORKED_OUT])
    document.live_version = terms[-1].version if terms else None
    if document.live_version:
        copy_fields(document.live_version, document, ["title", *AUDIENCE, *DATES])
    document.save(update_fields=["live_version", "title", *AUDIENCE, *DATES])


def copy_fields(source: Document | Version | Dates, target: Document | Version, fields: Iterable[str]) -> None:
    for field in fields:
        setattr(target, field, getattr(source, field))
