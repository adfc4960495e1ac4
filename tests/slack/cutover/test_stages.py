import pytest
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from agent.slack.cutover.models import StageRule
from agent.slack.cutover.stages import placement_of, set_stage
from hrassistant.directory.models import AuditEntry, Region, Role
from hrassistant.directory.scope import tenant_scope
from tests.slack.cutover.helpers import QUESTION, authors


def stage_of(employee):
    return placement_of(employee.slack_user_id, has_old_bot=False).stage


def test_the_narrowest_rule_decides(cutover, make_employee, other_tenant):
    mei = make_employee("Mei", groups=["pilot", "board"], email="mei@example.com")
    outsider = make_employee("Olga", tenant=other_tenant, groups=["pilot"])
    assert stage_of(mei) == "live"
    for stage, *target in [
        ["legacy"],
        ["shadow", "--region", "cn"],
        ["legacy", "--region", "CN/Shanghai/"],
        ["live", "--group", " Pilot"],
        ["shadow", "--group", "board"],
        ["live", "--employee", "MEI@example.com"],
    ]:
        cutover(stage, *target)
        assert (stage_of(mei), stage_of(outsider)) == (stage, "live")
    assert "0 legacy, 1 shadow, 0 live" in cutover("clear", "--employee", "UMEI")


def test_a_region_does_not_take_in_one_whose_name_merely_starts_alike(cutover, make_employee, scoped):
    Region.objects.create(tenant=scoped, path="usa")
    cutover("legacy", "--region", "us")
    assert [stage_of(make_employee(name, name)) for name in ("us", "usa")] == ["legacy", "live"]


def test_moving_everyone_removes_the_rules_that_would_keep_some_live(cutover, make_employee):
    mei = make_employee("Mei", groups=["pilot"])
    cutover("live", "--group", "pilot")
    assert "0 legacy, 0 shadow, 1 live" in cutover("legacy")
    cutover("legacy", "--everyone")
    assert stage_of(mei) == "legacy"
    assert AuditEntry.unscoped.first().details == {"before": "live", "group": "pilot"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["legacy", "--group", "pilots"], "known: pilot"),
        (["legacy", "--group", ""], "--group is empty"),
        (["legacy", "--region", "/"], "is empty"),
        (["legacy", "--region", "mars"], "no region 'mars'"),
        (["legacy", "--employee", "UNOBODY"], "No employee"),
        (["clear", "--region", "cn"], "no such rule"),
        (["pause", "--region", "cn"], "whole tenant"),
        (["clear", "--everyone"], "goes with a stage"),
        (["resume"], "not paused"),
    ],
)
def test_a_command_that_would_move_the_wrong_people_changes_nothing(cutover, make_employee, arguments, cause):
    make_employee("Mei", groups=["pilot"])
    with pytest.raises(CommandError, match=cause):
        cutover(*arguments)
    assert not StageRule.unscoped.exists()


def test_the_people_team_sets_stages_in_the_admin_and_sees_who_is_where(staff_client, make_employee, tenant):
    client, mei, arjun = staff_client(Role.PEOPLE_TEAM), make_employee("Mei"), make_employee("Arjun", "us")
    add, people = reverse("admin:cutover_stagerule_add"), reverse("admin:cutover_stagedemployee_changelist")
    form = {"tenant": tenant.pk, "region": "CN", "stage": "shadow"}
    assert client.post(add, form).status_code == 302
    assert "already" in client.post(add, form).text
    assert "not several" in client.post(add, form | {"employee": mei.pk}).text
    page = client.get(people, {"stage": "shadow"})
    assert [each.name for each in page.context["cl"].result_list] == ["Mei"]
    assert "Region cn" in page.text

    rule = StageRule.unscoped.get()
    client.post(reverse("admin:cutover_stagerule_change", args=[rule.pk]), {"stage": "legacy"})
    client.post(people, {"action": "make_shadow", "_selected_action": [arjun.pk]})
    assert (stage_of(mei), stage_of(arjun)) == ("legacy", "shadow")
    client.post(reverse("admin:cutover_stagerule_delete", args=[rule.pk]), {"post": "yes"})
    assert stage_of(mei) == "live"
    client.post(reverse("admin:cutover_switch"), {"tenant": "acme", "do": "roll_back"})
    assert "Legacy: 2" in client.get(reverse("admin:cutover_stagerule_changelist")).text
    with tenant_scope(tenant.pk):
        assert AuditEntry.objects.filter(actor=client.user, action__startswith="cutover.").count() == 6


def test_only_a_tenants_own_people_team_can_throw_its_switches(staff_client, other_tenant):
    for client in (staff_client(Role.CURATOR, Role.AUDITOR), staff_client(Role.PEOPLE_TEAM, tenant=other_tenant)):
        for do in ("pause", "roll_back"):
            assert client.post(reverse("admin:cutover_switch"), {"tenant": "acme", "do": do}).status_code == 404
    assert not AuditEntry.unscoped.exists()


@pytest.mark.parametrize(("before", "after", "author"), [("live", "legacy", "new"), ("legacy", "live", "old")])
def test_a_message_keeps_its_owner_through_a_switch_and_a_retry(mei, slack, worker, old_bot, before, after, author):
    set_stage(mei.employee.tenant, before, actor=None)
    sent = slack.say(mei.user, QUESTION)
    set_stage(mei.employee.tenant, after, actor=None)
    slack.redeliver(sent)
    worker.settle()
    slack.send_event(sent.payload["event"], event_id="another")
    worker.settle()
    assert authors(mei.received) == [author]
    assert authors(mei.send(QUESTION)) == list({"old", "new"} - {author})


def test_someone_who_is_not_on_the_roster_stays_with_the_old_bot(slack, worker, old_bot, settings, tenant):
    slack.say("UGUEST", QUESTION)
    worker.settle()
    settings.OLD_BOT_URL = ""
    slack.say("UGUEST", QUESTION)
    worker.settle()
    assert authors(slack.replies("UGUEST")) == ["old", "new"]


def test_the_stage_costs_intake_one_read_and_no_row(mei, slack, old_bot, cutover):
    cutover("live", "--region", "cn")
    mei.send("hello")
    sent = slack.say(mei.user, QUESTION, hold=True)
    statements = []
    with connection.execute_wrapper(lambda run, sql, *rest: statements.append(sql) or run(sql, *rest)):
        slack.deliver(sent)
    assert [sql.split()[0] for sql in statements if "cutover_" in sql or "slack_connection" in sql] == ["SELECT"]
