import pytest

from tests.slack.cutover.drill import Drill, assert_one_reply_each

pytestmark = pytest.mark.usefixtures("transactional_db", "models", "leave")


@pytest.mark.parametrize("arrangement", ["forward", "claim"])
def test_each_message_gets_one_reply_through_switches_and_retries(request, arrangement):
    assert_one_reply_each(Drill(request, arrangement, seed=1).run(15), 15)
