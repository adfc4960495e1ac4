"""The webhook and the API."""

import pytest

from agent.requests import webhook
from hrassistant.directory.models import Role
from tests.requests.helpers import ask_for_leave, case_page, last_words, latest


@pytest.fixture
def waiting(mei, hao, grace, hr_system):
    return ask_for_leave(mei)


def test_one_signed_call_hands_it_over_and_only_the_hr_system_says_that_it_is_recorded(
    waiting, mei, hao, hr_system, caller
):
    approve = hao.received[0].buttons[0]
    assert not hr_system.calls
    hao.click(approve)
    hao.click(approve)

    ((_, event),) = hr_system.calls
    assert event["data"]["values"] == {"leave_type": "annual", "first_day": "2026-03-20", "last_day": "2026-03-20"}
    assert (event["data"]["employee"]["employee_number"], event["data"]["decided_by"]) == ("E007", "Hao")
    assert latest().state == "approved" and "not yet recorded" in last_words(mei)

    system = caller(Role.PEOPLE_TEAM)
    assert [row["key"] for row in system.rows("requests/", state="approved")] == [event["data"]["key"]]
    for _ in range(2):
        assert system.post(f"requests/{waiting.pk}/recorded/", reference="WD-1").status_code == 204
    mei.worker.settle(within=60)
    assert sum("It is recorded" in each.text for each in mei.received) == 1
    assert system.get(f"requests/{waiting.pk}/").json()["reference"] == "WD-1"


def test_a_request_that_is_not_approved_cannot_be_recorded(waiting, caller):
    assert caller(Role.PEOPLE_TEAM).post(f"requests/{waiting.pk}/recorded/").status_code == 409
    assert latest().state == "submitted"


def test_every_retry_has_the_same_key_and_body(waiting, mei, hao, hr_system):
    hr_system.statuses, hr_system.answer = [503, None, 429], {"recorded": True, "reference": 77}
    hao.click("Approve")
    assert len(hr_system.calls) == 4 and all(call == hr_system.calls[0] for call in hr_system.calls)
    assert (latest().state, latest().reference) == ("recorded", "77") and "It is recorded" in last_words(mei)


@pytest.mark.parametrize(("dies_in", "calls"), [("_call", 1), ("_settle", 2)])
def test_a_worker_that_dies_loses_and_doubles_nothing(waiting, mei, hao, hr_system, worker, dies_in, calls):
    def die(*arguments):
        raise SystemExit

    hr_system.answer = {"recorded": True}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(webhook, dies_in, die)
        hao.click("Approve")
    worker.settle(within=120)
    assert len(hr_system.calls) == calls and len({key for key, _ in hr_system.calls}) == 1
    assert sum("It is recorded" in each.text for each in mei.received) == 1


def test_a_refusal_goes_to_staff_who_can_send_it_again(waiting, mei, hao, grace, hr_system, settings):
    key, settings.REQUEST_WEBHOOK_KEY = settings.REQUEST_WEBHOOK_KEY, b"another key"
    hao.click("Approve")
    page = case_page(grace, waiting)
    assert "did not accept the webhook (http_401)" in page.text and "needs the People Team" in grace.alerts[-1].text
    assert "not yet recorded" in last_words(mei)
    settings.REQUEST_WEBHOOK_KEY = key
    page.press("Send to the HR system again")
    mei.worker.settle(within=60)
    assert hr_system.events == ["request.approved"]


def test_recording_by_hand_ends_the_retries(waiting, hao, grace, hr_system, worker):
    hr_system.statuses = [500] * 20
    hao.click("Approve")
    case_page(grace, waiting).press("I have recorded it in the HR system")
    tried = len(hr_system.calls)
    worker.settle(within=3600)
    assert len(hr_system.calls) == tried
