import pytest

from tests.outreach.helpers import (
    ASKING,
    DAY,
    DRILL,
    HOUR,
    counts,
    hand_over,
    later,
    record_of,
    reopen,
    run_only,
    write,
)
from tests.slack.test_restore import backups  # noqa: F401

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("backed_up", ["as a draft", "midway"])
def test_nobody_gets_it_twice_and_acknowledgements_come_back(backed_up, person, grace, worker, backups):  # noqa: F811
    people = [person(f"P{number}") for number in range(10)]
    page = write(grace.client, **DRILL, **ASKING)
    if backed_up == "as a draft":
        backups.make()
    page.press("send")
    hand_over(worker)
    if backed_up == "midway":
        backups.make()
    run_only(worker, "send_texts")
    hand_over(worker)
    run_only(worker, "send_texts")
    assert sum(len(each.received) for each in people) == 8
    people[7].slack.click(people[7].user, "我已阅读")
    worker.run("chat")
    run_only(worker, "send_texts")

    backups.restore()
    if backed_up == "as a draft":
        reopen(grace.client).press("send")
    worker.settle()
    assert [sum("周四" in message.text for message in each.received) for each in people] == [1] * 10
    assert counts(grace.client).items() >= {"Delivered": 10, "Acknowledged": 1}.items()
    later(worker, 2 * DAY + HOUR)
    assert record_of(people[7]).reminders_sent == 0 and record_of(people[6]).reminders_sent == 1
