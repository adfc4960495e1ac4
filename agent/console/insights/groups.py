"""Sorts a month's events into groups of at least five people (rule N2).

The groups do not overlap, and every figure is a sum of whole groups. Subtracting one region, period or row from
another therefore leaves whole groups again. What fits in no group is in no figure, not even a total.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TypeVar

from agent.console.insights.periods import Span
from hrassistant.directory.models import region_lineage

FEWEST_PEOPLE = 5

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True, slots=True)
class Event:
    person: int
    piece: Span
    region: str
    # Its row in each table that has one for it.
    rows: Mapping[str, str]
    amounts: Mapping[str, int]


@dataclass(frozen=True)
class Group:
    """It counts in every view that holds all of `span` and `region`, and in no other."""

    span: Span
    region: str
    events: list[Event]
    row: str = ""


# Given a region and the events that are left there, makes what groups it can and returns the rest.
Take = Callable[[str, list[Event]], list[Event]]


def people_in(events: Iterable[Event]) -> int:
    return len({event.person for event in events})


def gather(events: Iterable[Event], month: Span | None, *, pools_regions: bool = True) -> list[Group]:
    """The totals: each event in the narrowest group that is large enough. `month` is None until it is over.

    A week that pools its small regions takes their events out of those regions' own month. For rare events that
    would be all of them, so without `pools_regions` they wait for the month.
    """
    groups: list[Group] = []

    def take(span: Span, region: str, pool: list[Event]) -> list[Event]:
        if people_in(pool) < FEWEST_PEOPLE:
            return pool
        groups.append(Group(span, region, pool))
        return []

    left: list[Event] = []
    for piece, found in _by(events, lambda event: event.piece).items():
        pools = _by(found, lambda event: event.region)
        if pools_regions:
            left += _climb(pools, partial(take, piece))
        else:
            left += [event for region, pool in pools.items() for event in take(piece, region, pool)]
    if month:
        _climb(_by(left, lambda event: event.region), partial(take, month))
    return groups


def split(totals: Iterable[Group], table: str, month: Span | None) -> list[Group]:
    """The rows of a table, cut from its totals. What remains of a total is nobody, or five people too."""
    groups: list[Group] = []

    def take(span: Span, region: str, pool: list[Event]) -> list[Event]:
        remaining, taken = Counter(event.person for event in pool), set()
        rows = _by(pool, lambda event: event.rows.get(table, ""))
        for row, events in sorted(rows.items(), key=lambda each: (-len(each[1]), each[0])):
            own = Counter(event.person for event in events)
            others = len(remaining) - sum(remaining[person] == count for person, count in own.items())
            if row and len(own) >= FEWEST_PEOPLE and not 0 < others < FEWEST_PEOPLE:
                groups.append(Group(span, region, events, row))
                remaining -= own
                taken.add(row)
        return [event for row, events in rows.items() if row not in taken for event in events]

    left: dict[str, list[Event]] = defaultdict(list)
    for total in totals:
        left[total.region] += total.events if total.span == month else take(total.span, total.region, total.events)
    if month:
        _climb(left, partial(take, month))
    return groups


def split_rows(rows: Iterable[Group], table: str, month: Span | None) -> list[Group]:
    """For a table that counts a part of each row of another, as dislikes are a part of a document's uses."""
    return [group for same in _by(rows, lambda group: group.row).values() for group in split(same, table, month)]


def shortfalls(events: Iterable[Event], groups: Iterable[Group], table: str, month: Span) -> set[tuple[Span, str, str]]:
    """The span, region and row of each count that lacks five people or more. To say so gives none of them away."""
    homes = {id(event): group for group in groups for event in group.events}
    missing: dict[tuple[Span, str, str], set[int]] = defaultdict(set)
    for event in events:
        row, home = event.rows[table] if table else "", homes.get(id(event))
        if (table and not row) or (home and (home.span, home.region) == (event.piece, event.region)):
            continue
        for span, region in product({event.piece, month}, region_lineage(event.region)):
            if not (home and span.holds(home.span) and region in region_lineage(home.region)):
                missing[span, region, row].add(event.person)
    return {count for count, people in missing.items() if len(people) >= FEWEST_PEOPLE}


def _climb(pools: Mapping[str, list[Event]], take: Take) -> list[Event]:
    """From the deepest regions to the whole tenant, each passing up what it leaves. Returns what the top leaves."""
    waiting = {path: list(pools.get(path, ())) for region in ["", *pools] for path in region_lineage(region)}
    for path in sorted(waiting.keys() - {""}, key=lambda path: (-path.count("/"), path)):
        waiting[path.rpartition("/")[0]] += take(path, waiting[path])
    return take("", waiting[""])


def _by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    sorted_out: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        sorted_out[key(item)].append(item)
    return sorted_out
