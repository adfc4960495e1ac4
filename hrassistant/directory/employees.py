"""Adding or changing one employee, for the admin and the API alike."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.forms import model_to_dict

from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Employee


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
