"""The 👀 always comes off, and no answer waits for it."""

import pytest
from django.utils import timezone

from agent.slack.models import InboxItem
from hrassistant.runtime.models import Job, Queue
from hrassistant.sandbox.standin import Fault

ADD, REMOVE = "reactions.add", "reactions.remove"


def refused(slack, method):
    return len([call for call in slack.calls(method) if call.error == "ratelimited"])


@pytest.fixture
def crowd(person, slack, worker, time_machine):
    """So many people write within one minute, under Slack's tiers. The clock moves only when it is told to."""

    def write(count):
        people = [person(f"Person{number}") for number in range(len(everyone), len(everyone) + count)]
        everyone.extend(people)
        for each in people:
            each.say("hello")
        worker.run(Queue.QUICK)
        return people

    everyone = []
    time_machine.move_to(timezone.now(), tick=False)
    worker.clock = time_machine
    slack.limit_methods()
    return write


def test_under_slacks_tiers_everyone_is_answered_and_every_reaction_comes_off(crowd, slack, worker):
    people = crowd(110)
    assert (sum(len(each.eyes) for each in people), refused(slack, ADD)) == (50, 60)

    worker.run()
    # Only `users.info`, at 100 a minute, holds anyone up.
    assert sum(len(each.received) for each in people) == 100
    assert refused(slack, REMOVE) == 30

    worker.settle(within=180)
    assert [(each.eyes, len(each.received)) for each in people] == [([], 1)] * 110
    assert not InboxItem.objects.filter(has_reaction=True).exists()
    assert refused(slack, REMOVE) <= 35


def test_no_more_are_added_while_a_minutes_removals_wait(crowd, slack, worker):
    crowd(41)
    worker.run()
    (late,) = crowd(1)
    assert (late.eyes, len(slack.calls(ADD))) == ([], 41)
    worker.run()
    assert len(late.received) == 1


@pytest.mark.parametrize("fault", [Fault.http(500), Fault.drop_request(), Fault.drop_response()])
def test_a_removal_that_fails_is_tried_again(mei, slack, worker, fault):
    slack.fail(REMOVE, fault, times=3)
    mei.say("hello")
    worker.run(Queue.QUICK)
    worker.run()
    assert len(mei.received) == 1
    worker.settle()
    assert (mei.eyes, len(slack.calls(REMOVE)), InboxItem.objects.get().has_reaction) == ([], 4, False)


def test_a_reaction_whose_receipt_was_lost_comes_off(mei, slack, worker):
    slack.fail(ADD, Fault.drop_response())
    mei.say("hello")
    worker.run(Queue.QUICK)
    assert len(mei.eyes) == 1
    assert (mei.told(), mei.eyes) == (["answer: hello"], [])


def test_a_removal_that_slack_refuses_is_not_repeated(mei, slack, worker):
    slack.fail(REMOVE, "message_not_found", times=None)
    mei.say("hello")
    worker.run(Queue.QUICK)
    worker.settle()
    assert (len(slack.calls(REMOVE)), Job.objects.filter(task__endswith="show_working").count()) == (1, 0)
