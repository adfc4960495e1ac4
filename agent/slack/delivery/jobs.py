"""Which part goes next.

Texts go out in order across a DM, a broadcast last. Files go in order within their reply, after its text, in a job
of their own: a picture that Slack is still sharing never holds up the next answer.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress

from django.db.models import Q, QuerySet
from django.utils import timezone

from agent.slack.delivery.codes import CRASHED, NOT_READ_BACK
from agent.slack.delivery.file import advance_file
from agent.slack.delivery.progress import Progress, Superseded
from agent.slack.delivery.text import advance_text
from agent.slack.dispatch import wake_read_back
from agent.slack.models import BROADCAST, Part, PartKind, PartState
from agent.slack.unread import unread_since_restore
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.jobs import Queue, current_try, schedule
from hrassistant.runtime.slots import slot

# A part that raises or kills its worker this often in a row is given up.
MAX_CRASHES = 5
TEXT_RECHECK_SECONDS = 15
# Fewer than the quick workers, so that stalled uploads and broadcasts always leave one for texts and crises.
FILE_SLOTS = 2


def send_texts(conversation_id: int) -> None:
    parts = Part.objects.filter(reply__conversation_id=conversation_id, kind=PartKind.TEXT, due_at__isnull=False)
    parts = parts.select_related("reply__conversation").alias(can_wait=Q(reply__purpose=BROADCAST))
    parts = parts.order_by("-reply__is_urgent", "can_wait", "reply_id", "position")
    parts = _sendable_after_restore(conversation_id, parts)
    owed = list(parts)
    with slot(FILE_SLOTS) if owed and owed[0].reply.is_broadcast else nullcontext(True) as is_free:
        if not is_free:
            schedule(send_texts, conversation_id, queue=Queue.QUICK, delay=0.25)
            return
        part = _advance_next(owed, advance_text)
    if part and part.is_settled and part.reply.manifest:
        schedule(send_files, part.reply_id, queue=Queue.QUICK)
    _come_back(send_texts, conversation_id, list(parts.all()))


def send_files(reply_id: int) -> None:
    parts = Part.objects.filter(reply_id=reply_id)
    conversation_id = parts.values_list("reply__conversation_id", flat=True).first()
    if conversation_id and unread_since_restore(conversation_id):
        wake_read_back(conversation_id)
        return
    if parts.filter(kind=PartKind.TEXT, state__in=[PartState.WAITING, PartState.UNCONFIRMED]).exists():
        # The text's job wakes this one sooner, unless its worker dies just then.
        schedule(send_files, reply_id, queue=Queue.QUICK, delay=TEXT_RECHECK_SECONDS)
        return
    files = parts.filter(kind=PartKind.FILE, due_at__isnull=False).select_related("reply__conversation")
    with slot(FILE_SLOTS) as is_free:
        if not is_free:
            schedule(send_files, reply_id, queue=Queue.QUICK, delay=1)
            return
        _advance_next(list(files), advance_file)
    _come_back(send_files, reply_id, list(files.all()))


def _sendable_after_restore(conversation_id: int, parts: QuerySet[Part]) -> QuerySet[Part]:
    """Until the DM has been read back, only urgent texts go: new ones at once, older ones if Slack cannot be read."""
    listening = unread_since_restore(conversation_id)
    if listening is None:
        return parts
    wake_read_back(conversation_id)
    may_go = Q(reply__created_at__gt=listening.restored_at) | Q(code=NOT_READ_BACK)
    return parts.filter(may_go, reply__is_urgent=True)


def _unblocked(parts: Sequence[Part]) -> Iterator[Part]:
    """The first part still on its way, then settled ones that are only being checked on."""
    yield from [part for part in parts if not part.is_settled][:1]
    yield from (part for part in parts if part.is_settled)


def _advance_next(parts: Sequence[Part], advance: Callable[[Progress], None]) -> Part | None:
    part = next((part for part in _unblocked(parts) if part.due_at and part.due_at <= timezone.now()), None)
    if part is None:
        return None
    with tenant_scope(part.reply.tenant_id), suppress(Superseded):
        progress = Progress(part)
        if current_try() <= MAX_CRASHES:
            advance(progress)
        elif part.send_deadline:
            progress.watch(PartState.UNKNOWN, CRASHED)
        else:
            progress.settle(PartState.FAILED, CRASHED)
    return part


def _come_back(job: Callable[[int], None], argument: int, parts: Sequence[Part]) -> None:
    if due := [part.due_at for part in _unblocked(parts) if part.due_at]:
        schedule(job, argument, queue=Queue.QUICK, delay=(min(due) - timezone.now()).total_seconds())
