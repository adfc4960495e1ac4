"""The views of the queue. Apply them to `access.cases_for`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent.desk.access import has_owner_who_reads
from agent.desk.cover import absences_today, holders, owned_by_absent
from agent.desk.models import OPEN_STATUSES, Case, Status

# A case whose alarm nobody has acknowledged stays in sight, even if the employee has withdrawn it.
_OPEN = Q(status__in=OPEN_STATUSES) | Q(alarm_since__isnull=False)


@dataclass(frozen=True)
class View:
    label: StrOrPromise
    condition: Callable[[User], Q]

    def select(self, cases: QuerySet[Case], user: User) -> QuerySet[Case]:
        return cases.filter(self.condition(user))


def _mine(user: User) -> Q:
    """With those of the people whom they cover."""
    covered = (cases for holder, cases in holders(absences_today()) if holder == user)
    return _OPEN & reduce(or_, covered, Q(owner=user))


def _unassigned(user: User) -> Q:
    """With those whose owner is away, and that no cover can take."""
    absences, nothing = absences_today(), Q(pk__in=[])
    left = reduce(or_, map(owned_by_absent, absences), nothing)
    held = reduce(or_, (cases for _holder, cases in holders(absences)), nothing)
    return _OPEN & (Q(owner=None) | ~has_owner_who_reads() | (left & ~held))


DEFAULT_VIEW = "open"
VIEWS = {
    "open": View(_("All open"), lambda user: _OPEN),
    "mine": View(_("Mine"), _mine),
    "unassigned": View(_("Unassigned"), _unassigned),
    "overdue": View(_("Overdue"), lambda user: Q(due_at__lt=timezone.now())),
    "urgent": View(_("Urgent"), lambda user: _OPEN & Q(is_urgent=True)),
    "confidential": View(_("Confidential"), lambda user: _OPEN & Q(is_confidential=True)),
    "waiting": View(_("Waiting"), lambda user: Q(status=Status.WAITING)),
    "closed": View(_("Closed"), lambda user: ~_OPEN),
    "all": View(_("Everything"), lambda user: Q()),
}
