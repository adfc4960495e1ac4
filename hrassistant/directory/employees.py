"""Adding or changing one employee, for the admin and the API alike."""

from collections.abc import Mapping
from enum import Enum, auto

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.dispatch import Signal
from django.forms import model_to_dict

from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Employee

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
    record_audit(actor, "employee.added" if is_new else "employee.changed", employee, fields=changed)
