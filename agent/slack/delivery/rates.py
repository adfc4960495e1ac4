"""The rates of rule A9, over recent deliveries."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from agent.slack.delivery.codes import explain
from agent.slack.models import Attempt, Part, PartKind, PartState, Reply, Stage
from artifacts.failures import FailureCode
from hrassistant.directory.tallies.series import Series

DAYS = 7


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def percent(self) -> float | None:
        return 100 * self.count / self.total if self.total else None


@dataclass(frozen=True)
class Rework:
    code: str
    parts: int
    steps: int
    byte_count: int

    @property
    def explanation(self) -> str:
        return explain(self.code)


@dataclass(frozen=True)
class Rates:
    # Of the files whose delivery has ended, those that Slack did not confirm.
    missing_items: Rate
    # Of the downloads from storage, those that brought another revision.
    wrong_versions: Rate
    rework: list[Rework]
    days: int = DAYS


def delivery_rates(tenant_ids: Collection[int]) -> Rates:
    totals: Counter[str] = Counter()
    for (_day, key), amount in TRANSFERS.since(timezone.localdate() - timedelta(days=DAYS - 1), tenant_ids).items():
        totals[key] += amount
    codes = [key.removeprefix("steps:") for key, _amount in totals.most_common() if key.startswith("steps:")]
    rework = [Rework(code, totals[f"parts:{code}"], totals[f"steps:{code}"], totals[f"bytes:{code}"]) for code in codes]
    return Rates(Rate(totals["missing"], totals["files"]), Rate(totals["wrong"], totals["downloads"]), rework)


def _count_transfers(which: Q) -> Iterator[tuple[date, str, int]]:
    replies = Reply.objects.filter(which, is_confidential=False).order_by()
    parts = Part.objects.filter(reply__in=replies).annotate(day=TruncDate("reply__created_at"))
    files = parts.filter(kind=PartKind.FILE).values("day")
    for row in files.annotate(
        missing=Count("pk", filter=Q(state__in=[PartState.FAILED, PartState.UNKNOWN])),
        files=Count("pk", filter=~Q(state__in=[PartState.WAITING, PartState.UNCONFIRMED])),
    ).order_by():
        yield from ((row["day"], key, row[key]) for key in ("missing", "files"))
    attempts = Attempt.objects.filter(Q(stage=Stage.RECEIVE) | ~Q(redone_for=""), part__reply__in=replies)
    by_cause = attempts.annotate(day=TruncDate("part__reply__created_at")).values("day", "redone_for")
    for step in by_cause.annotate(
        wrong=Count("pk", filter=Q(stage=Stage.RECEIVE, code=FailureCode.WRONG_VERSION)),
        downloads=Count("pk", filter=Q(stage=Stage.RECEIVE)),
        parts=Count("part", distinct=True),
        steps=Count("pk"),
        bytes=Sum("byte_count"),
    ).order_by():
        yield from ((step["day"], key, step[key]) for key in ("wrong", "downloads"))
        if cause := step["redone_for"]:
            yield from ((step["day"], f"{key}:{cause}", int(step[key])) for key in ("parts", "steps", "bytes"))


TRANSFERS = Series("transfers", _count_transfers)
