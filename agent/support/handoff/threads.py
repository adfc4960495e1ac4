"""Where a person is talking with the employee, the assistant keeps quiet."""

from agent.desk.models import Author, Case, CaseMessage, Offer, Status
from agent.desk.opening import add_message, open_cases_of
from agent.desk.threads import case_in_thread, replies_at_root
from agent.slack.incoming import Incoming
from agent.slack.models import Conversation, ItemKind, Reply
from agent.support.handoff import phrases
from agent.support.handoff.buttons import Action, reopen_button
from agent.support.handoff.cases import about_case, reply_about
from agent.support.handoff.crisis import tell_readers_of_being_fine
from agent.support.handoff.offers import waiting_offer
from agent.support.scrubbing import for_record
from agent.support.turn.types import Place
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import tenant_scope


def place_of(incoming: Incoming, employee: Employee) -> Place:
    conversation, thread_ts = incoming.item.conversation, incoming.item.thread_ts
    case = case_in_thread(conversation, thread_ts)
    if case is None:
        return Place.REPORT if _is_under_offer(conversation, thread_ts) else Place.OPEN
    if _takes_reports(case):
        return Place.CASE
    return Place.REPORT if waiting_offer(incoming, employee) else Place.ORDINARY_CASE


def is_case_thread(conversation: Conversation, thread_ts: str) -> bool:
    """Whether the thread is that of a case or of an undecided offer. It needs no tenant in scope."""
    tenant_ids = Reply.unscoped.filter(conversation=conversation).order_by().values_list("tenant_id", flat=True)
    cases = Case.unscoped.filter(slack_user_id=conversation.user_id).values_list("tenant_id", flat=True)
    with tenant_scope(*tenant_ids.distinct(), *cases):
        return case_in_thread(conversation, thread_ts) is not None or _is_under_offer(conversation, thread_ts)


def take_refused_message(incoming: Incoming) -> bool:
    """Someone who would be refused may still write in the thread of their own urgent case, or say they are fine."""
    item = incoming.item
    theirs = Case.unscoped.filter(receipts__conversation=item.conversation, is_urgent=True)
    if item.action == Action.FINE and (case := theirs.filter(pk=incoming.value_as_id).first()):
        with tenant_scope(case.tenant_id), incoming.commit():
            tell_readers_of_being_fine(incoming, None, case)
        return True
    if item.kind != ItemKind.MESSAGE or not item.thread_ts:
        return False
    for case in theirs.exclude(status=Status.WITHDRAWN).distinct():
        with tenant_scope(case.tenant_id):
            if case_in_thread(item.conversation, item.thread_ts) == case:
                with incoming.commit():
                    add_message(case, for_record(incoming.whole_text), incoming.files)
                return True
    return False


def bot_must_stay_silent(incoming: Incoming, employee: Employee) -> bool:
    """Ask inside the commit, once the answer is made: a person may have stepped in meanwhile.

    When one has, the message is given to their case here, so that dropping the answer loses nothing.
    """
    item = incoming.item
    if case := case_in_thread(item.conversation, item.thread_ts):
        pass_on(incoming, employee, case)
        return True
    from_staff = CaseMessage.objects.filter(case__in=open_cases_of(employee), author=Author.STAFF)
    if fresh := from_staff.filter(at__gt=item.received_at).select_related("case").last():
        add_message(fresh.case, for_record(incoming.whole_text), incoming.files)
        held_back = phrases.HELD_BACK(incoming.language, name=fresh.name, number=fresh.case.number)
        reply_about(incoming, employee, fresh.case, about_case(incoming.language, held_back))
    return fresh is not None


def _is_under_offer(conversation: Conversation, thread_ts: str) -> bool:
    above = replies_at_root(conversation, thread_ts)
    return Offer.objects.filter(pk__in=[reply.context.get("offer", 0) for reply in above], case=None).exists()


def _takes_reports(case: Case) -> bool:
    """The employee has already chosen these readers for one, or is in danger and must not be interrupted."""
    return case.is_confidential or case.is_urgent or Offer.objects.filter(case=case).exists()


def pass_on(incoming: Incoming, employee: Employee, case: Case) -> None:
    if case.status != Status.WITHDRAWN:
        add_message(case, for_record(incoming.whole_text), incoming.files)
        return
    language = incoming.language
    told = phrases.NOT_PASSED_ON(language, number=case.number)
    reply_about(incoming, employee, case, about_case(language, told, buttons=[reopen_button(case, language)]))
