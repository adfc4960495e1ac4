from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection, transaction

from agent.slack.connection import probe_slack, slack_problems
from agent.slack.dispatch import wake_delivery
from agent.slack.models import Attempt, Part, Reply
from hrassistant.runtime.jobs import run_job
from hrassistant.runtime.models import Job, Queue
from hrassistant.sandbox.standin import Fault
from tests.runtime.waiting import eventually

POST, HISTORY = "chat.postMessage", "conversations.history"


def test_slacks_ts_is_the_receipt(mei):
    message = mei.ask("hello")
    part = mei.turn.reply.parts.get()
    assert (mei.turn.reply.status, part.ts) == ("delivered", message.ts)
    assert part.permalink.endswith(f"/archives/{mei.user.dm}/p{message.ts.replace('.', '')}")


@pytest.mark.parametrize("fault", [Fault.drop_response(), Fault.error_after_acting(), Fault.http(500, acts=True)])
@pytest.mark.parametrize("in_thread", [False, True])
def test_a_post_whose_response_was_lost_is_found_and_not_repeated(mei, slack, fault, in_thread):
    root = mei.ask("hello")
    slack.lag_history(15)
    slack.workspace.page_size = 1
    slack.fail(POST, fault)
    assert len(mei.send("thanks", thread_ts=root.ts if in_thread else None)) == 1
    assert mei.turn.reply.status == "delivered"
    assert len(slack.calls(POST)) == 2


def test_a_post_that_never_arrived_is_repeated_only_after_a_late_enough_read_back(mei, slack):
    slack.fail(POST, Fault.drop_request())
    assert len(mei.send("hello")) == 1
    first, second = Attempt.objects.filter(stage="post")
    proof = Attempt.objects.filter(stage="read_back", pk__lt=second.pk).last()
    assert proof.code == "not_there"
    assert proof.started_at >= first.started_at + timedelta(seconds=settings.SLACK_TIMEOUT + 20 - 0.5)
    assert second.redone_for == "response_lost"


def test_when_no_read_back_succeeds_the_status_is_unknown_and_nothing_is_repeated(mei, slack, worker):
    slack.fail(POST, Fault.drop_response())
    slack.fail(HISTORY, Fault.http(500), times=None)
    assert len(mei.send("hello")) == 1
    first = mei.turn.reply
    assert first.status == "unknown"
    assert "welcome" in mei.ask("thanks").text

    slack.heal()
    worker.settle()
    first.refresh_from_db(from_queryset=type(first).unscoped.all())
    assert first.status == "delivered"
    assert len(mei.received) == 2


def test_an_unknown_post_that_proves_absent_is_sent_after_all(mei, slack, worker):
    slack.fail(POST, Fault.drop_request())
    slack.fail(HISTORY, Fault.http(500), times=None)
    assert mei.send("hello") == []
    slack.heal()
    worker.settle()
    assert (len(mei.received), mei.turn.reply.status) == (1, "delivered")


def test_a_worker_that_dies_after_posting_does_not_cause_a_second_post(mei, slack, worker):
    slack.fail(POST, Fault.drop_response())
    slack.say(mei.user, "hello")
    worker.run()
    # What a kill leaves behind: the attempt was begun, and nothing more was written.
    Attempt.objects.update(code="", milliseconds=None)
    Part.objects.update(code="")
    worker.settle()
    assert (len(mei.received), mei.turn.reply.status) == (1, "delivered")


def test_retry_after_is_honoured_by_rescheduling(mei, slack, worker):
    slack.fail(POST, Fault.rate_limited(42))
    slack.say(mei.user, "hello")
    worker.settle(within=35)
    assert (mei.received, mei.turn.reply.status) == ([], "pending")
    worker.settle()
    first, second = slack.calls(POST)
    assert second.at - first.at >= 42


def test_a_later_answer_does_not_overtake_one_that_is_being_retried(mei, slack, worker):
    slack.fail(POST, Fault.drop_request())
    slack.say(mei.user, "hello")
    slack.say(mei.user, "thanks")
    worker.settle()
    assert [message.text[:6] for message in mei.received] == ["Hello!", "You're"]


def test_a_refused_post_is_failed_and_the_employee_is_offered_a_retry(mei, slack):
    slack.fail(POST, "restricted_action")
    assert "could not be sent" in mei.ask("hello").text
    assert mei.turn.reply.status == "failed"
    assert "Hello" in mei.click("Try again")[0].text
    assert mei.turn.reply.status == "delivered"


def test_an_outage_shows_in_health_and_the_reply_goes_out_afterwards(mei, slack, worker):
    slack.say(mei.user, "hello")
    worker.run(Queue.CHAT)
    slack.go_offline()
    worker.settle(within=120)
    assert "could not be reached" in slack_problems()[0]
    assert mei.turn.reply.status == "pending"
    slack.heal()
    worker.settle()
    assert (slack_problems(), len(mei.received)) == ([], 1)


def test_a_revoked_token_stops_sending_and_shows_in_health(mei, slack, worker):
    slack.say(mei.user, "hello")
    worker.run(Queue.CHAT)
    slack.revoke_token()
    worker.settle()
    probe_slack(0)
    assert (mei.turn.reply.status, slack.calls(POST)) == ("failed", [])
    assert "refused our token" in slack_problems()[0]


def test_sending_does_not_deadlock_with_a_transaction_that_changes_the_reply(transactional_db, models_down, mei):
    def send(job_id):
        try:
            run_job(job_id, reraise=True)
        finally:
            connection.close()

    def the_sender_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    mei.slack.say(mei.user, "hello")
    mei.worker.run(Queue.CHAT)
    with ThreadPoolExecutor(1) as other_worker, transaction.atomic():
        Reply.unscoped.update(is_confidential=True)
        sending = other_worker.submit(send, Job.objects.get(task__endswith="send_texts").pk)
        eventually(the_sender_waits)
        wake_delivery(Reply.unscoped.get())
    sending.result()
    assert Reply.unscoped.get().status == "delivered"
