"""Who may be written to. It takes two separate steps to make a test account, so that one slip reaches nobody."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import Q

from agent.evaluation.acceptance.verdicts import CannotStart
from hrassistant.directory.models import Employee

TEST_GROUP = "test-account"
HOW_TO_MAKE_ONE = (
    f"Make two Slack accounts for testing, put them on the roster in the group '{TEST_GROUP}', "
    "and name each with --account."
)


def find_accounts(names: Sequence[str]) -> list[Employee]:
    accounts = list({account.pk: account for account in map(_find, names)}.values())
    if not accounts:
        raise CannotStart(f"No test account is named. {HOW_TO_MAKE_ONE}")
    if len({account.tenant_id for account in accounts}) > 1:
        raise CannotStart("The test accounts belong to different tenants. Run once for each tenant.")
    return accounts


def _find(name: str) -> Employee:
    name = name.strip()
    named = Q(slack_user_id=name.upper()) | Q(email__iexact=name)
    employee = Employee.unscoped.select_related("tenant", "region").filter(named).first() if name else None
    if employee is None:
        raise CannotStart(f"Nobody on the roster has the Slack member ID or email address '{name}'.")
    if TEST_GROUP not in employee.groups and not (settings.SANDBOX and employee.tenant.is_demo):
        raise CannotStart(f"{name} is {employee.name}, who is not a test account. {HOW_TO_MAKE_ONE}")
    if not employee.is_active:
        raise CannotStart(f"The test account {name} is inactive. Make it active on the roster.")
    if not employee.slack_user_id:
        raise CannotStart(f"The test account {name} is not matched to Slack yet. Enter its Slack member ID.")
    return employee
