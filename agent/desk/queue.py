"""The views of the queue. Apply them to `access.cases_for`."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent.desk.access import has_owner_who_reads
from agent.desk.models import OPEN_STATUSES, Case, Status

# A case whose alarm nobody has acknowledged stays in sight, even if the employee has withdrawn it.
_OPEN = Q(status__in=OPEN_STATUSES) | Q(alarm_since__isnull=False)


@dataclass(frozen=True)
class View:
    label: StrOrPromise
    condition: Callable[[User], Q]

    def select(self, cases: QuerySet[Case], user: User) -> QuerySet[Case]:
        return cases.filter(self.condition(user))


DEFAULT_VIEW = "open"
VIEWS = {
    "open": View(_("All open"), lambda user: _OPEN),
    "mine": View(_("Mine"), lambda user: _OPEN & Q(owner=user)),
    "unassigned": View(_("Unassigned"), lambda user: _OPEN & (Q(owner=None) | ~has_owner_who_reads())),
    "overdue": View(_("Overdue"), lambda user: Q(due_at__lt=timezone.now())),
    "urgent": View(_("Urgent"), lambda user: _OPEN & Q(is_urgent=True)),
    "confidential": View(_("Confidential"), lambda user: _OPEN & Q(is_confidential=True)),
    "waiting": View(_("Waiting"), lambda user: Q(status=Status.WAITING)),
    "closed": View(_("Closed"), lambda user: ~_OPEN),
    "all": View(_("Everything"), lambda user: Q()),
}
