from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.db import connection

from hrassistant.directory.models import Role

SHANGHAI = ZoneInfo("Asia/Shanghai")


def shanghai(month, day, hour, minute=0):
    return datetime(2026, month, day, hour, minute, tzinfo=SHANGHAI)


@pytest.fixture(autouse=True)
def tuesday_morning(clock):
    # A moment with a zone of its own would change the process's time zone too.
    clock.move_to(shanghai(3, 10, 10).timestamp())


@pytest.fixture
def grace(staff):
    return staff("Grace", Role.PEOPLE_TEAM)


@pytest.fixture
def ivan(staff):
    return staff("Ivan", Role.INVESTIGATOR)


@pytest.fixture
def case(make_case, mei, grace, worker):
    """Mei's ordinary case, with its receipt delivered."""
    case = make_case(mei.employee)
    worker.run()
    return case


@pytest.fixture
def cases_cannot_be_saved(db):
    """The database refuses every new case, until the function that this gives is called."""

    def execute(sql):
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL IMMEDIATE; {sql}; SET CONSTRAINTS ALL DEFERRED")

    execute("ALTER TABLE desk_case ADD CONSTRAINT broken CHECK (false)")
    return lambda: execute("ALTER TABLE desk_case DROP CONSTRAINT broken")


@pytest.fixture
def hana(staff):
    return staff("Hana", Role.PEOPLE_TEAM)


@pytest.fixture
def omar(staff):
    return staff("Omar", Role.PEOPLE_TEAM)
