"""Who stands in for someone who is away. `Rota` and `holders` state one rule, for one case and for the queue.

A case passes from cover to cover until it reaches someone at work. It reaches nobody if the covers form a loop, or if
one is missing or may not read it. A private case follows only what its own readers have entered: anyone on the desk
can enter away dates, and one of them may be the person that it accuses (rule C2).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from agent.desk.access import cases_for, is_private_case, readers
from agent.desk.models import Absence, Case


def absences_today(tenant_id: int | None = None) -> list[Absence]:
    """Of one tenant, or of all that are in scope."""
    today, day = timezone.localdate(), timedelta(days=2)
    near = Absence.objects.filter(first_day__lte=today + day, last_day__gte=today - day)
    near = near.filter(tenant_id=tenant_id) if tenant_id else near
    return [each for each in near.select_related("tenant", "person", "cover", "entered_by") if is_current(each)]


def is_current(absence: Absence) -> bool:
    return absence.first_day <= timezone.localdate(timezone=ZoneInfo(absence.tenant.time_zone)) <= absence.last_day


@dataclass(frozen=True)
class Rota:
    """A case's readers, and the absences that count for it today."""

    readers: Sequence[User]
    away: dict[User, Absence]

    @classmethod
    def of(cls, case: Case) -> "Rota":
        return cls.among(case.tenant_id, readers(case), private=case.is_private)

    @classmethod
    def among(cls, tenant_id: int, allowed: Sequence[User], *, private: bool) -> "Rota":
        counted = (each for each in absences_today(tenant_id) if not private or each.entered_by in allowed)
        return cls(allowed, {each.person: each for each in counted})

    @property
    def present(self) -> list[User]:
        return [user for user in self.readers if user not in self.away]

    def stand_in(self, user: User | None) -> User | None:
        """Whoever does this person's work on the case today, which is usually they themselves."""
        passed = set()
        while user is not None and user in self.readers and user not in passed:
            if user not in self.away:
                return user
            passed.add(user)
            user = self.away[user].cover
        return None


def holders(absences: Sequence[Absence]) -> Iterator[tuple[User, Q]]:
    """Each person who holds some of the cases that these absent people own, and a filter for which."""
    away = {(each.tenant_id, each.person): each for each in absences}
    for first in absences:
        person: User | None = first.person
        reaching, passed = owned_by_absent(first), set()
        while person is not None and person not in passed:
            passed.add(person)
            reaching &= _read_by(person)
            if (absence := away.get((first.tenant_id, person))) is None:
                yield person, reaching
                break
            counts = ~is_private_case() | _read_by(absence.entered_by)
            yield person, reaching & ~counts
            person, reaching = absence.cover, reaching & counts


def owned_by_absent(absence: Absence) -> Q:
    return Q(tenant_id=absence.tenant_id, owner=absence.person)


def _read_by(user: User | None) -> Q:
    return Q(pk__in=cases_for(user).values("pk") if user else [])
