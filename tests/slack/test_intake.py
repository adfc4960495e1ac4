import json
import threading
import time

import pytest
from django.db import connection
from slack_sdk.signature import SignatureVerifier

from agent.slack import views
from agent.slack.arrivals import take_leftovers
from agent.slack.connection import slack_problems
from agent.slack.inbox import MAX_ATTEMPTS
from agent.slack.models import InboxItem, Reply
from hrassistant.runtime.models import Job, Queue
from hrassistant.sandbox.standin import BOT_USER_ID


def signed_post(client, secret, body, path="/slack/events", age=0):
    timestamp = str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    headers = {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature}
    return client.post(path, body, content_type="application/json", headers=headers)


def message(**fields):
    event = {"type": "message", "channel_type": "im", "channel": "DMEI", "user": "UMEI", "text": "hi", "ts": "17.01"}
    return json.dumps({"type": "event_callback", "event_id": "Ev1", "event": event | fields})


def test_the_challenge_is_echoed(client, slack, db):
    response = signed_post(client, slack.signing_secret, json.dumps({"type": "url_verification", "challenge": "c1"}))
    assert response.json() == {"challenge": "c1"}


@pytest.mark.parametrize("path", ["/slack/events", "/slack/commands", "/slack/interactions"])
def test_unsigned_forged_and_old_requests_are_refused(client, slack, db, path):
    assert client.post(path, message(), content_type="application/json").status_code == 401
    assert signed_post(client, "another-secret", message(), path).status_code == 401
    assert signed_post(client, slack.signing_secret, message(), path, age=301).status_code == 401
    garbage = {"X-Slack-Request-Timestamp": "soon", "X-Slack-Signature": "v0=é"}
    assert client.post(path, message(), content_type="application/json", headers=garbage).status_code == 401
    assert not InboxItem.objects.exists()


def test_without_a_signing_secret_nothing_is_accepted(client, settings, db):
    settings.SLACK_SIGNING_SECRET = ""
    headers = {"X-Slack-Request-Timestamp": str(int(time.time())), "X-Slack-Signature": "v0=00"}
    assert client.post("/slack/events", message(), content_type="application/json", headers=headers).status_code == 401


@pytest.mark.parametrize("body", ["[]", "{", message(ts="yesterday"), message(channel=None)])
def test_a_malformed_event_is_refused_and_not_retried(client, slack, db, body):
    response = signed_post(client, slack.signing_secret, body)
    assert (response.status_code, response["X-Slack-No-Retry"]) == (400, "1")


def test_an_event_is_stored_and_queued_before_it_is_acknowledged(client, slack, db):
    assert signed_post(client, slack.signing_secret, message(text="a\x00b \ud800")).status_code == 200
    assert InboxItem.objects.get().text == "ab ?"
    assert Job.objects.filter(queue=Queue.CHAT).count() == 1
    assert slack.calls() == []


def acknowledge_and_die(rf, slack, body):
    """The view has answered, and the process is gone before the server closes the response."""
    assert views.events(signed_post(rf, slack.signing_secret, body)).status_code == 200


def test_a_question_is_acknowledged_after_one_statement_and_survives_the_web_processs_death(
    rf, mei, worker, slack, django_assert_num_queries
):
    held = slack.say(mei.employee.slack_user_id, "Thanks!", hold=True)
    with django_assert_num_queries(1):
        acknowledge_and_die(rf, slack, json.dumps(held.payload))
    assert not InboxItem.objects.exists()
    worker.advance(61)
    assert "could not be queued" in slack_problems()[0]
    take_leftovers(0)
    worker.run()
    assert len(slack.replies(mei.employee.slack_user_id)) == 1
    assert slack_problems() == []


def test_a_later_question_does_not_overtake_one_that_was_only_acknowledged(rf, client, slack, db):
    acknowledge_and_die(rf, slack, message(text="first"))
    signed_post(client, slack.signing_secret, message(text="second", ts="18.01").replace("Ev1", "Ev2"))
    assert [item.text for item in InboxItem.objects.order_by("pk")] == ["first", "second"]


