"""Working hours on a region's own calendar."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import holidays
from django.db.models import Q

from agent.desk.models import CompanyHoliday
from hrassistant.directory.models import Region, Tenant, region_lineage

SATURDAY = 5
# These announce each year's bridged holidays and make-up days late in the year before, and no year is without some.
ANNOUNCE_YEARLY = frozenset({"CN"})
# How far ahead a deadline is likely to fall.
LOOK_AHEAD = timedelta(days=21)


@dataclass(frozen=True)
class CompanyDays:
    first: date
    last: date
    name_en: str
    name_zh: str
    is_worked: bool = False


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    # A code such as CN or US-CA. Without one that the library knows, every Monday to Friday is worked.
    country: str = ""
    starts: time = time(9)
    ends: time = time(18)
    # A deadline needs a zone and hours even where nobody has set them. An employee is not told such a guess.
    knows_zone: bool = True
    knows_hours: bool = True
    # These outrank the country's, and an earlier one outranks a later.
    company_days: tuple[CompanyDays, ...] = ()

    @classmethod
    def of(cls, region: Region) -> "Calendar":
        hours = (region.work_starts, region.work_ends) if region.work_starts < region.work_ends else ()
        calendar = cls(region.zone, region.country, *hours)
        own = _company_days(region.tenant_id, region.path)
        return replace(calendar, knows_zone=region.has_known_zone, knows_hours=region.has_set_hours, company_days=own)

    @classmethod
    def of_tenant(cls, tenant: Tenant) -> "Calendar":
        return cls(ZoneInfo(tenant.time_zone), company_days=_company_days(tenant.pk, ""))

    @property
    def day_length(self) -> timedelta:
        return datetime.combine(date.min, self.ends) - datetime.combine(date.min, self.starts)

    @property
    def knows_holidays(self) -> bool:
        return _holidays(self.country, datetime.now(self.zone).year) is not None and not self.unannounced_year

    @property
    def unannounced_year(self) -> int | None:
        """This year, or one about to begin, if the library was released before its dates were announced."""
        if self.country.partition("-")[0] not in ANNOUNCE_YEARLY:
            return None
        today = datetime.now(self.zone)
        for year in (today.year, (today + LOOK_AHEAD).year):
            known = _holidays(self.country, year)
            if known is not None and not any(day.year == year for day in known.weekend_workdays):
                return year
        return None

    def is_working_day(self, day: date) -> bool:
        if own := self._company_day(day):
            return own.is_worked
        known = _holidays(self.country, day.year)
        return day.weekday() < SATURDAY if known is None else known.is_working_day(day)

    def next_opening(self, moment: datetime) -> datetime:
        """The moment itself, if the office is open then."""
        return next(self._shifts(moment))[0]

    def add(self, moment: datetime, work: timedelta) -> datetime:
        shifts = self._shifts(moment)
        while True:
            start, end = next(shifts)
            if work <= end - start:
                return start + work
            work -= end - start

    def between(self, first: datetime, last: datetime) -> timedelta:
        work = timedelta()
        for start, end in self._shifts(first):
            if start >= last:
                break
            work += min(end, last) - start
        return work

    def _company_day(self, day: date) -> CompanyDays | None:
        return next((days for days in self.company_days if days.first <= day <= days.last), None)

    def _shifts(self, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
        """Each stretch of working time from the moment on. In UTC, where no hour is skipped or repeated."""
        day = moment.astimezone(self.zone).date()
        while True:
            start, end = (datetime.combine(day, at, self.zone).astimezone(UTC) for at in (self.starts, self.ends))
            if end > moment and self.is_working_day(day):
                yield max(start, moment.astimezone(UTC)), end
            day += timedelta(days=1)


def _company_days(tenant_id: int, path: str) -> tuple[CompanyDays, ...]:
    """The nearest region's first, and of one region's the shortest, which is the exception."""
    applies = Q(region=None) | Q(region__path__in=region_lineage(path))
    rows = CompanyHoliday.unscoped.filter(applies, tenant_id=tenant_id).select_related("region")
    return tuple(
        CompanyDays(row.first_day, row.ends, row.name, row.name_zh or row.name, row.is_worked)
        for row in sorted(rows, key=lambda row: (-len(str(row.region or "")), row.ends - row.first_day))
    )


@lru_cache(maxsize=256)
def _holidays(code: str, year: int) -> holidays.HolidayBase | None:
    country, _, subdivision = code.partition("-")
    if country not in holidays.list_supported_countries():
        return None
    try:
        # The days worked to make up for a New Year holiday can fall in the December before it.
        return holidays.country_holidays(country, subdiv=subdivision or None, years=[year, year + 1])
    except NotImplementedError:
        return _holidays(country, year) if subdivision else None
