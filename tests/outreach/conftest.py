import pytest

from tests.desk.conftest import grace, tuesday_morning  # noqa: F401
from tests.outreach.helpers import DRILL, write


@pytest.fixture
def announce(grace, worker):  # noqa: F811
    """Writes an announcement in the admin and sends it. Returns its page, before any job has run."""

    def send(**typed):
        page = write(grace.client, **DRILL | typed)
        return page.press("send")

    return send
