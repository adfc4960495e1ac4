"""The form for leave, and the manager's decision. Today is Tuesday 10 March 2026, in Shanghai."""

import dataclasses
from decimal import Decimal

import pytest

from agent.desk.models import Case
from agent.requests.models import Request
from hrassistant.directory.models import Employee
from tests.desk.conftest import shanghai
from tests.desk.helpers import PERSON
from tests.requests.helpers import ask_for_leave, case_page, fill_in, last_words, latest, leave

HOUR = 3600


def test_nothing_is_submitted_until_the_form_is_and_then_only_once(mei, hao, grace):
    modal = mei.press(mei.open_home().button("Leave"))
    assert "Hao will be asked to approve" in modal.text and "7.5 day(s) left as of 1 March 2026" in modal.text
    assert not Case.unscoped.exists()

    assert mei.submit(leave("2026-03-20", "2026-03-23"), twice=True) is None

    request = Request.unscoped.get()
    assert (request.state, request.days, request.case.due_at) == ("submitted", 2, shanghai(3, 20, 9))
    (receipt,), (question,) = mei.received, hao.received
    assert "Friday 20 March 2026" in receipt.text and "waiting for Hao's approval" in receipt.text
    assert "Mei asks for your approval" in question.text and "Working days: 2" in question.text
    assert "7.5" not in question.text
    assert grace.queue() == [request.case] and not grace.alerts


@pytest.mark.parametrize(
    ("first", "last", "half", "days"),
    [
        ("2026-03-20", "2026-03-20", "morning", "0.5"),
        ("2026-03-19", "2026-03-23", "both", "2"),
        ("2026-03-21", "2026-03-23", "afternoon", "1"),
        # Labour Day runs from 1 to 5 May, and Saturday the 9th is worked.
        ("2026-04-30", "2026-05-10", None, "5"),
    ],
)
def test_working_days_are_counted_on_the_regions_calendar(mei, first, last, half, days):
    assert ask_for_leave(mei, first, last, **({"Half day": half} if half else {})).days == Decimal(days)


def test_errors_show_in_the_form_and_nothing_is_opened(mei):
    mei.press(mei.open_home().button("Leave"))
    for values, field, words in [
        (leave("2026-03-20", "2026-03-19"), "Last day", "before the first day"),
        (leave("2026-03-21", "2026-03-22"), "First day", "not working days"),
        (leave("2062-03-20"), "First day", "check the year"),
        (leave("2025-03-20"), "First day", "check the year"),
        (leave("0026-03-20"), "First day", "check the year"),
        (leave("2026-03-16", "2026-03-25"), "Last day", "8 working day(s), and your balance is 7.5 as of 1 March"),
        (leave(**{"Half day": "both"}), "Half day", "choose the morning or the afternoon"),
    ]:
        assert words in mei.submit(values).errors[field]
    assert not Case.unscoped.exists() and not mei.received


def test_earlier_requests_count_against_the_balance_and_the_days(mei):
    first = ask_for_leave(mei, "2026-03-16", "2026-03-20", **{"Half day": "morning"})
    assert f"case {first.case.number}" in fill_in(mei, "Leave", leave("2026-03-20")).errors["First day"]
    assert "less 4.5" in mei.submit(leave("2026-03-23", "2026-03-26")).errors["Last day"]
    assert mei.submit(leave("2026-03-20", **{"Half day": "afternoon"})) is None
    assert ask_for_leave(mei, "2026-03-23", "2026-04-10", kind="Sick leave").days == 14


def test_a_manager_decides_once_and_approved_is_not_recorded(mei, hao, grace):
    request = ask_for_leave(mei)
    approve, decline = hao.received[0].buttons

    assert "You approved Mei's request" in hao.click(approve)[0].text
    assert "changed nothing" in hao.click(approve)[0].text
    assert "You approved" in hao.click(decline)[0].text

    assert [each.text for each in mei.received[1:]] == [
        f"Leave · 20 March 2026 (case {request.case.number}): Hao approved it. It is not yet recorded in the HR system."
    ]
    assert "needs the People Team" in grace.alerts[-1].text
    assert "Mark the request as recorded" in case_page(grace, request).press("Resolve").text
    case_page(grace, request).press("I have recorded it in the HR system")
    mei.worker.settle(within=60)
    assert "It is recorded in the HR system" in last_words(mei)
    assert (latest().state, latest().case.status) == ("recorded", "resolved")


def test_declined_leave_frees_its_days(mei, hao):
    ask_for_leave(mei, "2026-03-16", "2026-03-24")
    hao.click("Decline")
    assert "Hao declined it" in last_words(mei) and latest().case.status == "resolved"
    assert ask_for_leave(mei, "2026-03-16", "2026-03-24").state == "submitted"


def test_only_the_named_approvers_click_counts(mei, hao, arjun):
    request = ask_for_leave(mei)
    for other in (mei, arjun):
        own = other.open_home().button("Leave")
        forged = dataclasses.replace(own, action_id="request.approve", value=str(request.pk))
        assert "is not yours" in other.click(forged)[0].text
    forged = dataclasses.replace(own, action_id="request.cancel", value=str(request.pk))
    assert "is not yours" in arjun.click(forged)[0].text
    assert latest().state == "submitted"


def test_an_account_put_on_the_managers_row_cannot_decide_or_see(mei, hao, arjun):
    request = ask_for_leave(mei)
    Employee.unscoped.filter(pk=arjun.employee.pk).update(slack_user_id="UGONE")
    Employee.unscoped.filter(pk=hao.employee.pk).update(slack_user_id="UARJUN")
    home = arjun.open_home()
    assert "Mei" not in home.text
    arjun.click(dataclasses.replace(home.button("Leave"), action_id="request.approve", value=str(request.pk)))
    assert latest().state == "submitted"


