"""Where a person is talking with the employee, the assistant keeps quiet."""

from agent.desk.models import Author, Case, CaseMessage, Offer, Status
from agent.desk.opening import add_message, open_cases_of
from agent.desk.threads import case_in_thread, replies_at_root
from agent.slack.incoming import Incoming
from agent.slack.models import Conversation, ItemKind, Reply
from agent.support.handoff import phrases
from agent.support.handoff.buttons import reopen_button
from agent.support.handoff.cases import about_case, reply_about
from agent.support.handoff.crisis import answer_crisis
from agent.support.handoff.offers import answer_report, waiting_offer
from agent.support.models import Mode, Outcome
from agent.support.scrubbing import for_record
from agent.support.triage import Kind, triage
from agent.support.turn.types import Answer
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import tenant_scope


def take_case_message(incoming: Incoming, employee: Employee) -> bool:
    """Whether the message was in the thread of a case or an undecided offer. If so, the item is committed."""
    case = case_in_thread(incoming.item.conversation, incoming.item.thread_ts)
    if case is None and not _is_under_offer(incoming.item.conversation, incoming.item.thread_ts):
        return False
    verdict = triage(incoming.text, employee.tenant_id)
    answer = Answer(Outcome.ESCALATED, Mode.FIXED, verdict=verdict)
    is_report = verdict.kind == Kind.PERSONAL_REPORT
    if verdict.kind == Kind.CRISIS:
        answer_crisis(incoming, employee, answer, verdict)
    elif case is None or (not _takes_reports(case) and (is_report or waiting_offer(incoming, employee))):
        answer_report(incoming, employee, answer, verdict)
    else:
        with incoming.commit():
            _pass_on(incoming, employee, case)
    return True


def is_case_thread(conversation: Conversation, thread_ts: str) -> bool:
    """Whether the thread is that of a case or of an undecided offer. It needs no tenant in scope."""
    tenant_ids = Reply.unscoped.filter(conversation=conversation).order_by().values_list("tenant_id", flat=True)
    cases = Case.unscoped.filter(slack_user_id=conversation.user_id).values_list("tenant_id", flat=True)
    with tenant_scope(*tenant_ids.distinct(), *cases):
        return case_in_thread(conversation, thread_ts) is not None or _is_under_offer(conversation, thread_ts)


def take_refused_message(incoming: Incoming) -> bool:
    """Someone who would be refused may still write in the thread of their own urgent case, and only there."""
    item = incoming.item
    if item.kind != ItemKind.MESSAGE or not item.thread_ts:
        return False
    theirs = Case.unscoped.filter(receipts__conversation=item.conversation, is_urgent=True)
    for case in theirs.exclude(status=Status.WITHDRAWN).distinct():
        with tenant_scope(case.tenant_id):
            if case_in_thread(item.conversation, item.thread_ts) == case:
                with incoming.commit():
                    add_message(case, for_record(incoming.text), item.files)
                return True
    return False


def bot_must_stay_silent(incoming: Incoming, employee: Employee) -> bool:
    """Ask inside the commit, once the answer is made: a person may have stepped in meanwhile.

    When one has, the message is given to their case here, so that dropping the answer loses nothing.
    """
    item = incoming.item
    if case := case_in_thread(item.conversation, item.thread_ts):
        _pass_on(incoming, employee, case)
        return True
    from_staff = CaseMessage.objects.filter(case__in=open_cases_of(employee), author=Author.STAFF)
    if fresh := from_staff.filter(at__gt=item.received_at).select_related("case").last():
        add_message(fresh.case, for_record(item.text), item.files)
        held_back = phrases.HELD_BACK(incoming.language, name=fresh.name, number=fresh.case.number)
        reply_about(incoming, employee, fresh.case, about_case(incoming.language, held_back))
    return fresh is not None


def _is_under_offer(conversation: Conversation, thread_ts: str) -> bool:
    above = replies_at_root(conversation, thread_ts)
    return Offer.objects.filter(pk__in=[reply.context.get("offer", 0) for reply in above], case=None).exists()


def _takes_reports(case: Case) -> bool:
    """The employee has already chosen these readers for one, or is in danger and must not be interrupted."""
    return case.is_confidential or case.is_urgent or Offer.objects.filter(case=case).exists()


def _pass_on(incoming: Incoming, employee: Employee, case: Case) -> None:
    if case.status != Status.WITHDRAWN:
        add_message(case, for_record(incoming.text), incoming.item.files)
        return
    language = incoming.language
    told = phrases.NOT_PASSED_ON(language, number=case.number)
    reply_about(incoming, employee, case, about_case(language, told, buttons=[reopen_button(case, language)]))
