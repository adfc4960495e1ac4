"""Loads what a reply needs to know about the passages that were found."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

from django.db.models import Prefetch, QuerySet

from agent.knowledge.access import Viewpoint, visible_passages
from agent.knowledge.models import Passage, PassageAsset
from agent.knowledge.pictures import held_back
from agent.knowledge.retrieval.results import Asset, Hit
from hrassistant.directory.audience import Audience


def load_hits(passages: QuerySet[Passage], ranked: Mapping[int, tuple[float, tuple[int, ...]]]) -> tuple[Hit, ...]:
    """`ranked` gives each passage's score and snippets. One that was withdrawn during the search is left out."""
    rows = (
        passages.select_related("version__document__origin")
        .defer("version__markdown")
        .prefetch_related(Prefetch("assets", PassageAsset.objects.select_related("revision")))
        .in_bulk(ranked)
    )
    held = held_back([asset.revision_id for passage in rows.values() for asset in passage.assets.all()])
    return tuple(_hit(rows[pk], score, snippets, held) for pk, (score, snippets) in ranked.items() if pk in rows)


def placed(
    hits: Sequence[Hit], audience: Audience, viewpoint: Viewpoint, drafts: Collection[int] = ()
) -> tuple[Hit, ...]:
    """Marks those that are not this reader's rule today."""
    today = visible_passages(replace(audience, region=viewpoint.region or audience.region), drafts=drafts)
    current = set(today.filter(pk__in=[hit.passage_id for hit in hits]).values_list("pk", flat=True))
    return tuple(
        replace(
            hit,
            is_of_another_time=hit.passage_id not in current,
            is_of_another_region=bool(viewpoint.region) and hit.region not in audience.regions,
        )
        for hit in hits
    )


def _hit(passage: Passage, score: float, snippets: tuple[int, ...], held: Collection[int]) -> Hit:
    version, document = passage.version, passage.document
    origin = getattr(document, "origin", None)
    period, assets = version.period, [each for each in passage.assets.all() if each.revision_id not in held]
    first_day = period.starts_on or (None if version.first_day == date.min else version.first_day)
    return Hit(
        passage_id=passage.pk,
        version_id=version.pk,
        document_id=document.pk,
        source=document.source,
        title=version.title,
        section=passage.section,
        page=passage.page,
        version_number=version.number,
        effective_on=period.starts_on or document.issued_on,
        region=document.region_path,
        text=passage.text,
        score=score,
        assets=tuple(Asset(each.revision.ref, each.caption, each.revision.filename) for each in assets),
        snippets=snippets,
        original=origin.name if origin else "",
        original_url=origin.url if origin else "",
        first_day=first_day,
        last_day=period.ends_on,
    )
