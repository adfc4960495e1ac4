import pytest

from tests.fixtures.conversation import Person
from tests.slack.surfaces.canteen import Canteen
from tests.slack.test_socket_mode import APP_TOKEN, receiving


@pytest.fixture
def canteen(settings):
    settings.SLACK_APPLICATIONS = {settings.SLACK_DEFAULT_APPLICATION: f"{Canteen.__module__}.Canteen"}


@pytest.fixture
def mei(canteen, slack, worker, make_employee):
    employee = make_employee("Mei")
    return Person(employee, slack.add_user(employee.slack_user_id, "Mei"), slack, worker)


@pytest.fixture
def over_socket(canteen, transactional_db, slack, settings):
    settings.SANDBOX, settings.SLACK_APP_TOKEN, settings.SLACK_SIGNING_SECRET = False, APP_TOKEN, ""
    slack.use_socket_mode(APP_TOKEN).ack_seconds = 20  # For a busy machine.
    with receiving():
        yield
