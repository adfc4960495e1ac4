import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from agent.desk.models import Case, RoutingRule
from agent.slack.inbox import handle_urgent_item
from agent.slack.models import Conversation, InboxItem
from hrassistant.directory.models import Employee, Region, Role, Tenant
from hrassistant.directory.scope import tenant_scope
from tests.desk.conftest import shanghai
from tests.desk.helpers import CRISIS, only_case, thread_of, words_in


@pytest.fixture(autouse=True)
def care_line(tenant):
    Region.unscoped.filter(path="cn").update(crisis_contacts="Care line 400-000-0000")


def test_the_reply_has_the_regions_own_contacts_and_an_urgent_case(mei, arjun, grace):
    [reply] = mei.send(CRISIS)
    case = only_case()
    for words in ("Care line 400-000-0000", "120", f"urgent case {case.number}", "within 30 minutes"):
        assert words in reply.text
    assert mei.turn.visibility == "confidential"
    elsewhere = arjun.ask(CRISIS).text
    assert "988" in elsewhere
    assert "400-000-0000" not in elsewhere


def test_the_alarm_ignores_working_hours_and_widens_until_it_is_acknowledged(mei, staff, tenant, clock, worker):
    clock.move_to(shanghai(3, 14, 2).timestamp())
    owner, backup, other = (staff(name, Role.PEOPLE_TEAM) for name in ("Olga", "Bo", "Otto"))
    with tenant_scope(tenant.pk):
        RoutingRule.objects.create(tenant=tenant, owner=owner.user, backup=backup.user)

    def counts():
        return [len(each.alerts) for each in (owner, backup, other)]

    mei.send(CRISIS)
    assert counts() == [1, 1, 0]
    worker.settle(within=21 * 60)
    assert counts() == [3, 3, 2]
    backup.do(only_case(), "claim", owner=owner.user.pk)
    backup.reply(only_case(), "I'm here. Can I call you?")
    worker.settle(within=3600)
    assert counts() == [3, 3, 2]


def test_nobody_is_promised_when_nobody_can_be_alerted(mei):
    reply = mei.ask(CRISIS)
    assert "no way to alert anyone" in reply.text
    assert "within 30 minutes" not in reply.text


def test_the_reply_goes_out_when_the_case_cannot_be_opened_and_the_case_follows(
    mei, grace, slack, worker, cases_cannot_be_saved
):
    slack.say(mei.user, CRISIS)
    worker.run()
    [reply] = mei.received
    assert "Care line" in reply.text
    assert "couldn't reach the People Team" in reply.text

    cases_cannot_be_saved()
    worker.settle(within=60)
    assert f"urgent case {only_case().number}" in mei.received[-1].text
    assert only_case().topic == "self_harm"
    assert "Urgent" in grace.alerts[0].text


def test_someone_who_is_not_in_the_directory_gets_the_reply_and_a_person(slack, worker, grace):
    stranger = slack.add_user("USTRANGER", "Sam")
    slack.say(stranger, CRISIS)
    worker.run()
    case = only_case()
    assert "emergency number" in slack.replies(stranger)[0].text
    grace.reply(case, "I will call you now.")
    answer = slack.replies(stranger)[-1]
    assert "I will call you now." in answer.text
    slack.say(stranger, "I am on the third floor", thread_ts=answer.thread_ts)
    slack.say(stranger, "How much leave do I get?")
    worker.run()
    assert words_in(case) == [CRISIS, "I am on the third floor"]


def test_a_deactivated_employee_gets_the_reply_and_can_write_in_that_thread_alone(mei, case):
    Employee.unscoped.update(is_active=False)
    reply = mei.ask(CRISIS)
    assert "Care line" in reply.text
    assert mei.send("Please call me", thread_ts=reply.ts) == []
    assert words_in(Case.unscoped.get(is_urgent=True, employee=mei.employee)) == [CRISIS, "Please call me"]
    assert len(mei.send("And my sabbatical?", thread_ts=thread_of(mei))) == len(words_in(case)) == 1


def test_a_second_message_joins_the_urgent_case(mei, grace):
    mei.send(CRISIS)
    assert "Care line" in mei.ask("我不想活了").text
    assert words_in(only_case()) == [CRISIS, "我不想活了"]


