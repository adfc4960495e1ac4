"""Every row of `acceptance` fails for an assistant that has the fault which the row is about."""

import pytest
from django.db.models.signals import pre_save

from agent.knowledge.models import Document
from agent.slack.content import Content, Plain
from agent.slack.cutover.models import StageRule
from agent.slack.cutover.pause import pause, pause_of
from agent.slack.cutover.stages import set_stage
from agent.slack.models import Part
from agent.slack.outbox import queue_reply
from agent.support import history
from agent.support.application import HrSupport
from hrassistant.sandbox.standin import Fault
from memory.models import Exchange
from tests.evaluation.test_acceptance import acceptance, workspace  # noqa: F401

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
