"""Warns of the open cases that a change to the roster would cut off or redirect."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent.desk.access import cases_for, is_private_case
from agent.desk.models import OPEN_STATUSES, Case
from hrassistant.directory.employees import Upheaval, upheavals_planned


@receiver(upheavals_planned)
def open_case_warnings(upheavals: Mapping[int, Upheaval], actor: User | None, **_signal: Any) -> list[str]:
    """Only of cases that the actor may read, since a warning would tell that a case exists."""
    cases = cases_for(actor) if actor else Case.unscoped.exclude(is_private_case())
    words = {
        Upheaval.MOVED: _("%(name)s has the open case %(number)s, which stays in the old tenant and takes no replies."),
        Upheaval.DEACTIVATED: _("%(name)s has the open case %(number)s, and an inactive employee gets no replies."),
        Upheaval.RELINKED: _("%(name)s has the open case %(number)s, which was opened from the old Slack account."),
    }
    affected = cases.filter(status__in=OPEN_STATUSES, employee_id__in=upheavals).order_by("pk")
    stays = _("%(name)s has the open case %(number)s, which stays with the Slack account that it was filed from.")
    rows = affected.annotate(private=is_private_case()).values_list(
        "employee_id", "employee__name", "number", "private"
    )
    return [
        (stays if is_private else words[upheavals[employee_id]]) % {"name": name, "number": number}
        for employee_id, name, number, is_private in rows
    ]
