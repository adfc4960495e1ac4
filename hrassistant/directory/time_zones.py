"""Which time zones a country has, from the IANA database."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from importlib import resources
from zoneinfo import ZoneInfo

# The database also lists Urumqi's local time, but offices throughout China keep Beijing's.
OFFICIAL = {"CN": "Asia/Shanghai"}
ALIASES = {"UK": "GB"}


def zones_of(country: str) -> list[str]:
    """For a code such as DE or US-CA. Empty for any other word."""
    code = country.strip().upper().partition("-")[0]
    return _zones_by_country().get(ALIASES.get(code, code), [])


def zone_for(country: str, city: str = "") -> str:
    """The zone that is named after the city, or the only time that the country keeps. Empty if there is neither."""
    zones, name = zones_of(country), _letters(city)
    if official := OFFICIAL.get(country.upper()):
        return official
    if named := [zone for zone in zones if _letters(zone.rpartition("/")[2]) == name]:
        return named[0]
    return zones[0] if len({_offsets(zone) for zone in zones}) == 1 else ""


def is_kept_in(zone: str, country: str) -> bool:
    return _offsets(zone) in map(_offsets, zones_of(country))


@cache
def _zones_by_country() -> dict[str, list[str]]:
    zones = defaultdict(list)
    for line in resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            country, _position, zone, *_comment = line.split("\t")
            zones[country].append(zone)
    return dict(zones)


def _offsets(zone: str) -> tuple[object, ...]:
    year = datetime.now(UTC).year
    return tuple(datetime(year, month, 15, tzinfo=ZoneInfo(zone)).utcoffset() for month in (1, 7))


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))
