"""500 messages in each arrangement. Run with `-s` to see the counts."""

import os

import pytest

from tests.slack.cutover.conftest import models, old_bot  # noqa: F401
from tests.slack.cutover.drill import ARRANGEMENTS, Drill, assert_one_reply_each

pytestmark = [pytest.mark.drill, pytest.mark.usefixtures("transactional_db", "models", "leave")]

SEED = int(os.environ.get("DRILL_SEED", "1"))


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_each_of_500_messages_gets_exactly_one_reply(request, arrangement):
    result = Drill(request, arrangement, SEED).run(500)
    print(f"\n{arrangement}, seed {SEED}: {result}")
    assert_one_reply_each(result, 500)


@pytest.mark.parametrize(("replies", "fault"), [(True, "several replies"), (False, "no reply")])
def test_the_drill_catches_an_old_bot_that_ignores_the_answer_to_its_claim(request, replies, fault):
    drill = Drill(request, "claim", SEED)
    claim = drill.old_bot.claim
    drill.old_bot.claim = lambda *arguments: claim(*arguments) | {"reply": replies}
    result = drill.run(30)
    print(f"\nan old bot that {'always' if replies else 'never'} replies: {result}")
    assert result[fault] > 0
    with pytest.raises(AssertionError):
        assert_one_reply_each(result, 30)
