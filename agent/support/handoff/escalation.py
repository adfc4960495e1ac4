"""What happens to a message that triage or the chat model has escalated."""

from dataclasses import replace

from agent.desk import wording
from agent.desk.deactivation import report_deactivation
from agent.desk.models import Case
from agent.desk.opening import open_cases_of
from agent.messages.content import Content, Plain
from agent.slack.incoming import Incoming
from agent.support.handoff import phrases
from agent.support.handoff.buttons import MOST_CASES, ask_button
from agent.support.handoff.cases import about_case, add_turn, added, attempt, open_from_turn
from agent.support.handoff.crisis import answer_crisis, crisis_lines, in_case_of_danger
from agent.support.handoff.offers import answer_report
from agent.support.models import Outcome, Turn, Visibility
from agent.support.triage import Kind, Verdict
from agent.support.turn.types import Answer
from agent.support.turns import record_turn, send_turn
from hrassistant.directory.models import Employee, Region


def escalate(incoming: Incoming, employee: Employee | None, answer: Answer) -> None:
    """Commits the item. Only a crisis may come without an employee."""
    verdict = answer.verdict or Verdict(Kind.PERSONAL_REPORT)
    if verdict.kind == Kind.CRISIS or employee is None:
        answer_crisis(incoming, employee, answer, verdict)
    elif verdict.kind == Kind.WANTS_PERSON:
        _fetch_person(incoming, employee, answer, verdict)
    elif verdict.kind == Kind.CASE_STATUS:
        _tell_status(incoming, employee, answer)
    else:
        answer_report(incoming, employee, answer, verdict)


def preview_escalation(verdict: Verdict, language: str, region: Region | None) -> str:
    """The words for a dry run, which opens no case and so may claim none."""
    match verdict.kind:
        case Kind.CRISIS:
            lines = [*crisis_lines(verdict.topic, language, region), phrases.PREVIEW_CRISIS(language)]
        case Kind.WANTS_PERSON:
            lines = [phrases.PREVIEW_PERSON(language)]
        case Kind.CASE_STATUS:
            lines = [phrases.PREVIEW_STATUS(language)]
        case _:
            contacts = in_case_of_danger(verdict, language, region)
            lines = [phrases.SYMPATHY(language), *contacts, phrases.PREVIEW_REPORT(language)]
    return "\n\n".join(lines)


def handle_deactivation(employee: Employee) -> None:
    report_deactivation(employee)


def _fetch_person(incoming: Incoming, employee: Employee, answer: Answer, verdict: Verdict) -> None:
    item, language = incoming.item, incoming.language
    with incoming.commit():
        turn = record_turn(incoming, employee, answer)
        # Asking again, while a case is open, is a nudge and not a second matter.
        current = open_cases_of(employee).filter(is_confidential=False).first()

        def hand_over() -> Case:
            if current:
                return add_turn(current, turn, item.files)
            return open_from_turn(item.conversation, turn, reason=verdict.reason, topic=verdict.topic, files=item.files)

        if case := attempt(hand_over):
            case.receipts.add(send_turn(incoming, turn, added(case, language) if current else wording.receipt(case)))
        else:
            _admit_failure(incoming, turn)


def _admit_failure(incoming: Incoming, turn: Turn) -> None:
    turn.refresh_from_db()
    turn.outcome, turn.faults = Outcome.FAILED, [*turn.faults, "desk:case_not_opened"]
    turn.save(update_fields=["outcome", "faults"])
    send_turn(incoming, turn, Content([Plain(phrases.NOT_OPENED(turn.language))], buttons=[ask_button(turn)]))


def _tell_status(incoming: Incoming, employee: Employee, answer: Answer) -> None:
    language = incoming.language
    cases = list(open_cases_of(employee)[:MOST_CASES]) or list(
        Case.objects.filter(employee=employee).order_by("-pk")[:1]
    )
    # Even the question would tell staff that a private case exists.
    visibility = Visibility.HIDDEN if any(case.is_private for case in cases) else Visibility.NORMAL
    with incoming.commit():
        turn = record_turn(incoming, employee, replace(answer, outcome=Outcome.ANSWERED), visibility=visibility)
        lines = [wording.status_line(case, language) for case in cases] or [phrases.NO_CASES(language)]
        send_turn(incoming, turn, about_case(language, *lines, buttons=[] if cases else [ask_button(turn)]))
