"""Which derivatives have fallen behind their source or their transform, and redoing only those."""

from dataclasses import asdict, replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from artifacts.exporting import Recipe, export
from artifacts.failures import ArtifactError, Recovery, recovery_for
from artifacts.models import Derivative, Revision, Status, Transform
from artifacts.transforms import REVISIONS, Box
from hrassistant.directory.audit import record_audit
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.jobs import Queue, current_try, schedule

MAX_TRIES = 5


def stale_derivatives() -> QuerySet[Derivative]:
    """Worked out on each call, so that no write can forget to mark one."""
    newer = Revision.objects.filter(artifact=OuterRef("source__artifact"), number__gt=OuterRef("source__number"))
    behind = Q(Exists(newer))
    for transform, revision in REVISIONS.items():
        behind |= Q(transform=transform, transform_revision__lt=revision)
    stale = Derivative.objects.filter(behind, redone_at=None).exclude(status__in=[Status.FAILED, Status.REJECTED])
    # Only a person makes a letter again.
    return stale.exclude(transform=Transform.LETTER)


def redo(derivative: Derivative, *, actor: User | None) -> Derivative:
    """Export this one again from its source's latest revision. The earlier result stays, for past replies."""
    source = derivative.source.artifact.revisions.latest("number")
    recipe = _carried_over(derivative, source)
    # Sending the new revision may have made its copy already.
    ready = recipe.current_exports_of(source).filter(pk__gt=derivative.pk, failure_code="")
    again = ready.exclude(status=Status.REJECTED).first() or export(source, recipe)
    with transaction.atomic():
        derivative.redone_at = timezone.now()
        derivative.save(update_fields=["redone_at"])
        record_audit(actor, "derivative.redone", derivative, result=again.pk, status=str(again.status))
        if derivative.output_id:
            queue_redo(Derivative.objects.filter(source=derivative.output_id))
    return again


def queue_redo(derivatives: QuerySet[Derivative]) -> int:
    """Queue those that are stale, and say how many that was."""
    stale_ids = list(stale_derivatives().filter(pk__in=derivatives.values("pk")).values_list("pk", flat=True))
    for derivative_id in stale_ids:
        schedule(redo_if_stale, derivative_id, queue=Queue.INGEST)
    return len(stale_ids)


def redo_if_stale(derivative_id: int) -> None:
    with tenant_scope(*Derivative.unscoped.filter(pk=derivative_id).values_list("tenant_id", flat=True)):
        derivative = stale_derivatives().filter(pk=derivative_id).first()
        if derivative is None or current_try() > MAX_TRIES:
            return  # One that was given up on is still listed as stale.
        try:
            redo(derivative, actor=None)
        except ArtifactError as error:
            if recovery_for(error.code) is Recovery.DOWNLOAD_AGAIN:
                raise


def _carried_over(derivative: Derivative, source: Revision) -> Recipe:
    """The same screenshot at another resolution keeps its frame. Whether that is still right is for a person."""
    recipe, before, after = Recipe.of(derivative), derivative.source.width, source.width
    if recipe.transform is not Transform.CROP or not (before and after):
        return recipe
    return replace(recipe, parameters=asdict(Box(**recipe.parameters).scaled(after / before)))
