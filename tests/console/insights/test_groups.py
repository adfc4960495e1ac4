"""Whatever the company, no sum or difference of what is shown comes down to fewer than five people."""

import random
from datetime import date, timedelta
from itertools import combinations

from agent.console.insights.groups import Event, gather, split
from agent.console.insights.periods import Period, Unit, piece_around
from hrassistant.directory.models import region_lineage

JUNE = Period.around(date(2027, 6, 1), Unit.MONTH)
REGIONS = ["cn", "cn/shanghai", "cn/beijing", "us", "us/ny/albany"]


def made_up_events(dice):
    homes = dice.choices(REGIONS, [dice.random() ** 2 for _ in REGIONS], k=dice.randint(3, 80))
    weights = [dice.random() ** 3 for _ in range(4)]
    for _ in range(dice.randint(5, 300)):
        person, piece = dice.randrange(len(homes)), piece_around(JUNE.first + timedelta(dice.randrange(30)))
        yield Event(person, piece, homes[person], {"table": dice.choices(["", "a", "b", "c"], weights)[0]}, {})


def figures_of(events):
    """The events behind each total, row and remainder of each view."""
    totals = gather(events, JUNE)
    rows = split(totals, "table", JUNE)

    def shown(groups, span, region):
        held = [each for each in groups if span.holds(each.span) and region in region_lineage(each.region)]
        return frozenset(id(event) for group in held for event in group.events)

    for span in {JUNE, *(event.piece for event in events)}:
        for region in {path for each in REGIONS for path in region_lineage(each)}:
            yield shown(totals, span, region)
            yield shown(totals, span, region) - shown(rows, span, region)
            yield from (shown([each for each in rows if each.row == row], span, region) for row in "abc")


def test_every_figure_is_made_of_separate_groups_of_five_and_little_is_left_out():
    groups_seen = 0
    for seed in range(150):
        events = list(made_up_events(random.Random(seed)))
        person_of = {id(event): event.person for event in events}
        totals = [frozenset(map(id, group.events)) for group in gather(events, JUNE)]
        assert len({person_of[each] for each in person_of.keys() - frozenset().union(*totals)}) < 5
        assert sum(map(len, totals)) == len(frozenset().union(*totals))

        for figure in set(figures_of(events)) - {frozenset()}:
            assert len({person_of[each] for each in figure}) >= 5, seed
        for table in (totals, [frozenset(map(id, each.events)) for each in split(gather(events, JUNE), "table", JUNE)]):
            assert all(one.isdisjoint(other) for one, other in combinations(table, 2)), seed
            assert all(len({person_of[each] for each in group}) >= 5 for group in table), seed
            groups_seen += len(table)
    assert groups_seen > 1000
