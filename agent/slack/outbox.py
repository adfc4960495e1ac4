"""Queue a reply. Its rows commit with the caller's transaction; delivery happens afterwards, in a job."""

from collections.abc import Mapping

from django.db import transaction

from agent.messages.content import Content
from agent.slack.dispatch import wake_delivery
from agent.slack.models import Conversation, Part, PartKind, Reply
from agent.slack.rendering import render
from hrassistant.directory.models import Employee


class NoSlackAccount(Exception):
    """The recipient has not been matched to a Slack member yet."""


def conversation_with(application: str, slack_user_id: str) -> Conversation:
    """For a message that nobody asked for. The DM itself is opened when the message is sent."""
    if not slack_user_id:
        raise NoSlackAccount
    return Conversation.objects.get_or_create(application=application, user_id=slack_user_id)[0]


@transaction.atomic
def queue_reply(
    conversation: Conversation,
    content: Content,
    *,
    employee: Employee | None,
    key: str,
    purpose: str,
    language: str,
    tenant_id: int | None = None,
    thread_ts: str = "",
    answers_ts: str = "",
    context: Mapping[str, object] | None = None,
    confidential: bool = False,
    urgent: bool = False,
) -> Reply:
    """A second call with the same key returns the first reply. `tenant_id` is for recipients who are staff."""
    if employee and employee.slack_user_id != conversation.user_id:
        raise ValueError("A reply for an employee can only go to that employee's own DM.")
    reply, created = Reply.objects.get_or_create(
        key=key,
        defaults={
            "tenant_id": employee.tenant_id if employee else tenant_id,
            "conversation": conversation,
            "employee": employee,
            "purpose": purpose,
            "language": language,
            "thread_ts": thread_ts,
            "answers_ts": answers_ts,
            "context": dict(context or {}),
            "manifest": [file.ref.to_json() for file in content.files],
            "is_confidential": confidential,
            "is_urgent": urgent,
        },
    )
    if created:
        Part.objects.bulk_create(_parts(reply, content))
        wake_delivery(reply)
    return reply


def _parts(reply: Reply, content: Content) -> list[Part]:
    parts = [Part(kind=PartKind.TEXT, text=message.text, blocks=message.blocks) for message in render(content)]
    parts += [
        Part(kind=PartKind.FILE, ref=file.ref.to_json(), filename=file.filename[-255:], title=file.title[:200])
        for file in content.files
    ]
    if not parts:
        raise ValueError("A reply needs some text or a file.")
    for position, part in enumerate(parts, 1):
        part.reply, part.position = reply, position
    return parts