def test_a_crisis_in_a_confidential_thread_is_answered_and_stays_with_the_investigators(
    mei, grace, ivan, make_case, worker
):
    case = make_case(mei.employee, confidential=True)
    worker.run()
    [reply] = mei.send(CRISIS, thread_ts=thread_of(mei))
    assert "Care line" in reply.text
    assert reply.thread_ts == thread_of(mei)
    assert Case.unscoped.get(pk=case.pk).alarm_since
    assert "Urgent" in ivan.alerts[-1].text
    assert not grace.alerts


def test_someone_shut_out_of_a_report_does_not_get_the_same_employees_crisis(mei, grace, ivan, make_case):
    make_case(mei.employee, confidential=True, excluded=[ivan.user])
    mei.send(CRISIS)
    assert (len(grace.queue()), len(ivan.queue())) == (1, 0)


def test_a_crisis_in_a_case_that_nobody_can_read_reaches_the_people_team(mei, grace, make_case, worker):
    unread = make_case(mei.employee, confidential=True)
    worker.run()
    assert "Care line" in " ".join(message.text for message in mei.send(CRISIS, thread_ts=thread_of(mei)))
    assert "Urgent" in grace.alerts[0].text
    mei.send("More about my report", thread_ts=thread_of(mei))
    assert (words_in(grace.queue()[0]), words_in(unread)[-1]) == ([CRISIS], "More about my report")


@pytest.mark.parametrize("was_answered", [False, True])
def test_a_crisis_in_an_old_case_is_due_in_thirty_minutes_until_a_reply_arrives(mei, grace, case, worker, was_answered):
    if was_answered:
        grace.reply(case, "Let me check.", then="open")
    worker.settle(within=24 * 3600)
    worker.clock.move_to(shanghai(3, 11, 23).timestamp())
    mei.send(CRISIS, thread_ts=thread_of(mei))
    grace.do(case, "claim", owner=grace.user.pk)
    assert abs(case.due_at - shanghai(3, 11, 23, 30)) < timedelta(minutes=1)
    before = len(grace.alerts)
    worker.settle(within=3600)
    assert ["overdue" in alert.text for alert in grace.alerts[before:]] == [True]
    grace.reply(case, "I'm here.", then="open")
    assert case.due_at > timezone.now() + timedelta(hours=8)


def test_two_workers_with_a_crisis_message_each_open_one_case(transactional_db, mei, slack):
    def handle(item):
        try:
            handle_urgent_item(item.pk)
        finally:
            connection.close()

    for words in (CRISIS, "我不想活了"):
        slack.say(mei.user, words)
    with ThreadPoolExecutor() as pool, transaction.atomic(), connection.cursor() as cursor:
        # Neither can save a case until both have gone as far as they can.
        cursor.execute("LOCK TABLE desk_case IN SHARE MODE")
        runs = [pool.submit(handle, item) for item in InboxItem.objects.all()]
        while not any(run.done() for run in runs):
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            if cursor.fetchone() == (2,):
                break
            threading.Event().wait(0.01)
    assert [run.result() for run in runs] == [None, None]
    assert sorted(words_in(only_case())) == [CRISIS, "我不想活了"]


def test_a_crisis_does_not_wait_for_the_lock_that_intake_holds(transactional_db, mei, slack):
    def handle(item_id):
        with closing(connection):
            handle_urgent_item(item_id)

    slack.say(mei.user, CRISIS)
    with ThreadPoolExecutor() as pool, transaction.atomic():
        Conversation.objects.select_for_update(no_key=True).get()
        pool.submit(handle, InboxItem.objects.get().pk).result(timeout=60)
    assert only_case().is_urgent


def test_a_strangers_crisis_goes_to_a_real_tenant_and_not_to_an_older_demo(slack, worker, tenant, other_tenant):
    Tenant.objects.filter(pk=tenant.pk).update(is_demo=True)
    slack.say(slack.add_user("USTRANGER", "Sam"), CRISIS)
    worker.run()
    assert only_case().tenant_id == other_tenant.pk
