"""A case's thread in the employee's DM, and getting messages into it.

The thread hangs under the receipt, whose timestamp is known only once Slack has confirmed it. Until then
messages are held. If the receipt never arrives, the first of them goes out on its own and starts the thread.
"""

from django.db.models import Q, QuerySet
from django.utils import timezone

from agent.desk import alerts, wording
from agent.desk.access import is_private_case
from agent.desk.accounts import account_of, awaits_confirmation
from agent.desk.alerts import Alert, alert
from agent.desk.deadlines import set_status, update_deadline
from agent.desk.models import Author, Case, CaseMessage, Happening, Status
from agent.desk.records import case_for_job, record
from agent.messages.content import Content, OutgoingFile, Plain
from agent.slack.models import Conversation, DeliveryStatus, PartState, Reply
from agent.slack.outbox import conversation_with, queue_reply
from hrassistant.runtime.jobs import Queue, schedule

PURPOSE = "case_message"
LONGEST_WAIT_SECONDS = 60


def case_in_thread(conversation: Conversation, thread_ts: str) -> Case | None:
    if not thread_ts:
        return None
    under = Q(receipts__thread_ts=thread_ts) | Q(receipts__parts__ts=thread_ts)
    under |= Q(receipts__answers_ts=conversation.answered_as(thread_ts))
    account = conversation.user_id
    cases = Case.objects.filter(Q(slack_user_id=account) | Q(employee__slack_user_id=account) | ~is_private_case())
    if case := cases.filter(under, receipts__conversation=conversation).order_by("pk").last():
        return case
    # People also answer under any other message about their case.
    about = replies_at_root(conversation, thread_ts).filter(context__has_key="case").exclude(purpose=alerts.PURPOSE)
    return cases.filter(pk__in=[reply.context["case"] for reply in about]).order_by("pk").last()


def replies_at_root(conversation: Conversation, thread_ts: str) -> QuerySet[Reply]:
    """The reply that the thread hangs under, or that answered the message it hangs under."""
    if not thread_ts:
        return Reply.objects.none()
    at_root = Q(parts__ts=thread_ts) | Q(answers_ts=conversation.answered_as(thread_ts))
    return Reply.objects.filter(at_root, conversation=conversation)


def conversation_of(case: Case) -> Conversation:
    return conversation_with(case.application, account_of(case))


def send_receipt(case: Case, content: Content) -> Reply:
    """Start the case's thread with a new message at the top level of the DM."""
    receipt = _queue(case, conversation_of(case), content, f"receipt:{case.receipts.count()}", "")
    case.receipts.add(receipt)
    return receipt


def tell_employee(case: Case, text: str, then: str = "") -> None:
    send(CaseMessage.objects.create(tenant_id=case.tenant_id, case=case, author=Author.ASSISTANT, text=text, then=then))


def send(message: CaseMessage) -> None:
    """The caller holds the case's lock. While the account is in doubt, the message is written for neither."""
    message.is_held = True
    message.written_for = "" if awaits_confirmation(message.case) else account_of(message.case)
    message.save(update_fields=["is_held", "written_for"])
    _release_held(message.case)
    follow(message)


def follow(message: CaseMessage) -> None:
    CaseMessage.objects.filter(pk=message.pk).update(is_followed=True)
    schedule(follow_messages, message.case_id, queue=Queue.QUICK, delay=1)


def follow_messages(case_id: int) -> None:
    """Release what is held, and act on what became of each message."""
    with case_for_job(case_id) as case:
        if case is None:
            return
        _release_held(case)
        for message in case.messages.filter(is_followed=True, is_held=False).select_related("reply"):
            if message.reply is None or message.reply.status != DeliveryStatus.PENDING:
                _conclude(case, message)
        if newest := case.messages.filter(is_followed=True).last():
            wait = min(max((timezone.now() - newest.at).total_seconds() / 10, 1), LONGEST_WAIT_SECONDS)
            schedule(follow_messages, case.pk, queue=Queue.QUICK, delay=wait)


def note_arrival(reply: Reply) -> None:
    """A reply that was given up can still come: on a retry from anywhere, or found by a late read-back."""
    if reply.purpose == PURPOSE:
        # In a job, because the caller holds the reply's lock, which is taken after the case's.
        schedule(count_arrival, reply.pk, queue=Queue.QUICK)


def count_arrival(reply_id: int) -> None:
    for message in CaseMessage.unscoped.filter(reply_id=reply_id, author=Author.STAFF).select_related("reply"):
        with case_for_job(message.case_id) as case:
            if case and message.reply and message.reply.status == DeliveryStatus.DELIVERED:
                _conclude(case, message)


