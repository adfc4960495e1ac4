from django.urls import reverse

from agent.slack.cutover.status import cutover_warnings
from agent.support.models import Turn
from agent.support.shadow.models import ShadowTurn
from hrassistant.directory.models import AuditEntry, Role
from tests.desk.helpers import CRISIS, PERSON, only_case
from tests.slack.cutover.helpers import QUESTION, authors

JOINERS = "How much annual leave do new joiners get in their first year?"


def test_employees_are_told_once_and_answered_in_order_afterwards(mei, slack, worker, cutover, leave, model):
    cutover("pause")
    [notice] = mei.send(QUESTION)
    cutover("pause")
    assert "I'm paused" in notice.text
    assert mei.command("/new") + mei.send(JOINERS) == []
    assert (model.requests, [each.reactions for each in slack.dm(mei.user)]) == ([], [[], [], []])
    assert "kept for later: 3" in cutover_warnings([mei.employee.tenant_id])[0]

    worker.advance(86_400)
    assert "waiting for a reply: 3" in cutover("resume")
    mei.send("thanks")
    assert list(Turn.unscoped.order_by("pk").values_list("question", flat=True)) == [QUESTION, JOINERS, "thanks"]
    assert [each.text == "Started a new conversation" for each in mei.received] == [False, False, True, False, False]
    assert cutover_warnings([mei.employee.tenant_id]) == []
    cutover("pause")
    assert "暂停" in mei.ask("年假有几天？").text


def test_a_crisis_and_the_thread_of_a_case_do_not_wait(mei, arjun, staff, cutover):
    grace = staff("Grace", Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    receipt = arjun.ask(PERSON)
    case = only_case()
    cutover("pause")
    assert arjun.send("One more detail", thread_ts=receipt.ts) == []
    assert "One more detail" in grace.open(case).text
    mei.send(QUESTION)
    assert "120" in mei.ask(CRISIS).text


def test_a_kept_question_is_answered_although_staff_wrote_meanwhile(mei, staff, cutover, leave):
    grace = staff("Grace", Role.PEOPLE_TEAM)
    mei.send(PERSON)
    cutover("pause")
    mei.send(QUESTION)
    grace.reply(only_case(), "Hello")
    cutover("resume")
    mei.worker.settle(within=150)
    assert "15 days" in mei.received[-1].text


def test_a_pause_is_one_tenants_and_does_not_touch_the_old_bot(person, other_tenant, cutover, old_bot, leave):
    olga, li, mei = person("Olga", tenant=other_tenant), person("Li", "cn/beijing"), person("Mei")
    cutover("legacy", "--region", "cn/beijing")
    cutover("shadow", "--region", "cn/shanghai")
    cutover("pause")
    assert "paused" not in olga.ask("hello").text
    assert (authors(li.send(QUESTION) + mei.send(QUESTION)), ShadowTurn.unscoped.count()) == (["old", "old"], 0)
    cutover("pause", tenant="other")
    olga.send("hello")
    cutover("resume")
    mei.worker.settle()
    assert (len(olga.received), len(mei.received), ShadowTurn.unscoped.count()) == (2, 1, 1)


def test_a_kept_question_stays_ours_after_a_rollback_in_the_admin(mei, staff_client, old_bot, leave):
    client = staff_client(Role.PEOPLE_TEAM)

    def press(do):
        return client.post(reverse("admin:cutover_switch"), {"tenant": "acme", "do": do}, follow=True).text

    assert "Paused since" in press("pause")
    mei.send(QUESTION)
    press("roll_back")
    assert "waiting for a reply: 1" in press("resume")
    assert "was not paused" in press("resume")
    mei.worker.settle()
    assert ("15 days" in mei.received[-1].text, old_bot.received) == (True, [])
    actions = AuditEntry.unscoped.filter(actor=client.user).order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["cutover.paused", "cutover.stage_set", "cutover.resumed"]