@pytest.mark.parametrize(
    "fields",
    [
        {"bot_id": "B1"},
        {"subtype": "bot_message", "user": None},
        {"subtype": "message_changed", "hidden": True, "user": None, "text": None, "message": {"text": "link"}},
        {"subtype": "message_deleted", "hidden": True},
        {"channel_type": "channel", "channel": "C1"},
        {"channel_type": "mpim"},
        {"type": "something_new"},
    ],
)
def test_other_events_are_acknowledged_and_never_questions(client, slack, db, fields):
    assert signed_post(client, slack.signing_secret, message(**fields)).status_code == 200
    assert not Job.objects.exists()


def test_echoes_and_edits_of_our_own_reply_start_nothing(mei, guide, slack, worker):
    slack.workspace.upload_echo_has_bot_id = False
    answer, _picture = mei.send("怎么申请 employment certificate?")
    slack.deliver_echoes()
    slack.edit(answer, None)
    slack.preview_link(mei.sent, "https://example.com")
    slack.delete(mei.sent)
    assert InboxItem.objects.count() == 1
    assert not InboxItem.objects.filter(conversation__user_id=BOT_USER_ID).exists()


def test_one_event_delivered_four_times_two_at_once_gets_one_answer(transactional_db, mei, slack, worker):
    sent = slack.say(mei.user, "hello", hold=True)
    statuses = []

    def deliver():
        statuses.append(slack.redeliver(sent))
        connection.close()

    threads = [threading.Thread(target=deliver) for _ in range(2)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    statuses.append(slack.redeliver(sent))
    worker.settle()
    statuses.append(slack.redeliver(sent))
    worker.settle()
    assert statuses == [200] * 4
    assert len(mei.received) == 1


def test_a_dm_is_answered_in_the_order_written_even_if_events_arrive_out_of_order(mei, slack, worker):
    first, second = slack.say(mei.user, "hello", hold=True), slack.say(mei.user, "thanks", hold=True)
    slack.deliver(second)
    slack.deliver(first)
    worker.settle()
    assert [reply.text[:6] for reply in mei.received] == ["Hello!", "You're"]


def test_a_flood_holds_one_job_and_others_get_their_turn(mei, arjun, slack, worker):
    for _ in range(5):
        slack.say(mei.user, "hello")
    slack.say(arjun.user, "hello")
    assert Job.objects.filter(queue=Queue.CHAT).count() == 2
    worker.step(Queue.CHAT)
    worker.step(Queue.CHAT)
    assert Reply.unscoped.filter(employee=arjun.employee).exists()


def test_a_reaction_shows_while_the_question_waits(mei, slack, worker):
    slack.say(mei.user, "hello")
    worker.run(Queue.QUICK)
    assert list(slack.dm(mei.user)[0].reactions) == ["eyes"]
    worker.settle()
    assert not slack.dm(mei.user)[0].reactions


def test_the_answer_does_not_depend_on_the_reaction(mei, slack, worker):
    slack.remove_scope("reactions:write")
    slack.say(mei.user, "hello")
    worker.run(Queue.QUICK)
    worker.settle()
    assert mei.turn.reply.status == "delivered"


def test_a_message_that_keeps_killing_its_worker_ends_as_failed_with_a_notice(mei, slack, worker):
    slack.say(mei.user, "hello")
    InboxItem.objects.update(attempts=MAX_ATTEMPTS)
    worker.settle()
    assert "something went wrong" in mei.received[0].text
    assert (mei.turn.outcome, InboxItem.objects.get().state) == ("failed", "failed")


def test_a_crisis_that_keeps_killing_its_worker_still_gets_the_emergency_words(mei, slack, worker):
    slack.say(mei.user, "I want to kill myself")
    InboxItem.objects.update(attempts=MAX_ATTEMPTS)
    worker.settle()
    assert "emergency number" in mei.received[0].text
    assert "could not alert" in mei.received[0].text


def test_the_inbox_keeps_no_text_once_a_message_is_handled(mei):
    mei.send("hello")
    assert InboxItem.objects.get().text == ""
