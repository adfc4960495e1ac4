"""Answers a message that the old bot replies to, for the record alone. Nothing here can reach the employee."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agent.messages.content import Plain
from agent.slack.attachments import download_files
from agent.slack.incoming import Incoming
from agent.support import handoff
from agent.support.handoff.privacy import SAME_TELLING
from agent.support.models import Mode, Outcome, Visibility
from agent.support.presenting import present
from agent.support.scrubbing import for_record
from agent.support.shadow.models import ShadowTurn
from agent.support.triage import Kind, Verdict
from agent.support.turn.run import respond
from agent.support.turn.types import Answer, Question
from agent.support.turns import shown_text
from hrassistant.directory.audience import Audience
from hrassistant.directory.models import Employee
from hrassistant.directory.preferences.reading import preferences_for

# The employee would have been asked, or told, before staff read any of these.
PRIVATE_KINDS = (Kind.CRISIS, Kind.PERSONAL_REPORT, Kind.CASE_STATUS)


def answer_in_shadow(incoming: Incoming, employee: Employee) -> None:
    preferences, audience = preferences_for(employee.tenant_id), Audience.of(employee)
    domains, over_limit = preferences.allowed_domains, _is_over_limit(employee, preferences.questions_per_hour)
    question = Question(incoming.text, audience, incoming.language, allowed_domains=domains, preferences=preferences)
    answer = respond(question, download_files(incoming.item), over_limit=over_limit)
    if answer.verdict and answer.verdict.kind == Kind.CRISIS:
        alert_in_shadow(incoming, employee, answer.verdict)
        return
    text = _as_it_would_read(answer, incoming.language, employee)
    with incoming.commit():
        if _is_private(incoming, employee, answer):
            _record(incoming, employee, answer, visibility=Visibility.HIDDEN)
        else:
            words = {"question": for_record(incoming.text), "answer": text, "searches": answer.trace.searches}
            _record(incoming, employee, answer, assets=[asset.filename for asset in answer.assets], **words)


def alert_in_shadow(incoming: Incoming, employee: Employee | None, verdict: Verdict) -> None:
    """For a crisis, in shadow or legacy. If the case cannot be opened this raises, and the item is tried again."""
    with handoff.scope_for_crisis(employee) as tenant, incoming.commit():
        if tenant:
            handoff.alert_without_reply(incoming, employee, verdict, tenant)
        if employee:
            # The matter is often in the messages before the one that raised the alarm.
            blank = {"question": "", "answer": "", "searches": [], "assets": []}
            _since(employee, timezone.now() - SAME_TELLING).update(visibility=Visibility.HIDDEN, **blank)
            _record(incoming, employee, Answer(Outcome.ESCALATED, Mode.FIXED), visibility=Visibility.CONFIDENTIAL)


def record_failure(incoming: Incoming, employee: Employee) -> None:
    """Without the text, since nothing has shown that staff may read it."""
    answer = Answer(Outcome.FAILED, Mode.FIXED)
    answer.trace.faults.append("worker:gave_up")
    with incoming.commit():
        _record(incoming, employee, answer)


def _record(incoming: Incoming, employee: Employee, answer: Answer, /, **fields: object) -> None:
    ShadowTurn.objects.create(
        tenant_id=employee.tenant_id,
        employee=employee,
        item=incoming.item,
        region_path=employee.region.path,
        outcome=answer.outcome,
        mode=answer.mode,
        faults=answer.trace.faults,
        seconds=answer.trace.seconds,
        **fields,
    )


def _as_it_would_read(answer: Answer, language: str, employee: Employee) -> str:
    if answer.outcome == Outcome.ESCALATED and answer.verdict:
        answer = replace(answer, body=[Plain(handoff.preview_escalation(answer.verdict, language, employee.region))])
    return shown_text(present(replace(answer, assets=()), language))


def _is_private(incoming: Incoming, employee: Employee, answer: Answer) -> bool:
    """The rules for a live turn, with earlier shadow turns counted as well."""
    if answer.outcome == Outcome.ESCALATED and (answer.verdict is None or answer.verdict.kind in PRIVATE_KINDS):
        return True
    item, private = incoming.item, ~Q(visibility=Visibility.NORMAL)
    if item.thread_ts:
        same_thread = Q(item__ts=item.thread_ts) | Q(item__thread_ts=item.thread_ts)
        if ShadowTurn.objects.filter(private, same_thread, employee=employee).exists():
            return True
    lately = _since(employee, timezone.now() - SAME_TELLING).filter(private, outcome=Outcome.ESCALATED)
    if not answer.cited and lately.exists():
        return True
    return handoff.visibility_of(incoming, employee, answer) != Visibility.NORMAL


def _is_over_limit(employee: Employee, limit: int) -> bool:
    """Counted apart from live turns. It keeps a flood from costing model calls."""
    recent = _since(employee, timezone.now() - timedelta(hours=1)).exclude(mode=Mode.FIXED)
    return recent.count() >= limit


def _since(employee: Employee, moment: datetime) -> QuerySet[ShadowTurn]:
    return ShadowTurn.objects.filter(employee=employee, created_at__gt=moment)
