"""Loads what a reply needs to know about the passages that were found."""

from collections.abc import Mapping

from django.db.models import Prefetch, QuerySet

from agent.knowledge.models import Passage, PassageAsset
from agent.knowledge.retrieval.results import Asset, Hit


def load_hits(passages: QuerySet[Passage], ranked: Mapping[int, tuple[float, tuple[int, ...]]]) -> tuple[Hit, ...]:
    """`ranked` gives each passage's score and snippets. One that was withdrawn during the search is left out."""
    rows = (
        passages.select_related("version__document__origin")
        .defer("version__markdown")
        .prefetch_related(Prefetch("assets", PassageAsset.objects.select_related("revision")))
        .in_bulk(ranked)
    )
    return tuple(_hit(rows[pk], score, snippets) for pk, (score, snippets) in ranked.items() if pk in rows)


def _hit(passage: Passage, score: float, snippets: tuple[int, ...]) -> Hit:
    version, document = passage.version, passage.document
    origin = getattr(document, "origin", None)
    return Hit(
        passage_id=passage.pk,
        version_id=version.pk,
        document_id=document.pk,
        source=document.source,
        title=version.title,
        section=passage.section,
        page=passage.page,
        version_number=version.number,
        effective_on=document.starts_on or document.issued_on,
        region=document.region_path,
        text=passage.text,
        score=score,
        assets=tuple(Asset(each.revision.ref, each.caption, each.revision.filename) for each in passage.assets.all()),
        snippets=snippets,
        original=origin.name if origin else "",
        original_url=origin.url if origin else "",
    )
