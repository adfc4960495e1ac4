"""Tells a case's owner when Slack no longer reaches the employee."""

from django.db import transaction

from agent.desk.accounts import is_closed_by_slack
from agent.desk.alerts import Alert, alert
from agent.desk.deadlines import set_status
from agent.desk.models import OPEN_STATUSES, Author, Case, Happening, Status
from agent.desk.records import record
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import tenant_scope


@transaction.atomic
def report_deactivation(employee: Employee) -> None:
    for case in Case.objects.filter(employee=employee, status__in=OPEN_STATUSES).select_for_update(no_key=True):
        if case.is_private and not is_closed_by_slack(case):
            continue
        last_heard = case.messages.filter(author=Author.EMPLOYEE).values_list("at", flat=True).last()
        if case.events.filter(what=Happening.DEACTIVATED, at__gte=last_heard or case.opened_at).exists():
            continue
        # No answer can come now, so the case must not go on waiting for one.
        set_status(case, Status.OPEN)
        case.save()
        record(case, Happening.DEACTIVATED)
        alert(case, Alert.DEACTIVATED)


def notice_deactivations(_: int) -> None:
    """Slack reports its own at once. This finds those made by the roster or in the admin."""
    with_open_case = Case.unscoped.filter(status__in=OPEN_STATUSES).values("employee_id")
    for employee in Employee.unscoped.filter(is_active=False, pk__in=with_open_case):
        with tenant_scope(employee.tenant_id):
            report_deactivation(employee)
