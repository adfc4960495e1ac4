import pytest
from django.urls import reverse

from agent.desk.threads import replies_at_root
from agent.slack.incoming import Postpone
from agent.slack.models import InboxItem, Reply
from hrassistant.directory.models import Role
from hrassistant.runtime.jobs import Queue


@pytest.fixture(autouse=True)
def joining(clerk):
    clerk.joins = True


def postpone():
    raise Postpone(30)


def test_quick_messages_get_one_reply_that_accounts_for_each(mei, slack, worker, clerk, staff_client, scoped):
    first, second = mei.say("my leave"), mei.say("in May", table=[["a"]])
    mei.say(files=[("a.txt", b"a")])
    worker.run(Queue.QUICK)
    assert len(mei.eyes) == 3
    assert (mei.told(), mei.eyes) == (["answer: my leave\nin May"], [])
    assert (len(clerk.seen[0].quoted), len(clerk.seen[0].files)) == (1, 1)
    head, *rest = InboxItem.objects.order_by("pk")
    assert [(item.state, item.answered_with, item.quoted, item.files) for item in rest] == [("done", head, [], [])] * 2

    reply = Reply.objects.get()
    page = staff_client(Role.AUDITOR).get(reverse("admin:slack_reply_change", args=[reply.pk]))
    assert "answered 3 messages" in page.text
    mei.send("and June?", thread_ts=second.ts)
    assert clerk.seen[-1].thread_root_question_ts() == first.ts
    assert list(replies_at_root(head.conversation, second.ts)) == [reply]


@pytest.mark.parametrize(
    "between",
    [
        lambda mei: mei.worker.advance(16),
        lambda mei: mei.say("new chat"),
        lambda mei: mei.slack.command(mei.user),
        lambda mei: mei.say("fire"),
        lambda mei: mei.slack.edit(mei.sent, "changed"),
        lambda mei: mei.say("elsewhere", thread_ts=mei.sent.ts),
    ],
)
def test_what_comes_between_keeps_two_messages_apart(mei, clerk, between):
    mei.send("earlier")
    mei.say("one")
    between(mei)
    mei.say("two")
    assert {"answer: one", "answer: two"} <= set(mei.told())


def test_at_most_five_follow_and_none_from_another_dm(mei, arjun):
    for number in range(7):
        mei.say(str(number))
        mei.worker.advance(10)
    arjun.say("mine")
    assert mei.told() == ["answer: 0\n1\n2\n3\n4\n5", "answer: 6"]


def test_when_one_is_taken_meanwhile_the_first_is_tried_again_at_no_cost(mei, slack, clerk):
    mei.say("one")
    second = mei.say("two")
    clerk.meanwhile += [lambda words=words: slack.edit(second, words) for words in "abcdefg"]
    assert mei.told() == ["answer: one\ng"]
    head, *rest = InboxItem.objects.order_by("pk")
    assert (head.attempts, {item.answered_with for item in rest}) == (1, {head})


def test_a_postponed_message_comes_back_in_time_without_using_attempts(mei, worker, clerk):
    clerk.meanwhile += [postpone] * 7
    mei.say("one")
    worker.settle(within=29)
    assert (len(clerk.seen), InboxItem.objects.get().attempts, len(mei.eyes)) == (1, 0, 1)
    assert mei.told() == ["answer: one"]


def test_a_new_message_wakes_a_postponed_one_at_once(mei, worker, clerk):
    clerk.meanwhile.append(postpone)
    mei.say("one")
    worker.run()
    mei.say("two")
    worker.run()
    assert [message.text for message in mei.received] == ["answer: one\ntwo"]


def test_no_message_is_put_off_for_ever(mei, worker, clerk):
    clerk.meanwhile += [postpone] * 20
    mei.say("one")
    worker.advance(3601)
    assert mei.told() == [clerk.failure("en")]