def test_a_silent_manager_is_reminded_once_and_then_the_people_team_decides(mei, hao, grace, worker, clock):
    request = ask_for_leave(mei)
    clock.move_to(shanghai(3, 11, 9).timestamp())
    worker.settle(within=2 * HOUR)
    assert [each.text.split(":")[0] for each in hao.received] == ["Mei asks for your approval", "Reminder"]
    clock.move_to(shanghai(3, 12, 9).timestamp())
    worker.settle(within=2 * HOUR)

    assert "passed from your manager to the People Team" in last_words(mei) and len(hao.received) == 2
    assert "passed to the People Team" in hao.click("Approve")[0].text and latest().state == "submitted"
    case_page(grace, request).press("Approve")
    worker.settle(within=60)
    assert "Grace approved it" in last_words(mei)


@pytest.mark.parametrize("why", ["has none", "has left", "is on leave", "is themselves"])
def test_without_a_manager_at_work_the_people_team_decides_at_once(mei, hao, grace, why):
    if why == "is on leave":
        case_page(grace, ask_for_leave(hao, "2026-03-10")).press("Approve")
    elif why == "has left":
        Employee.unscoped.filter(pk=hao.employee.pk).update(is_active=False)
    else:
        Employee.unscoped.filter(pk=mei.employee.pk).update(manager=None if why == "has none" else mei.employee)
    request = ask_for_leave(mei)
    assert "waiting for the People Team" in last_words(mei) and str(request.case.number) in grace.alerts[-1].text
    assert not [each for each in hao.received if "Mei" in each.text]


def test_a_manager_who_leaves_meanwhile_is_noticed(mei, hao, grace, worker):
    ask_for_leave(mei)
    Employee.unscoped.filter(pk=hao.employee.pk).update(is_active=False)
    worker.settle(within=HOUR / 4)
    assert "to the People Team" in last_words(mei) and grace.alerts


def test_a_form_is_shown_again_if_its_approver_has_changed(mei, arjun):
    mei.press(mei.open_home().button("Leave"))
    Employee.unscoped.filter(pk=mei.employee.pk).update(manager=arjun.employee)
    again = mei.submit(leave())
    assert "Not submitted" in again.text and "Arjun will be asked" in again.text and latest() is None
    assert again.values["First day"] == "2026-03-20"
    assert mei.submit() is None and len(arjun.received) == 1


def test_staff_cannot_decide_for_the_manager_without_taking_over_nor_for_themselves(mei, hao, grace):
    request = ask_for_leave(mei)
    assert grace.post(request.case, "approve_request").status_code == 409
    page = case_page(grace, request).press("Take over the decision")
    assert "Tell the employee why" in page.press("Decline").text
    grace.user.email = "MEI@acme.test"
    grace.user.save()
    assert "Nobody approves their own request" in page.press("Approve").text
    assert latest().state == "submitted"


def test_cancelling_before_the_decision_tells_the_manager(mei, hao):
    request = ask_for_leave(mei)
    approve = hao.received[0].buttons[0]
    assert "It is cancelled" in mei.click(f"Cancel {request.case.number}")[0].text
    assert "is cancelled" in last_words(hao) and "changed nothing" in hao.click(approve)[0].text
    assert (latest().state, latest().case.status) == ("cancelled", "withdrawn")


def test_approved_leave_stands_until_staff_confirm_its_cancellation(mei, hao, grace, hr_system):
    hr_system.answer = {"recorded": True}
    request = ask_for_leave(mei)
    hao.click("Approve")
    assert "stands until the People Team confirms" in mei.click(f"Cancel {request.case.number}")[0].text
    assert (latest().state, latest().case.status) == ("recorded", "open")

    case_page(grace, request).press("Keep the request", reason="Payroll has closed")
    mei.worker.settle(within=60)
    assert "it stands" in last_words(mei) and "Payroll has closed" in last_words(mei)
    case_page(grace, request).press("Cancel the request")
    mei.worker.settle(within=60)
    assert "It is cancelled" in last_words(mei) and "is cancelled" in last_words(hao)
    assert hr_system.events == ["request.approved", "request.cancelled"]


def test_what_a_manager_writes_under_the_question_stays_out_of_the_case(mei, hao):
    request = ask_for_leave(mei)
    hao.send("thanks", thread_ts=hao.received[0].ts)
    assert not request.case.messages.model.unscoped.filter(text="thanks").exists()


def test_home_follows_a_request_for_both_of_them(mei, hao, arjun):
    assert "Waiting for your approval" not in hao.open_home().text
    ask_for_leave(mei, **{"Note for your manager": "<!channel> *now* <https://example.com|here>"})
    assert "waiting for Hao's approval" in mei.home.text and "less 1 that you have asked for" in mei.home.text
    assert "<!channel> *now*" in hao.home.text and "Mei" not in arjun.open_home().text
    assert not hao.received[0].mentions and not hao.received[0].links
    hao.click(hao.home.button("Approve"))
    assert "Mei" not in hao.home.text and "Hao approved it" in mei.home.text


def test_asking_for_a_person_opens_a_case_apart_from_the_request(mei):
    request = ask_for_leave(mei)
    assert "I've opened case" in mei.ask(PERSON).text and Case.unscoped.exclude(pk=request.case_id).count() == 1
