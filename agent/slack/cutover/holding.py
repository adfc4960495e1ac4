"""What becomes of a question while its tenant is paused."""

from django.db import transaction

from agent.messages.content import Content, Plain
from agent.slack.cutover.models import Pause
from agent.slack.incoming import Incoming
from agent.slack.models import InboxItem, ItemState
from agent.slack.outbox import queue_reply
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Employee
from hrassistant.runtime.jobs import hold_lease

PURPOSE = "paused"


@transaction.atomic
def hold(incoming: Incoming, employee: Employee, notice: Phrase) -> None:
    """Keeps the item for after the pause. If that has just ended, the item stays waiting."""
    # Locked, so that resuming either sees this item or comes first. Resuming too locks it before the job.
    pause = Pause.objects.select_for_update().first()
    hold_lease()
    item = incoming.item
    waiting = InboxItem.objects.filter(pk=item.pk, state=ItemState.WAITING, is_urgent=False)
    if pause is None or not waiting.update(state=ItemState.HELD, attempts=0) or not item.is_ours:
        return
    queue_reply(
        item.conversation,
        Content([Plain(notice(incoming.language))]),
        employee=employee,
        key=f"pause:{pause.pk}:{item.conversation_id}",
        purpose=PURPOSE,
        language=incoming.language,
        thread_ts=incoming.reply_thread(employee),
        confidential=incoming.is_confidential,
    )
