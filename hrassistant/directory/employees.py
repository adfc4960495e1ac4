"""Adding or changing one employee, for the admin and the API alike."""

from collections.abc import Collection, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum, auto

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import F, OuterRef, Q, Subquery
from django.dispatch import Signal
from django.forms import model_to_dict

from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Employee, LeaveBalance

# Sent with `upheavals`, by employee id, and `actor`. Each receiver returns a list of warnings.
upheavals_planned = Signal()


class Upheaval(Enum):
    """A change after which replies no longer reach the employee as they did."""

    MOVED = auto()
    DEACTIVATED = auto()
    RELINKED = auto()

    @classmethod
    def of(cls, differences: Mapping[str, tuple[object, object]]) -> "Upheaval | None":
        """`differences` holds the old and the new value of each field that changes."""
        kinds = {"tenant": cls.MOVED, "is_active": cls.DEACTIVATED, "slack_user_id": cls.RELINKED}
        return next((kind for name, kind in kinds.items() if name in differences and differences[name][0]), None)


def warnings_about(changes: Mapping[int, Mapping[str, tuple[object, object]]], *, actor: User | None) -> list[str]:
    upheavals = {pk: kind for pk, differences in changes.items() if (kind := Upheaval.of(differences))}
    answers = upheavals_planned.send(Employee, upheavals=upheavals, actor=actor) if upheavals else []
    return [warning for _receiver, warnings in answers for warning in warnings or ()]


@transaction.atomic
def save_employee(employee: Employee, *, actor: User) -> None:
    """Raises ValidationError. When nothing differs, nothing is written or audited."""
    is_new = employee.pk is None
    before = model_to_dict(
        Employee() if is_new else Employee.objects.select_for_update(no_key=True).get(pk=employee.pk)
    )
    employee.full_clean()
    changed = [name for name, value in model_to_dict(employee).items() if value != before[name]]
    if not changed:
        return
    try:
        with transaction.atomic():
            employee.save()
    except IntegrityError:
        employee.clean()  # Another employee has just been given this email or Slack ID, and it says which.
        raise
    if "tenant" in changed and not is_new:
        settle_transfers([employee.pk])
    record_audit(actor, "employee.added" if is_new else "employee.changed", employee, fields=changed)


@transaction.atomic
def set_balances(employee: Employee, balances: Mapping[str, tuple[Decimal, date]], *, actor: User) -> None:
    """These become all of the employee's balances: for each kind of leave, the days and when that was true."""
    rows = LeaveBalance.objects.filter(employee=employee)
    if balances == {row.kind: (row.days, row.as_of) for row in rows}:
        return
    rows.exclude(kind__in=balances).delete()
    for kind, (days, as_of) in balances.items():
        values = {"tenant_id": employee.tenant_id, "days": days, "as_of": as_of}
        LeaveBalance.objects.update_or_create(employee=employee, kind=kind, defaults=values)
    record_audit(actor, "employee.changed", employee, fields=["balances"])


def settle_transfers(moved_ids: Collection[int]) -> None:
    """Balances follow someone to another tenant. Nobody is left with a manager outside their own."""
    if moved_ids:
        tenant = Employee.unscoped.filter(pk=OuterRef("employee")).values("tenant")
        LeaveBalance.unscoped.filter(employee__in=moved_ids).update(tenant=Subquery(tenant))
        linked = Employee.unscoped.filter(Q(pk__in=moved_ids) | Q(manager__in=moved_ids), manager__isnull=False)
        linked.exclude(manager__tenant=F("tenant")).update(manager=None)
