import pytest
from slack_sdk import WebClient

from agent.slack.api import client_factory
from agent.support.models import Turn
from hrassistant.directory.models import Employee
from hrassistant.sandbox.standin import Fault

QUESTION = "How many days of annual leave do I get?"


def assert_refused(slack, user, model):
    (reply,) = slack.replies(user)
    assert "roster" in reply.text
    assert model.requests == []
    assert not Turn.unscoped.exists()


@pytest.mark.parametrize("kind", ["guest", "outsider", "deactivated"])
def test_slack_can_rule_out_someone_who_is_on_the_roster(kind, slack, worker, make_employee, model, leave):
    user = slack.add_user(make_employee("Gus").slack_user_id, "Gus", kind=kind)
    slack.say(user, QUESTION)
    worker.settle()
    assert model.requests == []
    assert not Turn.unscoped.exists()
    assert "roster" in slack.calls("chat.postMessage")[0].args["text"]


def test_someone_who_is_not_on_the_roster_is_refused(slack, worker, model, leave):
    user = slack.add_user("UNEW", "New")
    slack.say(user, QUESTION)
    worker.settle()
    assert_refused(slack, user, model)


def test_an_inactive_employee_is_refused(person, slack, model, leave):
    left = person("Left", is_active=False)
    left.send(QUESTION)
    assert_refused(slack, left.user, model)


def test_the_refusal_is_in_the_senders_language(slack, worker, db):
    user = slack.add_user("UNEW", "New")
    slack.say(user, "年假有几天")
    worker.settle()
    assert "名册" in slack.replies(user)[0].text


def test_an_employee_is_matched_by_email_once(slack, worker, make_employee, models):
    employee = make_employee("Lin", slack_user_id="", email="lin@example.com")
    lin, other = (slack.add_user(id, "Lin", email="LIN@example.com") for id in ("ULIN", "UOTHER"))
    for user in (lin, other):
        slack.say(user, "hello")
        worker.settle()
    assert Employee.unscoped.get(pk=employee.pk).slack_user_id == "ULIN"
    assert "Hello" in slack.replies(lin)[0].text
    assert "roster" in slack.replies(other)[0].text


def test_a_question_waits_while_slack_cannot_say_who_is_asking(mei, slack, worker):
    slack.fail("users.info", Fault.http(500), times=None)
    assert mei.send("hello") == []
    slack.heal()
    worker.settle()
    assert "Hello" in mei.received[0].text


def test_another_message_does_not_cut_short_slacks_retry_after(mei, slack):
    slack.fail("users.info", Fault.rate_limited(60))
    mei.patience = 5
    assert mei.send("hello") == mei.send("thanks") == []
    assert len(slack.calls("users.info")) == 1


def test_a_recent_verification_stands_in_when_slack_is_busy(mei, slack):
    mei.send("hello")
    slack.fail("users.info", Fault.rate_limited(30), times=None)
    assert "welcome" in mei.ask("thanks").text


def test_without_the_scope_to_verify_anyone_nobody_gets_an_answer(mei, slack, leave):
    slack.remove_scope("users:read")
    assert "something went wrong" in mei.ask(QUESTION).text


def test_deactivation_in_slack_reaches_the_directory(mei, slack):
    slack.change_user(mei.user, "deactivated")
    assert not Employee.unscoped.get(pk=mei.employee.pk).is_active


def test_an_answer_without_the_user_ends_in_an_apology_and_not_in_silence(mei, slack):
    class Forgetful(WebClient):
        def users_info(self, **arguments):
            return self.auth_test()

    token = client_factory.set(Forgetful)
    try:
        slack.say(mei.user, QUESTION)
        mei.worker.settle()
    finally:
        client_factory.reset(token)
    assert ["something went wrong" in reply.text for reply in mei.received] == [True]
