"""A crisis in a message that the old bot answers. Staff are alerted, and the employee is sent nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent.desk.models import OPEN_STATUSES, Case
from agent.desk.opening import Request
from agent.slack.incoming import Incoming
from agent.support.handoff.crisis import (
    take_turns,
    tenant_for_strangers,
    urgent_case_without_turn,
)
from agent.support.scrubbing import for_record
from agent.support.triage import Verdict
from hrassistant.directory.models import Employee, Tenant
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.marking import gettext_noop

NOTHING_SENT = gettext_noop(
    "The old bot answers this person, so they were sent no crisis contacts and do not know of this case."
)


@contextmanager
def scope_for_crisis(employee: Employee | None) -> Iterator[Tenant | None]:
    tenant = employee.tenant if employee else tenant_for_strangers()
    with tenant_scope(tenant.pk if tenant else None):
        yield tenant


def alert_without_reply(incoming: Incoming, employee: Employee | None, verdict: Verdict, tenant: Tenant) -> None:
    """Call inside the commit. Files are left out, because the employee would be told of one that failed."""
    conversation, text = incoming.item.conversation, for_record(incoming.whole_text)
    take_turns(conversation)
    theirs = Case.objects.filter(slack_user_id=conversation.user_id, is_urgent=True, status__in=OPEN_STATUSES)
    reason = f"{verdict.reason} {NOTHING_SENT}".strip()
    request = Request(conversation, employee, incoming.language, text, reason, verdict.topic)
    urgent_case_without_turn(tenant.pk, request, theirs)
