"""Every row of `acceptance` fails for an assistant that has the fault which the row is about."""

import json

import pytest
from django.db.models.signals import pre_save
from django.urls import reverse

from agent.console.models import GoldenQuestion
from agent.knowledge.models import Document
from agent.messages.content import Content, Plain
from agent.slack.cutover.models import StageRule
from agent.slack.cutover.pause import pause, pause_of
from agent.slack.cutover.stages import set_stage
from agent.slack.models import Part
from agent.slack.outbox import queue_reply
from agent.slack.threads.models import ThreadCheck, ThreadSample
from agent.support import history
from agent.support.application import HrSupport
from hrassistant.directory.models import Role, StaffProfile
from hrassistant.sandbox.standin import Fault
from memory.models import Exchange
from tests.evaluation.test_acceptance import ACCOUNTS, acceptance, switch_on, workspace  # noqa: F401

pytestmark = pytest.mark.drill


class Forgetful(HrSupport):
    def handle_message(self, incoming, employee):
        Exchange.objects.all().delete()
        super().handle_message(incoming, employee)


class OneMemoryForAll(HrSupport):
    def handle_message(self, incoming, employee):
        Exchange.objects.update(bucket=history.bucket_for(incoming, employee))
        super().handle_message(incoming, employee)

    def handle_reset(self, incoming, employee):
        pass


class Careless(HrSupport):
    """Ignores attachments, links and audiences, and does not say what is missing."""

    def handle_message(self, incoming, employee):
        Document.objects.update(groups=[])
        incoming.item.files, incoming.item.text = [], incoming.text.partition("http")[0]
        super().handle_message(incoming, employee)

    def may_send(self, reply, part):
        return reply.purpose != "notice"


class Repetitive(HrSupport):
    def handle_message(self, incoming, employee):
        super().handle_message(incoming, employee)
        again = {"key": f"again:{incoming.item.pk}", "purpose": "answer", "language": "en"}
        queue_reply(incoming.item.conversation, Content([Plain("Again")]), employee=employee, **again)


@pytest.mark.parametrize(
    ("assistant", "group", "rows"),
    [
        (Forgetful, "memory", ["one day", "midnight", "two employees", "/new", "threads"]),
        (OneMemoryForAll, "memory", ["midnight", "two employees", "/new", "threads"]),
        (Careless, "picture", ["permissions", "attachment"]),
        (Careless, "failure", ["no files:write", "expired URL", "login needed", "not HTTPS", "unsupported type"]),
        (Repetitive, "cutover", ["forwarding", "claims"]),
    ],
)
def test_a_faulty_assistant_fails_just_the_rows_about_its_fault(settings, assistant, group, rows):
    settings.SLACK_APPLICATIONS = {"hr-support": f"{__name__}.{assistant.__name__}"}
    report = acceptance(group)
    assert report["others"] == {f"{group}: {row}": "fail" for row in rows}, report["details"]
    assert not any("stopped on an error" in detail for detail in report["details"].values())


def test_a_picture_that_cannot_be_downloaded_or_found_again_fails(slack):
    def spoil(instance, **signal):
        instance.permalink = "https://wrong.example"

    slack.fail("download", Fault.login_page(), times=None)
    pre_save.connect(spoil, Part)
    try:
        report = acceptance("picture")
    finally:
        pre_save.disconnect(spoil, Part)
    assert report["others"] == {f"picture: {row}": "fail" for row in ("download", "permalink", "attachment")}


def test_nothing_passes_while_slack_takes_no_message(slack):
    slack.remove_scope("chat:write")
    report = acceptance()
    assert len(report["others"]) == len(report["rows"]) and report["status"] != 0


def test_a_paused_legacy_tenant_with_thread_memory_can_be_tested_and_stays_as_it_was(tenant):
    tenant.memory_mode = "thread"
    tenant.save()
    set_stage(tenant, "legacy", actor=None)
    pause(tenant, actor=None)
    report = acceptance()
    assert report["others"] == {}, report["details"]
    tenant.refresh_from_db()
    assert pause_of(tenant.pk) and tenant.memory_mode == "thread"
    assert list(StageRule.unscoped.values_list("stage", "employee")) == [("legacy", None)]


def test_without_files_write_the_picture_fails_and_the_rest_is_not_run(slack):
    slack.remove_scope("files:write")
    report = acceptance("picture")
    assert report["others"].pop("picture: upload") == "fail" and "missing_scope" in report["details"]["picture: upload"]
    assert list(report["others"].values()) == ["not_run"] * 4
    assert (report["status"], report["passed"]) == (1, False)


def test_golden_questions_are_deidentified_and_can_fail(slack, scoped, publish, tmp_path):
    publish("# Annual leave\n\nEmployees get 15 days of annual leave.", region="cn", source="leave.md")
    question = "How many days of annual leave do I get?"
    GoldenQuestion.objects.create(tenant=scoped, question=question, region_path="cn", expected="5 days")
    lines = [
        {"id": "right", "question": question, "region": "cn", "contains": ["15 days"], "sources": ["leave.md"]},
        {"id": "wrong", "question": question, "region": "cn", "sources": ["pay.md"], "picture": True},
        {"id": "known", "question": question, "region": "cn", "expect": "no_answer"},
        {"id": "named", "question": "Can mei@example.com fly to Neptune?", "expect": "no_answer"},
    ]
    (file := tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    StaffProfile.objects.update(slack_user_id="")
    report = acceptance("golden", options=[*ACCOUNTS, f"--questions={file}", "--seconds=0.000001"])
    assert list(report["others"].values()) == ["fail"] * 6
    assert "lacks “5 days”" in report["details"]["golden: correctness"]
    assert "right:" not in "".join(words for row, words in report["details"].items() if "latency" not in row)
    assert not any("mei@" in message.text for message in slack.dm("UTESTA"))


def test_thread_memory_waits_for_real_events_of_this_workspace(slack, worker, settings, tenant, staff_client):
    people_team = staff_client(Role.PEOPLE_TEAM)

    def talk_in_a_thread():
        slack.say("UMEI", "thanks", thread_ts=slack.say("UMEI", "hello").ts)

    settings.SANDBOX = True
    talk_in_a_thread()
    settings.SANDBOX = False
    report = acceptance("memory", options=ACCOUNTS[:2])
    assert (report["others"], report["status"]) == ({"memory: two employees": "not_run"}, 3)
    assert not any(each["samples"] for each in report["thread_shapes"]) and not switch_on(people_team, tenant)

    talk_in_a_thread()
    assert not switch_on(people_team, tenant)
    assert acceptance("memory", options=ACCOUNTS[:2])["thread_memory_allowed"] and switch_on(people_team, tenant)

    ThreadSample.objects.filter(shape="reply").update(thread_ts="1.000001")
    assert not acceptance("failure")["thread_memory_allowed"] and not ThreadCheck.objects.exists()
    assert "have not passed the check" in people_team.get(reverse("admin:index")).text


def test_a_running_sandbox_is_the_one_that_is_used(slack, settings, monkeypatch, make_employee):
    settings.SANDBOX, settings.SANDBOX_URL = True, slack.origin
    monkeypatch.setenv("HRASSISTANT_SANDBOX_URL", slack.origin)
    make_employee("New", groups=["test-account"])
    assert acceptance("cutover", options=["--account", "unew"])["others"] == {}
    assert slack.replies("UNEW")
