"""Daily counts that cost a page the same however many rows there are.

A job counts the older rows now and then. A page adds to that only the rows that came since, so what is recent is
always current, and without the job the figures are slow but still right.
"""

import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import reduce

from django.db.models import Q
from django.utils import timezone

from hrassistant.directory.tallies.models import Tally

DAYS_KEPT = 90
# Younger rows still change: a delivery is confirmed, an employee clicks "Helpful".
SETTLED_AFTER = timedelta(hours=6)

Counts = Counter[tuple[date, str]]


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


@dataclass(frozen=True)
class Series:
    name: str
    # Given a condition on `tenant_id` and `created_at`, yields (day, key, amount) for the rows that meet it.
    count: Callable[[Q], Iterable[tuple[date, str, int]]]

    def since(self, first_day: date, tenant_ids: Collection[int]) -> Counts:
        counts: Counts = Counter()
        uncounted = dict.fromkeys(tenant_ids, start_of(first_day))
        for tally in Tally.objects.filter(series=self.name, tenant_id__in=tenant_ids):
            uncounted[tally.tenant_id] = max(tally.until, start_of(first_day))
            for day, key, amount in tally.counts:
                if date.fromisoformat(day) >= first_day:
                    counts[date.fromisoformat(day), key] += amount
        rest = (Q(tenant_id=tenant_id, created_at__gte=start) for tenant_id, start in uncounted.items())
        for day, key, amount in self.count(reduce(operator.or_, rest, Q(pk__in=[]))):
            counts[day, key] += amount
        return counts

    def tally(self, tenant_id: int, days: int = DAYS_KEPT) -> None:
        start, until = start_of(timezone.localdate() - timedelta(days=days)), timezone.now() - SETTLED_AFTER
        found = self.count(Q(tenant_id=tenant_id, created_at__gte=start, created_at__lt=until))
        counts = [[day.isoformat(), key, amount] for day, key, amount in found]
        Tally.objects.update_or_create(
            tenant_id=tenant_id, series=self.name, defaults={"until": until, "counts": counts}
        )
