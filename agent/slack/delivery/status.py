"""A reply's status follows from its parts and its manifest. When something is missing, the employee is told."""

from collections.abc import Sequence

from agent.messages.content import Button, Content, Plain
from agent.slack.applications import Application
from agent.slack.delivery.codes import REPLACED, reason_for_employee
from agent.slack.delivery.retry import RETRY_ACTION, can_retry
from agent.slack.models import DeliveryStatus, Part, PartKind, PartState, Reply
from agent.slack.outbox import queue_reply
from hrassistant.directory.language import Phrase

NOTICE = "notice"
FILE_MISSING = Phrase("I could not attach “{name}”: {reason}.", "未能附上“{name}”：{reason}。")
FILE_UNCONFIRMED = Phrase(
    "I could not confirm that “{name}” reached you. If you don't see it above, it did not arrive.",
    "无法确认“{name}”是否已送达。如果上方没有显示，说明没有送达。",
)
FILE_WITHHELD = Phrase(
    "I did not attach a file, because it is no longer available to you.", "有一个文件已不再对你开放，因此没有附上。"
)
FILE_LOST = Phrase("I could not attach a file that belongs to this answer.", "未能附上这条回复应有的一个文件。")
TEXT_MISSING = Phrase("Some or all of my reply could not be sent: {reason}.", "我的回复未能完整发出：{reason}。")
SOMETHING_MISSING = Phrase("Part of a message did not arrive.", "有一部分消息没有送达。")
TRY_AGAIN = Phrase("Try again", "重试")


def refresh_status(reply_id: int, application: Application) -> None:
    """Call inside a transaction."""
    reply = Reply.objects.select_for_update(of=("self",), no_key=True).select_related("conversation").get(pk=reply_id)
    parts = list(reply.parts.all())
    status = _status(reply, parts)
    if status == reply.status:
        return
    reply.status = status
    reply.save(update_fields=["status"])
    if status == DeliveryStatus.DELIVERED:
        application.handle_arrival(reply)
    elif status != DeliveryStatus.PENDING:
        _tell_employee(reply, parts, application)


def missing_from_parts(reply: Reply, parts: Sequence[Part]) -> list[dict[str, object]]:
    """Items that the manifest pins and no part carries."""
    return [ref for ref in reply.manifest if ref not in [part.ref for part in parts]]


def notice_key(reply: Reply, round_number: int) -> str:
    return f"{NOTICE}:{reply.pk}:{round_number}"


def _status(reply: Reply, parts: Sequence[Part]) -> DeliveryStatus:
    states = {PartState(part.state) for part in parts}
    if not all(part.is_settled for part in parts):
        return DeliveryStatus.PENDING
    if PartState.UNKNOWN in states:
        return DeliveryStatus.UNKNOWN
    if states == {PartState.DELIVERED} and not missing_from_parts(reply, parts):
        return DeliveryStatus.DELIVERED
    return DeliveryStatus.PARTIAL if PartState.DELIVERED in states else DeliveryStatus.FAILED


def _tell_employee(reply: Reply, parts: Sequence[Part], application: Application) -> None:
    employee = reply.employee
    if reply.purpose == NOTICE or employee is None:
        return
    if not employee.is_active or employee.slack_user_id != reply.conversation.user_id:
        return
    # Nobody misses a message that they were not waiting for, or a part of it that was held back on purpose.
    is_withheld = any(part.code == "no_longer_permitted" for part in parts)
    if reply.is_broadcast and (is_withheld or all(part.state != PartState.DELIVERED for part in parts)):
        return
    lines = [line for part in parts if (line := _what_is_missing(part, reply.language))]
    lines += [FILE_LOST(reply.language) for _ in missing_from_parts(reply, parts)]
    if not lines:
        return
    retry = [Button(TRY_AGAIN(reply.language), RETRY_ACTION, str(reply.pk), primary=True)] if can_retry(reply) else []
    queue_reply(
        reply.conversation,
        Content(
            [Plain(f"⚠️ {line}") for line in dict.fromkeys(lines)],
            buttons=[*retry, *application.help_buttons(reply)],
            preview=SOMETHING_MISSING(reply.language) if reply.is_confidential else "",
        ),
        employee=employee,
        key=notice_key(reply, reply.round),
        purpose=NOTICE,
        language=reply.language,
        thread_ts=reply.thread_ts,
        answers_ts=reply.answers_ts,
        confidential=reply.is_confidential,
    )


def _what_is_missing(part: Part, language: str) -> str | None:
    name, reason = part.title or part.filename, reason_for_employee(part.code)(language)
    if part.kind == PartKind.TEXT:
        # An unconfirmed text has probably arrived, and a notice would be a second reply. It is for staff.
        return TEXT_MISSING(language, reason=reason) if part.state == PartState.FAILED else None
    if part.state == PartState.UNKNOWN:
        return FILE_UNCONFIRMED(language, name=name)
    if part.state != PartState.FAILED or part.code in ("text_not_delivered", "extra_item", REPLACED):
        return None
    if part.code == "no_longer_permitted":
        return FILE_WITHHELD(language)
    return FILE_MISSING(language, name=name, reason=reason)
