"""Locking a case, and putting on record what happens to it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction

from agent.desk.access import name_of
from agent.desk.models import Case, Event, Happening, Label
from hrassistant.directory.audit import record_audit
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.jobs import hold_lease


def lock(case: Case) -> None:
    """Bring the instance up to date, and keep others from changing the case until the transaction ends."""
    case.refresh_from_db(from_queryset=Case.objects.select_for_update(no_key=True))


@contextmanager
def case_for_job(case_id: int) -> Iterator[Case | None]:
    """The locked case, in its tenant's scope, or None if it has been erased."""
    tenant_id = Case.unscoped.filter(pk=case_id).values_list("tenant_id", flat=True).first()
    with tenant_scope(tenant_id), transaction.atomic():
        hold_lease()
        yield Case.objects.select_for_update(no_key=True).filter(pk=case_id).first()


def record(
    case: Case, what: Happening, actor: User | None = None, person: User | None = None, label: Label | None = None
) -> None:
    Event.objects.create(
        tenant_id=case.tenant_id,
        case=case,
        what=what,
        actor_name=name_of(actor) if actor else "",
        person=name_of(person) if person else str(label or ""),
    )
    audit(case, what, actor, **({"person": person.get_username()} if person else {}))


def audit(case: Case, action: str, actor: User | None, **details: object) -> None:
    record_audit(actor, f"case.{action}", case, confidential=case.is_private, **details)


def record_reading(case: Case, reader: User, how: str) -> None:
    if case.is_private:
        audit(case, "read", reader, how=how)
