"""Working hours on a region's own calendar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from zoneinfo import ZoneInfo

import holidays
from django.db.models import Q

from agent.desk.models import CompanyHoliday
from agent.messages.dates import Holiday
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Region, Tenant, region_lineage

SATURDAY = 5
# These announce each year's bridged holidays and make-up days late in the year before, and no year is without some.
ANNOUNCE_YEARLY = frozenset({"CN"})
# How far ahead a deadline is likely to fall.
LOOK_AHEAD = timedelta(days=21)
# No make-up day is further from its holiday.
MAKE_UP_WITHIN = timedelta(days=21)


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
        today = datetime.now(self.zone)
        return next((year for year in (today.year, (today + LOOK_AHEAD).year) if not self.is_announced(year)), None)

    def covers(self, year: int) -> bool:
        """Whether the country's public holidays are known."""
        return _holidays(self.country, year) is not None

    def is_announced(self, year: int) -> bool:
        """Staff can enter a year's arrangement themselves, make-up days and all, before the library has it."""
        known = _holidays(self.country, year)
        if known is None or self.country.partition("-")[0] not in ANNOUNCE_YEARLY:
            return True
        entered = [days.first for days in self.company_days if days.is_worked and days.first.weekday() >= SATURDAY]
        return any(day.year == year for day in [*known.weekend_workdays, *entered])

    def holidays(self, first: date, last: date) -> list[Holiday]:
        """Those that fall between these days, or whose make-up days do."""
        start = first - 2 * MAKE_UP_WITHIN
        days = [start + timedelta(count) for count in range((last + 2 * MAKE_UP_WITHIN - start).days)]
        runs = [list(run) for is_worked, run in groupby(days, self.is_working_day) if not is_worked]
        found = [holiday for run in runs if (holiday := self._holiday_in(run))]
        for day in (day for day in days if day.weekday() >= SATURDAY and self.is_working_day(day) and found):
            gap, at = min((max(each.first - day, day - each.last), at) for at, each in enumerate(found))
            if gap <= MAKE_UP_WITHIN:
                found[at] = replace(found[at], worked=(*found[at].worked, day))
        return [
            each
            for each in found
            if (each.first <= last and each.last >= first) or any(first <= day <= last for day in each.worked)
        ]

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

    def _holiday_in(self, run: list[date]) -> Holiday | None:
        """Where holidays are announced as breaks, the weekend is counted in."""
        names = {day: name for day in run if (name := self._name_of(day))}
        if not names:
            return None
        days = run if self.country.partition("-")[0] in ANNOUNCE_YEARLY else list(names)
        english, chinese = (_main([getattr(name, language) for name in names.values()]) for language in ("en", "zh"))
        return Holiday(Phrase(", ".join(english), "、".join(chinese)), days[0], days[-1])

    def _name_of(self, day: date) -> Phrase | None:
        if own := self._company_day(day):
            return Phrase(own.name_en, own.name_zh)
        english, chinese = (_holidays(self.country, day.year, language) for language in ("en_US", "zh_CN"))
        if english is None or chinese is None or day not in english:
            return None
        return Phrase(english[day], chinese[day] if "zh_CN" in chinese.supported_languages else english[day])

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


def _main(names: list[str]) -> list[str]:
    """Less those of the days in lieu, which repeat a holiday's name or give the date of a make-up day."""
    names = list(dict.fromkeys(part for name in names for part in name.split("; ")))
    main = [name for name in names if not any(other in name for other in names if other != name)]
    return [name for name in main if not re.search(r"\d[-/]\d", name)] or main


def _company_days(tenant_id: int, path: str) -> tuple[CompanyDays, ...]:
    """The nearest region's first, and of one region's the shortest, which is the exception."""
    applies = Q(region=None) | Q(region__path__in=region_lineage(path))
    rows = CompanyHoliday.unscoped.filter(applies, tenant_id=tenant_id).select_related("region")
    return tuple(
        CompanyDays(row.first_day, row.ends, row.name, row.name_zh or row.name, row.is_worked)
        for row in sorted(rows, key=lambda row: (-len(str(row.region or "")), row.ends - row.first_day))
    )


@lru_cache(maxsize=256)
def _holidays(code: str, year: int, language: str = "en_US") -> holidays.HolidayBase | None:
    country, _, subdivision = code.partition("-")
    if country not in holidays.list_supported_countries():
        return None
    try:
        # The days worked to make up for a New Year holiday can fall in the December before it.
        return holidays.country_holidays(country, subdiv=subdivision or None, years=[year, year + 1], language=language)
    except NotImplementedError:
        return _holidays(country, year, language) if subdivision else None
