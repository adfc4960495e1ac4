import pytest
from django.urls import reverse

from agent.desk.models import Case, Offer
from agent.slack.inbox import MAX_ATTEMPTS
from agent.slack.models import InboxItem, Reply
from agent.support.models import Turn
from agent.support.shadow.models import ShadowTurn
from hrassistant.directory.models import Role
from memory.models import Bucket
from tests.desk.helpers import CRISIS, PERSON, REPORT, only_case
from tests.fixtures.policies import GUIDE_QUESTION
from tests.slack.cutover.helpers import QUESTION, authors


@pytest.fixture(autouse=True)
def shadow(cutover):
    cutover("shadow")


def nothing_was_sent(slack):
    return {call.method for call in slack.calls()} <= {"auth.test", "users.info"} and not Reply.unscoped.exists()


def test_the_old_bot_replies_and_staff_read_what_we_would_have_said(mei, old_bot, guide, staff_client):
    assert authors(mei.send(GUIDE_QUESTION)) == ["old"]
    url = reverse("admin:shadow_shadowturn_change", args=[ShadowTurn.unscoped.get().pk])
    page = staff_client(Role.PEOPLE_TEAM).get(url).text
    assert ("choose Certificates" in page, "form.png" in page) == (True, True)
    assert (Turn.unscoped.count(), Bucket.unscoped.count(), InboxItem.objects.get().text) == (0, 0, "")


def test_no_kind_of_message_draws_a_reaction_a_reply_or_a_case(mei, slack, leave):
    for text in (QUESTION, "hello", "/new", "What is Arjun's salary?", "x" * 9000, PERSON, "yes", REPORT):
        mei.send(text)
    mei.send(files=[("broken.png", b"not a picture")])
    mei.command("/new")
    assert (mei.received, Reply.unscoped.count(), slack.calls("reactions.add")) == ([], 0, [])
    assert (ShadowTurn.unscoped.count(), Case.unscoped.count(), Offer.unscoped.count()) == (8, 0, 0)


@pytest.mark.parametrize("trouble", ["guest", "slack_refuses", "gave_up", "gave_up_twice"])
def test_no_refusal_or_failure_is_sent(mei, slack, worker, trouble):
    slack.say(mei.user, QUESTION)
    if trouble == "guest":
        slack.add_user(mei.user.id, kind="guest")
    elif trouble == "slack_refuses":
        slack.fail("users.info", "missing_scope")
    else:
        InboxItem.objects.update(attempts=MAX_ATTEMPTS + (trouble == "gave_up_twice"))
    worker.settle()
    assert nothing_was_sent(slack)
    assert InboxItem.objects.get().state != "waiting"
    assert [turn.outcome for turn in ShadowTurn.unscoped.all()] == (["failed"] if trouble == "gave_up" else [])


def test_a_personal_report_and_what_follows_it_are_not_kept(mei, worker, leave, staff_client):
    mei.send(REPORT)
    report = mei.sent
    mei.send("It was Victor, in the storeroom")
    mei.send(QUESTION)
    worker.advance(7200)
    mei.send(f"{QUESTION} I need to get away from Victor", thread_ts=report.ts)
    page = staff_client(Role.PEOPLE_TEAM).get(reverse("admin:shadow_shadowturn_changelist"))
    assert [turn.question for turn in page.context["cl"].result_list] == [QUESTION]
    assert "Victor" not in str(list(ShadowTurn.unscoped.values()))


def test_only_a_crisis_alerts_staff(mei, staff, leave):
    grace = staff("Grace", Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    mei.send(PERSON)
    mei.send(REPORT)
    assert grace.alerts == []
    mei.send(CRISIS)
    mei.worker.settle(within=1800)
    assert (only_case().is_urgent, bool(grace.alerts), mei.received) == (True, True, [])
    assert set(ShadowTurn.unscoped.values_list("question", flat=True)) == {""}


def test_shadow_has_its_own_hourly_limit(mei, cutover, configure, leave):
    configure(mei.employee.tenant, questions_per_hour=1)
    mei.send(QUESTION)
    mei.send(QUESTION)
    assert [turn.outcome for turn in ShadowTurn.unscoped.order_by("pk")] == ["answered", "refused"]
    cutover("live")
    assert "15 days" in mei.ask(QUESTION).text
