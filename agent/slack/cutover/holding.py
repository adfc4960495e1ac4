"""What becomes of a question while its tenant is paused."""

from django.db import transaction

from agent.slack.content import Content, Plain
from agent.slack.cutover.models import Pause
from agent.slack.incoming import Incoming
from agent.slack.models import InboxItem, ItemState
from agent.slack.outbox import queue_reply
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Employee
from hrassistant.runtime.jobs import hold_lease

PURPOSE = "paused"
PAUSED = Phrase(
    "I'm paused at the moment. I've kept your message, and will answer it and any others you send, in order, when "
    "I'm back. If it can't wait, please contact the People Team directly.",
    "我目前暂停服务。你的消息已保留，恢复后我会按顺序回复这条以及之后的消息。如有急事，请直接联系人事团队。",
)


@transaction.atomic
def hold(incoming: Incoming, employee: Employee) -> None:
    """Keeps the item for after the pause. If that has just ended, the item stays waiting."""
    # Locked, so that resuming either sees this item or comes first. Resuming too locks it before the job.
    pause = Pause.objects.select_for_update().first()
    hold_lease()
    item = incoming.item
    waiting = InboxItem.objects.filter(pk=item.pk, state=ItemState.WAITING)
    if pause is None or not waiting.update(state=ItemState.HELD, attempts=0) or not item.is_ours:
        return
    queue_reply(
        item.conversation,
        Content([Plain(PAUSED(incoming.language))]),
        employee=employee,
        key=f"pause:{pause.pk}:{item.conversation_id}",
        purpose=PURPOSE,
        language=incoming.language,
        thread_ts=incoming.reply_thread(employee),
    )
