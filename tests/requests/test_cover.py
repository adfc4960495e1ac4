"""Hao is Mei's manager, and works on the desk too."""

import pytest

from agent.requests.models import RequestType
from hrassistant.directory.models import Role, StaffProfile
from tests.desk.helpers import add_rule, enter_absence, owner_of
from tests.requests.helpers import ask_for_certificate, ask_for_leave, case_page, last_words


@pytest.fixture
def boss(staff, hao):
    boss = staff("Boss", Role.PEOPLE_TEAM)
    StaffProfile.objects.filter(user=boss.user).update(slack_user_id=hao.employee.slack_user_id)
    return boss


@pytest.fixture
def hana(staff, grace):
    add_rule(grace, grace)
    return staff("Hana", Role.PEOPLE_TEAM)


def test_the_cover_approves_in_place_of_a_manager_who_is_away(mei, hao, boss, grace, hana):
    enter_absence(boss, boss, hana)
    request = ask_for_leave(mei)
    assert (len(hao.received), len(grace.alerts), len(hana.alerts)) == (0, 0, 1)
    case_page(hana, request).press("Approve")
    mei.worker.settle(within=150)
    assert "Hana approved it" in last_words(mei)


def test_a_request_that_waits_passes_to_the_cover_when_the_manager_leaves(mei, hao, boss, hana):
    request = ask_for_leave(mei)
    enter_absence(boss, boss, hana)
    mei.worker.settle(within=900)
    assert owner_of(request.case) == "Hana" and "needs the People Team" in hana.alerts[-1].text
    assert "This click changed nothing" in hao.click("Approve")[0].text


def test_a_cover_is_never_given_their_own_request(mei, boss, hana):
    StaffProfile.objects.filter(user=hana.user).update(slack_user_id=mei.employee.slack_user_id)
    enter_absence(boss, boss, hana)
    request = ask_for_leave(mei)
    assert owner_of(request.case) == "Grace" and hana.open(request.case).status_code == 404


def test_someone_excluded_cannot_take_a_request_from_the_manager(mei, hao, boss, hana, staff, make_case):
    sid = staff("Sid", Role.PEOPLE_TEAM)
    make_case(mei.employee, confidential=True, excluded=[sid.user])
    enter_absence(sid, boss, hana)
    ask_for_leave(mei)
    mei.worker.settle(within=900)
    assert "You approved" in hao.click("Approve")[0].text


def test_the_cover_of_a_types_fulfiller_gets_its_requests(mei, boss, hana):
    RequestType.unscoped.update(fulfiller=boss.user)
    enter_absence(boss, boss, hana)
    assert owner_of(ask_for_certificate(mei).case) == "Hana"
