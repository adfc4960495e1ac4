"""The announcement that a thread hangs from."""

from agent.outreach.audience import Reach
from agent.outreach.keys import announcement_in
from agent.outreach.models import MAY_HAVE_ARRIVED, Recipient, State
from agent.slack.models import Conversation, Part
from hrassistant.directory.models import Employee


def recipient_at(conversation: Conversation, thread_ts: str, employee: Employee) -> Recipient | None:
    """None if the announcement should no longer be answered from: it was stopped, is out of date, or is not theirs."""
    if not thread_ts:
        return None
    roots = Part.objects.filter(ts=thread_ts, reply__conversation=conversation)
    key = announcement_in(roots.values_list("reply__key", flat=True).first() or "")
    if key is None:
        return None
    theirs = Recipient.objects.filter(announcement__key=key, employee=employee, standing__in=MAY_HAVE_ARRIVED)
    recipient = theirs.filter(announcement__state=State.STARTED).select_related("announcement").first()
    return recipient if recipient and not Reach(recipient.announcement).why_not(employee) else None
