"""What each of the curators' own forms could overwrite."""

from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent.knowledge.models import Document, Passage, Ruling
from hrassistant.directory.form_guard import Fact, Stake, State
from hrassistant.directory.models import Role
from hrassistant.directory.roles import tenants_with_role


def _document(request: HttpRequest, **lookup: int) -> Document | None:
    return Document.objects.filter(tenant_id__in=tenants_with_role(request.user, Role.CURATOR), **lookup).first()


def _published(document: Document) -> dict[str, Fact]:
    value: tuple[object, ...] = (document.live_version_id, document.withdrawn_at and document.withdrawn_at.timestamp())
    value += tuple(document.versions.filter(holds_over=True).values_list("pk", flat=True))
    return {"live": Fact(_("the published version"), value, str(document.live_version or _("none")))}


def _withdrawing(request: HttpRequest, document_id: int) -> State:
    document = _document(request, pk=document_id)
    return _published(document) if document else {}


def _publishing(request: HttpRequest, version_id: int) -> State:
    if (document := _document(request, versions=version_id)) is None:
        return {}
    # The file's front matter can replace these.
    audience = (document.region_path, document.groups, document.starts_on, document.ends_on)
    return {**_published(document), "audience": Fact(_("audience"), audience), **_dating(request, version_id)}


def _dating(request: HttpRequest, version_id: int) -> State:
    if (document := _document(request, versions=version_id)) is None:
        return {}
    dates = document.versions.get(pk=version_id).dates
    return {"dates": Fact(_("the dates"), (dates.starts_on, dates.ends_on))}


def _correcting(request: HttpRequest, version_id: int) -> State:
    """A correction becomes the newest version, and would lack what a colleague's has."""
    document = _document(request, versions=version_id)
    newest = document.latest_version if document else None
    return {"newest": Fact(_("the newest version"), newest.pk, str(newest))} if newest else {}


def _ruling(request: HttpRequest, passage_id: int, other_id: int) -> State:
    curated = Passage.objects.filter(tenant_id__in=tenants_with_role(request.user, Role.CURATOR))
    pair = list(curated.filter(pk__in=[passage_id, other_id]).values_list("version__document_id", "digest"))
    if len(pair) < 2:
        return {}
    one_way, other_way = (
        Q(document_id=first[0], digest=first[1], other_document_id=second[0], other_digest=second[1])
        for first, second in (pair, pair[::-1])
    )
    rulings = Ruling.objects.filter(one_way | other_way).values_list("document_id", "supersedes")
    return {"ruling": Fact(_("the decision on this overlap"), list(rulings))}


STAKES: dict[str, Stake] = {
    "knowledge_withdraw": _withdrawing,
    "knowledge_publish": _publishing,
    "knowledge_dates": _dating,
    "knowledge_correct": _correcting,
    "knowledge_rule": _ruling,
}
