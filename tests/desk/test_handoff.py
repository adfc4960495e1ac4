"""Asking for a person, from the employee's side."""

import json

import pytest
from django.db import connection

from agent.desk.deactivation import notice_deactivations
from agent.desk.models import Case, Status
from agent.support.dry_run import ask
from hrassistant.directory.models import Employee
from hrassistant.runtime.jobs import Queue, schedule
from hrassistant.sandbox.standin import Fault
from tests.artifacts.samples import png
from tests.desk.conftest import shanghai
from tests.desk.helpers import CRISIS, PERSON, REPORT, labels, only_case, thread_of, words_in
from tests.standins.chat import completion

POLICY = "# Annual leave\n\nEvery employee gets 15 days of annual leave a year."
QUESTION = "How many days of annual leave do I get?"


def test_asking_for_a_person_gives_a_case_number_and_an_expected_time(mei, grace):
    [receipt] = mei.send(PERSON)
    case = only_case()
    assert f"case {case.number}" in receipt.text
    assert "Tuesday 10 March at 18:00" in receipt.text
    assert (mei.turn.outcome, mei.turn.case_id) == ("escalated", case.pk)
    assert grace.queue() == [case]


def test_an_alert_has_a_link_and_nothing_private(mei, grace, settings):
    mei.send(f"{PERSON} about my zebra")
    [alert] = grace.alerts
    assert alert.links == [f"{settings.PUBLIC_URL}/admin/desk/case/{only_case().pk}/change/"]
    assert not {"zebra", "Mei"} & set((alert.text + " " + alert.raw_text).split())


@pytest.mark.parametrize(
    ("words", "closed"),
    [(PERSON, "opens again on Thursday 8 October at 09:00"), ("我想找人工", "下次上班时间是 10月8日（周四）09:00")],
)
def test_on_a_holiday_the_receipt_names_the_next_working_day(mei, clock, words, closed):
    clock.move_to(shanghai(10, 2, 11).timestamp())
    assert closed in mei.ask(words).text


def test_a_case_that_could_not_be_opened_is_not_announced(mei, grace, cases_cannot_be_saved):
    [reply] = mei.send(PERSON)
    assert "couldn't open a case" in reply.text
    assert mei.turn.outcome == "failed"
    assert "couldn't open a case" in mei.click("Ask a person")[0].text
    assert not grace.alerts

    cases_cannot_be_saved()
    [receipt] = mei.click("Ask a person")
    assert str(only_case().number) in receipt.text


def test_the_button_under_an_answer_opens_one_case_that_shows_what_was_searched(mei, grace, publish):
    publish(POLICY)
    mei.send(QUESTION)
    mei.click("Ask a person")
    [again] = mei.click("Ask a person")
    case = only_case()
    assert f"Case {case.number} is open" in again.text
    page = grace.open(case).text
    for shown in ("asked for a person after", "Searched for", "Annual leave", "15 days", QUESTION):
        assert shown in page


def test_a_screenshot_from_the_question_comes_along_to_the_case(mei, grace, model):
    model.will("no_answer", times=2)
    mei.send("What does this error mean?", files=[("error.png", png())])
    mei.click("Ask a person")
    [(file, _)] = grace.open(only_case()).context["entries"][0].files
    assert (file.name, file.revision.is_picture) == ("error.png", True)


def test_a_bare_request_for_a_person_is_named_after_the_question_before_it(mei):
    mei.send("Can I bring my iguana to the office?")
    mei.send(PERSON)
    assert only_case().subject == "Can I bring my iguana to the office?"


@pytest.mark.parametrize("words", ["转人工，我这个月工资还没到账", "转人工，我要办居住证"])
def test_a_request_that_names_its_own_matter_is_named_after_that(mei, words):
    mei.send("Can I bring my iguana to the office?")
    mei.send(words)
    assert only_case().subject == words


def test_asking_again_adds_to_the_open_case(mei, case):
    assert f"added your message to case {case.number}" in mei.ask(PERSON).text
    assert words_in(only_case())[-1] == PERSON


def test_an_event_that_slack_repeats_opens_one_case(mei, slack, worker):
    mei.send(PERSON)
    slack.redeliver(mei.sent)
    worker.run()
    assert (Case.unscoped.count(), len(mei.received)) == (1, 1)


def test_the_employee_can_check_the_status(mei, grace, case):
    assert "nobody has taken it yet" in mei.click("Check status")[0].text
    grace.do(case, "claim")
    assert f"Case {case.number} is with Grace" in mei.ask("What is the status of my case?").text


def test_someone_without_a_case_hears_nothing_of_a_colleagues(arjun, case):
    assert "You have no cases" in arjun.ask("What is the status of my case?").text


def test_a_reply_in_the_thread_goes_to_the_case_with_its_files_and_the_bot_is_silent(mei, grace, case):
    assert mei.send("Here is my form", thread_ts=thread_of(mei), files=[("表格.png", png())]) == []
    [entry] = [entry for entry in grace.open(case).context["entries"] if entry.files]
    assert entry.row.text == "Here is my form"
    assert grace.client.get(f"/admin/desk/case/{case.pk}/files/{entry.files[0][0].pk}/").content == png()