def _conclude(case: Case, message: CaseMessage) -> None:
    message.is_followed = False
    message.save(update_fields=["is_followed"])
    if message.author != Author.STAFF or message.reply is None:
        return
    if message.reply.status == DeliveryStatus.DELIVERED:
        case.first_reply_at = case.first_reply_at or timezone.now()
        _give_meant_status(case, message)
        update_deadline(case)
    else:
        # Nobody waits for an answer to a message that they never got.
        if case.status in (Status.WAITING, Status.RESOLVED):
            set_status(case, Status.OPEN)
        _put_clock_back(case, message)
        record(case, Happening.UNDELIVERED)
        alert(case, Alert.UNDELIVERED)
    case.save()


def _give_meant_status(case: Case, message: CaseMessage) -> None:
    """What the reply's failure undid, unless the case has moved on since."""
    # A reply stored with no `then` shows by its footnote that it resolved the case.
    meant = Status(message.then or (Status.RESOLVED if message.footnote else Status.OPEN))
    is_last = not case.messages.filter(pk__gt=message.pk).exclude(author=Author.ASSISTANT).exists()
    if case.status == Status.OPEN and meant != Status.OPEN and is_last and not _was_reopened(case, message):
        set_status(case, meant)
        if meant == Status.RESOLVED and case.events.filter(what=Happening.UNDELIVERED, at__gte=message.at).exists():
            record(case, Happening.RESOLVED)


def _put_clock_back(case: Case, message: CaseMessage) -> None:
    """The employee has been waiting all along."""
    if case.running_since is None or message.ran_since is None or message.ran_since >= case.running_since:
        return
    later = case.messages.filter(pk__gt=message.pk, author=Author.STAFF, reply__status=DeliveryStatus.DELIVERED)
    if message.time_spent is not None and not later.exists() and not _was_reopened(case, message):
        case.running_since, case.time_spent = message.ran_since, message.time_spent
        case.reminded_at = message.reminded_at
        update_deadline(case)


def _was_reopened(case: Case, message: CaseMessage) -> bool:
    return case.events.filter(what__in=[Happening.REOPENED, Happening.DEACTIVATED], at__gt=message.at).exists()


def _release_held(case: Case) -> None:
    for message in case.messages.filter(is_held=True):
        if not message.written_for and awaits_confirmation(case):
            return
        conversation = conversation_with(case.application, message.written_for or account_of(case))
        receipts = list(case.receipts.filter(conversation=conversation).order_by("pk"))
        thread_ts = next(filter(None, map(_thread_under, receipts)), "")
        if not thread_ts and any(receipt.status == DeliveryStatus.PENDING for receipt in receipts):
            return
        message.reply = _queue(case, conversation, _content(case, message), f"message:{message.pk}", thread_ts)
        message.is_held = False
        message.save(update_fields=["reply", "is_held"])
        if not thread_ts:
            case.receipts.add(message.reply)


def _thread_under(receipt: Reply) -> str:
    """A receipt that answered a message in a thread makes that thread the case's."""
    arrived = receipt.parts.filter(state=PartState.DELIVERED).values_list("ts", flat=True).first()
    return (receipt.thread_ts or arrived) if arrived else ""


def _content(case: Case, message: CaseMessage) -> Content:
    signature = wording.SIGNATURE(case.language, name=message.name, number=case.number)
    heading = [Plain(signature, bold=True)] if message.author == Author.STAFF else []
    files = message.files.select_related("revision")
    footnotes = [message.footnote] if message.footnote else []
    asks_for_rating = message.then == Status.RESOLVED and case.can_be_rated
    return Content(
        [*heading, Plain(message.text)],
        footnotes=[*footnotes, wording.HOW_WAS_IT(case.language)] if asks_for_rating else footnotes,
        buttons=wording.rating_buttons(case) if asks_for_rating else [],
        files=[OutgoingFile(file.revision.ref, file.revision.filename) for file in files if file.revision],
        preview=wording.PREVIEW(case.language),
    )


def _queue(case: Case, conversation: Conversation, content: Content, key: str, thread_ts: str) -> Reply:
    is_theirs = case.employee and case.employee.slack_user_id == conversation.user_id and not case.employee_has_moved
    return queue_reply(
        conversation,
        content,
        employee=case.employee if is_theirs else None,
        tenant_id=case.tenant_id,
        key=f"case:{case.pk}:{key}",
        purpose=PURPOSE,
        language=case.language,
        thread_ts=thread_ts,
        context={"case": case.pk},
        confidential=case.is_private,
        urgent=case.is_urgent,
    )
