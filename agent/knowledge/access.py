"""Who may see which passage. Every path from a passage to an employee goes through here, inside the tenant's scope."""

from collections.abc import Collection, Iterable

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from agent.knowledge.models import Passage, Ruling, Version
from agent.knowledge.models.audience import addressed_to
from agent.knowledge.publishing import as_published
from hrassistant.directory.audience import Audience


def versions_in_force(audience: Audience, *, drafts: Collection[int] = ()) -> QuerySet[Version]:
    """`drafts` are version ids, for previews. Each stands in for the live version of its document."""
    served = Q(document__live_version_id=F("pk")) & addressed_to(audience, "document__")
    if drafts:
        previewed = Version.objects.filter(pk__in=drafts, status=Version.Status.READY).select_related("document")
        reaching = [each.pk for each in previewed.defer("markdown") if not as_published(each).unmet_rules(audience)]
        served = Q(pk__in=reaching) | (served & ~Q(document_id__in=previewed.values("document_id")))
    return Version.objects.filter(served).order_by()


def visible_passages(audience: Audience, *, drafts: Collection[int] = ()) -> QuerySet[Passage]:
    in_force = versions_in_force(audience, drafts=drafts)
    standing = in_force.exclude(document__replaced_by__in=in_force.values("document_id"))
    winner = Passage.objects.filter(
        version__in=standing, version__document_id=OuterRef("document_id"), digest=OuterRef("digest")
    )
    overruled = Ruling.objects.filter(
        Exists(winner),
        supersedes=True,
        other_document_id=OuterRef("version__document_id"),
        other_digest=OuterRef("digest"),
    )
    return Passage.objects.filter(~Exists(overruled), tenant_id=audience.tenant_id, version__in=standing).order_by()


def all_visible(audience: Audience, passage_ids: Iterable[int]) -> bool:
    wanted = set(passage_ids)
    return not wanted or visible_passages(audience).filter(pk__in=wanted).count() == len(wanted)
