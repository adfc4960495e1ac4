"""Who is owed the privacy notice. It counts as shown only once Slack has confirmed the message that held it."""

from agent.slack.models import Part, PartKind, PartState, Reply
from agent.support.notice import write_notice
from agent.support.turn.types import Answer, Question
from hrassistant.directory.models import Employee
from hrassistant.directory.preferences.models import NoticeReceipt
from hrassistant.directory.preferences.notices import Notice, current_notice
from hrassistant.directory.scope import tenant_scope


def notice_to_give(employee: Employee, question: Question, answer: Answer) -> Notice | None:
    """The notice that goes with this answer. It has no lines when the answer is the notice itself."""
    notice = write_notice(question.preferences, question.language)
    if answer.is_notice:
        return Notice((), notice.fingerprint)
    # Small print must not bury the helpline under an answer to someone who may be in trouble.
    if answer.verdict and answer.verdict.is_worrying:
        return None
    return notice if _is_owed(employee, notice.fingerprint) else None


def note_sent(employee: Employee, notice: Notice, reply: Reply) -> None:
    _keep(employee, notice.fingerprint, reply.pk)


def mark_notice_seen(employee: Employee) -> None:
    """For a test account, whose replies should hold nothing but their answers."""
    with tenant_scope(employee.tenant_id):
        _keep(employee, current_notice(employee.tenant_id).fingerprint, None)


def _keep(employee: Employee, fingerprint: str, reply_id: int | None) -> None:
    latest = {"tenant_id": employee.tenant_id, "fingerprint": fingerprint, "awaited_reply_id": reply_id}
    # After a transfer, the employee's row is still in the tenant that they left.
    NoticeReceipt.unscoped.update_or_create(employee=employee, defaults=latest)


def _is_owed(employee: Employee, fingerprint: str) -> bool:
    receipts = NoticeReceipt.objects.filter(employee=employee, fingerprint=fingerprint)
    receipt = receipts.first()
    if receipt is None or receipt.awaited_reply_id is None:
        return receipt is None
    # Small print is in a reply's last message. A picture that fails after it changes nothing.
    carrier = Part.objects.filter(reply_id=receipt.awaited_reply_id, kind=PartKind.TEXT).only("state").last()
    if carrier and carrier.state == PartState.DELIVERED:
        receipts.update(awaited_reply_id=None)
        return False
    # While it is on its way, a second quick question need not repeat it.
    return carrier is None or carrier.is_settled