def test_a_file_that_cannot_be_fetched_is_named_to_both_sides(mei, grace, case, slack):
    slack.fail("download", Fault.login_page(), times=None)
    [notice] = mei.send("", thread_ts=thread_of(mei), files=[("form.png", png())])
    assert "“form.png” was not added to your case" in notice.text
    assert "Not available: I got a login page" in grace.open(case).text


def test_other_questions_are_still_answered_and_can_be_added(mei, case, publish):
    publish(POLICY)
    answer = mei.ask(QUESTION)
    assert "15 days" in answer.text
    assert QUESTION not in words_in(case)
    mei.click("Add to my case")
    mei.click("Add to my case")
    assert words_in(case).count(QUESTION) == 1


def test_a_case_asked_for_inside_a_thread_keeps_to_that_thread(mei, grace):
    root = mei.ask("Can I bring my iguana to the office?").ts
    mei.send(PERSON, thread_ts=root)
    grace.reply(only_case(), "Only on Fridays.")
    assert mei.received[-1].thread_ts == root
    assert mei.send("And a gecko?", thread_ts=root) == []


def test_the_bots_answer_is_withheld_when_staff_reply_while_the_model_runs(
    transactional_db, mei, grace, case, publish, model
):
    def answer_slowly():
        grace.post(case, "reply", text="I am on it.")
        connection.close()
        return completion(json.dumps({"action": "answer", "text": "You get 15 days.", "citations": ["p1"]}))

    publish(POLICY)
    model.script.append(answer_slowly)
    texts = "\n".join(message.text for message in mei.send(QUESTION))
    assert "I am on it." in texts
    assert "15 days" not in texts
    assert "Grace has just replied" in texts
    assert words_in(case)[-1] == QUESTION


def test_withdrawing_says_what_remains_and_can_be_taken_back(mei, grace, case):
    assert "What remains on record" in mei.click("Withdraw")[0].text
    assert grace.queue() == []
    assert "did not pass this message on" in mei.ask("One more thing", thread_ts=thread_of(mei)).text
    assert "One more thing" not in words_in(case)
    mei.click("Reopen")
    assert only_case().status == Status.OPEN


def test_a_button_works_only_for_the_employee_whose_case_it_is(mei, arjun, case, slack):
    [reply] = arjun.click(slack.button(mei.user, "Withdraw"))
    assert "no longer works" in reply.text
    assert only_case().status == Status.OPEN


def test_a_picture_that_did_not_arrive_offers_a_person(mei, slack, publish):
    publish(f"{POLICY}\n\n![Leave form](form.png)", pictures={"form.png": png()})
    slack.remove_scope("files:write")
    notice = mei.send(QUESTION)[-1]
    assert labels(notice) == ["Try again", "Ask a person"]
    mei.click("Ask a person")
    assert "did not arrive" in only_case().reason


def test_the_owner_is_alerted_when_the_account_is_deactivated(mei, grace, case, slack, worker):
    grace.reply(case, "Which dates?")
    slack.change_user(mei.user, "deactivated")
    worker.run()
    assert "deactivated" in grace.alerts[-1].text
    assert only_case().status == Status.OPEN
    assert grace.reply(case, "Hello?").status_code == 409


def test_a_deactivation_in_the_directory_is_reported_once(grace, case, worker):
    Employee.unscoped.update(is_active=False)
    for _ in range(2):
        schedule(notice_deactivations, 0, queue=Queue.QUICK)
        worker.run()
        grace.do(case, "claim")
    assert sum("deactivated" in alert.text for alert in grace.alerts) == 1


def test_a_token_pasted_into_the_thread_is_not_stored(mei, case):
    mei.send("It says xoxb-1234567890-abcdef", thread_ts=thread_of(mei))
    assert words_in(case)[-1] == "It says [hidden]"


@pytest.mark.parametrize("words", [PERSON, REPORT, CRISIS])
def test_a_dry_run_opens_no_case_and_claims_none(tenant, models, words):
    result = ask(words, tenant, "us")
    assert result["outcome"] == "escalated"
    assert "In Slack" in result["text"]
    assert not Case.unscoped.exists()


def test_a_thread_under_the_request_or_under_a_status_line_leads_to_the_case_too(mei, grace):
    mei.send(PERSON)
    request = mei.turn.item.ts
    [status] = mei.click("Check status")
    assert mei.send("One", thread_ts=request) == mei.send("Two", thread_ts=status.ts) == []
    assert words_in(only_case())[1:] == ["One", "Two"]


def test_a_case_is_not_said_to_be_with_someone_who_has_left(mei, grace, case):
    grace.do(case, "claim")
    grace.user.is_active = False
    grace.user.save()
    assert "nobody has taken it yet" in mei.click("Check status")[0].text
