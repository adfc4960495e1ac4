"""A retry that a person asks for. It is safe: what arrived is left alone, and what may have is read back first."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agent.slack.delivery.codes import REPLACED
from agent.slack.dispatch import wake_delivery
from agent.slack.incoming import Incoming
from agent.slack.models import DeliveryStatus, PartState, Reply
from hrassistant.directory.audit import record_audit
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Employee

RETRY_ACTION = "retry_delivery"
RETRIABLE = (PartState.FAILED, PartState.UNKNOWN)
ALREADY_THERE = Phrase("Slack has confirmed that everything arrived.", "Slack 已确认全部内容均已送达。")
CANNOT_RETRY = Phrase("That can't be sent again. Please ask me once more.", "这条内容无法重发，请重新提问。")


class NothingToRetry(Exception):
    pass


def can_retry(reply: Reply) -> bool:
    futile = ("no_longer_permitted", "extra_item", "text_not_delivered", REPLACED)
    return reply.parts.filter(state__in=RETRIABLE).exclude(code__in=futile).exists()


@transaction.atomic
def retry_reply(reply: Reply, *, actor: User | None) -> None:
    reply = Reply.objects.select_for_update(no_key=True).get(pk=reply.pk)
    if reply.status == DeliveryStatus.PENDING or not can_retry(reply):
        raise NothingToRetry
    fresh = {"due_at": timezone.now(), "started_at": None, "failures": 0, "checks": 0}
    parts = reply.parts.filter(state__in=RETRIABLE).exclude(code=REPLACED)
    parts.filter(send_deadline__isnull=False).update(state=PartState.UNCONFIRMED, **fresh)
    # Slack discards an upload that was never completed, so the bytes go up again.
    parts.update(state=PartState.WAITING, file_id="", is_uploaded=False, **fresh)
    reply.status, reply.round = DeliveryStatus.PENDING, reply.round + 1
    reply.save(update_fields=["status", "round"])
    wake_delivery(reply)
    if reply.tenant_id:
        record_audit(actor, "delivery.retried", reply, confidential=reply.is_confidential, round=reply.round)


def retry_from_click(incoming: Incoming, employee: Employee) -> None:
    own = Reply.objects.filter(employee=employee, conversation=incoming.item.conversation)
    reply = own.filter(pk=incoming.value_as_id).first()
    with incoming.commit():
        if reply and reply.status == DeliveryStatus.PENDING:
            return
        if reply and can_retry(reply):
            retry_reply(reply, actor=None)
        else:
            arrived = reply and reply.status == DeliveryStatus.DELIVERED
            incoming.say(ALREADY_THERE if arrived else CANNOT_RETRY, employee, purpose="notice")
