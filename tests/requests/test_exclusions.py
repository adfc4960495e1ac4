"""Sid is on the People Team and an investigator. Mei excludes him from a report, and goes on making requests."""

import pytest

from hrassistant.directory.models import Employee, StaffProfile
from tests.desk.conftest import ivan  # noqa: F401
from tests.desk.test_confidence import all_he_reads, edit, file_report, sid  # noqa: F401
from tests.requests.helpers import ask_for_certificate, ask_for_leave, case_page, fill_in, last_words, leave

pytestmark = pytest.mark.usefixtures("ivan", "grace", "models_down")


@pytest.mark.parametrize("known_by", ["account", "email"])
def test_a_manager_whom_she_has_excluded_is_not_asked(mei, hao, sid, grace, known_by):  # noqa: F811
    if known_by == "account":
        StaffProfile.objects.filter(user=sid.user).update(slack_user_id=hao.employee.slack_user_id)
    else:
        sid.user.email = "Boss@acme.test"
        sid.user.save()
        Employee.unscoped.filter(pk=hao.employee.pk).update(email="boss@acme.test")
    file_report(mei)
    before = all_he_reads(sid)

    form = mei.press(mei.open_home().button("Leave"))
    assert "Your manager will not be asked" in form.text and "Who can read it: Grace." in form.text
    assert mei.submit(leave()) is None
    assert "waiting for the People Team. Who can read it: Grace." in last_words(mei)

    (case,) = grace.queue()
    case_page(grace, case.request).press("Approve")
    mei.worker.settle(within=150)
    assert "Grace approved it" in last_words(mei)
    assert not hao.received and "Mei" not in hao.open_home().text and all_he_reads(sid) == before


def test_another_manager_is_still_asked_and_a_certificate_names_its_readers(mei, hao, sid):  # noqa: F811
    file_report(mei)
    ask_for_leave(mei)
    assert "Mei asks for your approval" in last_words(hao)
    ask_for_certificate(mei)
    assert "Who can read it: Grace." in last_words(mei) and sid.queue(view="all") == []


def test_her_balance_does_not_show_him_a_request_that_he_may_not_read(mei, sid, grace, slack, person):  # noqa: F811
    earlier = ask_for_leave(mei, "2026-03-20")
    file_report(mei)
    ask_for_leave(mei, "2026-03-24", "2026-03-25")
    assert "less 3 that" in mei.open_home().text and "less 3 that" in case_page(grace, earlier).text
    assert "less 1 that" in case_page(sid, earlier).text

    # Nor when he gives her row an account of his own.
    other = person("Sidney", "cn/shanghai")
    account = other.employee.slack_user_id
    Employee.unscoped.filter(pk=other.employee.pk).update(slack_user_id="")
    edit(sid, mei.employee, slack_user_id=account)
    assert "less 1 that" in other.open_home().text
    assert fill_in(other, "Leave", leave("2026-03-24")) is None


@pytest.mark.parametrize("choice", ["Keep the old account", "Confirm the new account", "he puts it back"])
def test_by_relinking_her_he_cannot_keep_a_decision_from_her(mei, hao, sid, grace, slack, choice):  # noqa: F811
    file_report(mei)
    request, new = ask_for_leave(mei), slack.add_user("UNEW", "Mei")
    edit(sid, mei.employee, slack_user_id="UNEW")
    hao.click("Decline")
    mei.worker.settle(within=150)

    def told():
        return [sum("declined" in each.text for each in dm) for dm in (mei.received, slack.dm(new))]

    assert told() == [0, 0] and grace.queue() == [request.case]
    assert "Waiting for the case's thread" not in case_page(grace, request).text
    if choice == "he puts it back":
        edit(sid, mei.employee, slack_user_id="UMEI")
    else:
        case_page(grace, request).press(choice)
    mei.worker.settle(within=150)
    assert told() == ([0, 1] if choice.startswith("Confirm") else [1, 0])
