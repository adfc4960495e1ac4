"""One period and region, read from the stored reports. The page, the export and the summary all show this.

A figure is None where too few people are behind it. Nobody at all looks the same.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property

from django.db.models import Q
from django.utils.text import capfirst
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agent.console.insights.events import BETWEEN_NAMES
from agent.console.insights.models import SHORT, Inputs, Report
from agent.console.insights.periods import Almanac, Period, Span, Unit
from agent.desk.models import Label, Topic
from agent.knowledge.models import Document
from hrassistant.directory.language import in_language
from hrassistant.directory.models import Region, Tenant

TREND_PERIODS = 6
MILLION = 1_000_000

Figures = dict[str, Counter[str]]


class AtLeast(int):
    """A count that is known to lack five people or more, whose groups were too small for this view."""


def sign_of(figure: object) -> str:
    return "+" if isinstance(figure, AtLeast) else ""


@dataclass(frozen=True)
class Point:
    period: Period
    count: int | None
    # Of the highest point of its trend.
    percent: int


@dataclass(frozen=True)
class Row:
    label: str
    count: int | None
    trend: tuple[Point, ...] = ()
    reply_hours: float | None = None
    rating: float | None = None
    ratings: int | None = None

    @property
    def before(self) -> int | None:
        return self.trend[-2].count if len(self.trend) > 1 else None


class Insights:
    """Use it in the tenant's scope. `most_rows` cuts each table short."""

    def __init__(
        self, tenant: Tenant, almanac: Almanac, period: Period, region: Region | None, most_rows: int | None = None
    ) -> None:
        self.tenant, self.period, self.region, self._most_rows = tenant, period, region, most_rows
        self.is_over, self.last_day = almanac.is_over(period), min(period.last, almanac.counted_to)
        self.inputs = Inputs.objects.filter(tenant=tenant).first() or Inputs(tenant=tenant)
        earlier = [each for each in almanac.periods if each.unit == period.unit and each.first <= period.first]
        self._history: dict[Period, Figures] = {each: defaultdict(Counter) for each in earlier[:TREND_PERIODS][::-1]}
        self._figures = self._history[period]
        self._read(next(iter(self._history)).first)

    def _read(self, since: date) -> None:
        parts = Report.Kind.PIECE if self.period.unit == Unit.WEEK else Report.Kind.MONTH
        people = Q(kind=Report.Kind.PEOPLE, first_day=self.period.first, last_day=self.period.last)
        wanted = people | Q(kind=parts, first_day__range=(since, self.period.last))
        for report in Report.objects.filter(wanted, tenant=self.tenant, region=self.region):
            span = Span(report.first_day, report.last_day)
            figures = next(each for period, each in self._history.items() if period.holds(span))
            for measure, rows in report.figures.items():
                figures[measure].update(rows)

    @cached_property
    def counted_at(self) -> datetime | None:
        months = Report.objects.filter(tenant=self.tenant, kind=Report.Kind.MONTH, region=None)
        months = months.filter(first_day__lte=self.period.last, last_day__gte=self.period.first)
        return months.order_by("counted_at").values_list("counted_at", flat=True).first()

    @property
    def users(self) -> int | None:
        return self._count("users")

    @property
    def nearly_all(self) -> str | None:
        """Stands for `users` where the number would tell of the few who did not use it."""
        return _("Nearly all") if self._count("nearly_all") else None

    @property
    def could(self) -> int | None:
        return self._count("could")

    @property
    def reach(self) -> int | None:
        return round(100 * self.users / self.could) if self.users and self.could else None

    @property
    def questions(self) -> Row:
        return Row(_("Questions"), self._count("questions"), self._trend("questions", ""))

    @property
    def helped(self) -> int | None:
        return self._count("helped", "yes")

    @property
    def requests(self) -> int | None:
        return self._count("requests")

    @property
    def input_tokens(self) -> int | None:
        return self._figures["input_tokens"].get("")

    @property
    def output_tokens(self) -> int | None:
        return self._figures["output_tokens"].get("")

    @property
    def has_prices(self) -> bool:
        return self.inputs.input_price is not None and self.inputs.output_price is not None

    @property
    def cost(self) -> Decimal | None:
        read, written = self.inputs.input_price, self.inputs.output_price
        if read is None or written is None or self.input_tokens is None or self.output_tokens is None:
            return None
        return round((self.input_tokens * read + self.output_tokens * written) / MILLION, 2)

    @property
    def hours_saved(self) -> float | None:
        """A hidden figure adds nothing."""
        if self.inputs.minutes_per_answer is None or not (self.helped or self.requests):
            return None
        answers = (self.helped or 0) * self.inputs.minutes_per_answer
        return round((answers + (self.requests or 0) * (self.inputs.minutes_per_request or 0)) / 60, 1)

    @cached_property
    def subjects(self) -> list[Row]:
        rows = [Row(self._name(key), count, self._trend("subjects", key)) for key, count in self._top("subjects")]
        return _with_rest(rows, self._count("questions"))

    @cached_property
    def documents(self) -> list[Row]:
        return [Row(self._name(key), count) for key, count in self._top("documents")]

    @cached_property
    def disliked(self) -> list[Row]:
        return [Row(self._name(key), count) for key, count in self._top("disliked")]

    @property
    def all_cases(self) -> Row:
        return self._case_row(_("All cases"), "")

    @cached_property
    def categories(self) -> list[Row]:
        keys = dict.fromkeys(key for measure in ("cases", "replies", "ratings") for key, _count in self._top(measure))
        names = {str(label.pk): str(label) for label in Label.objects.filter(tenant=self.tenant)} | dict(Topic.choices)
        return _with_rest([self._case_row(str(names.get(key, key)), key) for key in keys], self._count("cases"))

    @cached_property
    def request_types(self) -> list[Row]:
        return _with_rest([Row(self._name(key), count) for key, count in self._top("requests")], self.requests)

    def _count(self, measure: str, key: str = "") -> int | None:
        return _count_in(self._figures, measure, key)

    def _top(self, measure: str) -> list[tuple[str, int]]:
        rows = ((key, count) for key in self._figures[measure] if key and (count := self._count(measure, key)))
        return sorted(rows, key=lambda row: (-row[1], row[0]))[: self._most_rows]

    def _trend(self, measure: str, key: str) -> tuple[Point, ...]:
        counts = {period: _count_in(figures, measure, key) for period, figures in self._history.items()}
        peak = max(count or 1 for count in counts.values())
        return tuple(Point(period, count, round(100 * (count or 0) / peak)) for period, count in counts.items())

    def _case_row(self, label: str, key: str) -> Row:
        """Means, since a median is one person's own figure."""
        replies, ratings = self._count("replies", key), self._count("ratings", key)
        hours = round(self._figures["seconds"][key] / replies / 3600, 1) if replies else None
        rating = round(self._figures["points"][key] / ratings, 1) if ratings else None
        return Row(label, self._count("cases", key), reply_hours=hours, rating=rating, ratings=ratings)

    def _name(self, key: str) -> str:
        if BETWEEN_NAMES in key:
            return str(capfirst(in_language(get_language() or "", *key.split(BETWEEN_NAMES))))
        return self._titles.get(key) or _("A deleted document")

    @cached_property
    def _titles(self) -> dict[str, str]:
        keys = {key for measure in ("subjects", "documents", "disliked") for key, _count in self._top(measure)}
        documents = Document.objects.filter(tenant=self.tenant, pk__in=list(filter(str.isdecimal, keys)))
        return {str(document.pk): str(document) for document in documents}


def _count_in(figures: Figures, measure: str, key: str) -> int | None:
    count = figures[measure][key]
    return AtLeast(count) if count and figures[measure + SHORT][key] else count or None


def _with_rest(rows: list[Row], total: int | None) -> list[Row]:
    rest = (total or 0) - sum(row.count or 0 for row in rows)
    return [*rows, Row(_("Other, or too few to name"), rest)] if rest else rows
