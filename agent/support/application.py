"""The hr-support application: what the Slack shell calls for each message and click."""

from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agent.knowledge.access import all_visible
from agent.messages.content import Button, Plain
from agent.slack.applications import Application, Credentials
from agent.slack.attachments import download_files
from agent.slack.cutover import holding
from agent.slack.inbox import reset_button
from agent.slack.incoming import Incoming
from agent.slack.models import Conversation, ItemKind, Part, Reply
from agent.support import feedback, handoff, history, phrases, sources
from agent.support.models import Mode, Outcome, Turn, Visibility
from agent.support.notice_receipts import notice_to_give
from agent.support.presenting import present
from agent.support.shadow import answering as shadow
from agent.support.triage import Kind, Verdict, looks_like_crisis, triage
from agent.support.turn.run import respond
from agent.support.turn.set_phrases import is_yes, small_talk_reply
from agent.support.turn.types import Answer, Question
from agent.support.turns import record_turn, send_turn, store_pictures
from hrassistant.directory.audience import Audience
from hrassistant.directory.models import Employee
from hrassistant.directory.preferences.reading import preferences_for

OFFER_STANDS = timedelta(hours=12)


class HrSupport(Application):
    refusal = phrases.NOT_ON_ROSTER
    urgent_failure = phrases.CRISIS_FALLBACK
    is_staged = True
    paused = phrases.PAUSED
    not_forwarded = phrases.NOT_FORWARDED
    urgent_not_forwarded = phrases.CRISIS_NOT_FORWARDED

    @property
    def credentials(self) -> Credentials:
        return Credentials(settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET)

    def handle_message(self, incoming: Incoming, employee: Employee) -> None:
        if handoff.take_case_message(incoming, employee):
            return
        if is_yes(incoming.text) and (offering := _turn_offering_a_person(incoming, employee)):
            handoff.accept_offer_of_a_person(incoming, employee, offering)
            return
        audience, bucket = Audience.of(employee), history.bucket_for(incoming, employee)
        preferences, earlier = preferences_for(employee.tenant_id), history.recall(bucket, audience)
        domains, over_limit = preferences.allowed_domains, _is_over_limit(employee, preferences.questions_per_hour)
        question = Question(incoming.text, audience, incoming.language, earlier, domains, preferences=preferences)
        answer = respond(question, download_files(incoming.item), over_limit=over_limit)
        if answer.outcome == Outcome.ESCALATED:
            handoff.escalate(incoming, employee, answer)
            return
        # Both can wait on storage, so they stay outside the commit, whose locks intake also needs.
        refs = store_pictures(incoming, employee, answer.trace)
        contacts = handoff.in_case_of_danger(answer.verdict, question.language, employee.region)
        content = present(answer, question.language, notes=contacts, domains=domains)
        notice = notice_to_give(employee, question, answer)
        with incoming.commit():
            if handoff.bot_must_stay_silent(incoming, employee):
                return
            visibility = handoff.visibility_of(incoming, employee, answer)
            turn = record_turn(incoming, employee, answer, visibility=visibility, refs=refs)
            send_turn(incoming, turn, replace(content, buttons=_buttons(turn, answer)), notice=notice)
            # Sensitive turns and small talk are no background for later answers.
            if visibility == Visibility.NORMAL and answer.mode != Mode.FIXED and answer.outcome != Outcome.REFUSED:
                history.remember(bucket, incoming, audience, answer, refs)

    def handle_reset(self, incoming: Incoming, employee: Employee) -> None:
        history.reset(incoming, employee)

    def handle_click(self, incoming: Incoming, employee: Employee) -> None:
        action = incoming.item.action
        if action == sources.OPEN_ACTION:
            sources.open_sources(incoming, employee)
        elif action in feedback.ACTIONS:
            feedback.record_feedback(incoming, employee)
        elif action.startswith("case."):
            handoff.handle_click(incoming, employee)

    def handle_failure(self, incoming: Incoming, employee: Employee) -> None:
        if not incoming.item.is_ours:
            shadow.record_failure(incoming, employee)
            return
        if incoming.item.kind != ItemKind.MESSAGE:
            super().handle_failure(incoming, employee)
            return
        apology = preferences_for(employee.tenant_id).say(phrases.FAILED, incoming.language)
        answer = Answer(Outcome.FAILED, Mode.FIXED, [Plain(apology)])
        answer.trace.faults.append("worker:gave_up")
        with incoming.commit():
            turn = record_turn(incoming, employee, answer)
            send_turn(incoming, turn, present(answer, incoming.language, buttons=handoff.answer_buttons(turn)))

    def is_urgent(self, text: str) -> bool:
        return looks_like_crisis(text)

    def handle_urgent(self, incoming: Incoming, employee: Employee | None) -> None:
        _take_crisis(incoming, employee, triage(incoming.text, employee.tenant_id if employee else 0))

    def handle_shadow(self, incoming: Incoming, employee: Employee) -> None:
        shadow.answer_in_shadow(incoming, employee)

    def keeps_thread(self, conversation: Conversation, thread_ts: str) -> bool:
        return handoff.is_case_thread(conversation, thread_ts)

    def take_while_paused(self, incoming: Incoming, employee: Employee) -> bool:
        if incoming.item.is_ours and handoff.take_case_message(incoming, employee):
            return True
        # Read for meaning, a bare "goodbye" would pass for a farewell.
        verdict = None if small_talk_reply(incoming.text) else triage(incoming.text, employee.tenant_id)
        if verdict is None or verdict.kind != Kind.CRISIS:
            return False
        _take_crisis(incoming, employee, verdict)
        return True

    def take_refused(self, incoming: Incoming) -> bool:
        return handoff.take_refused_message(incoming)

    def handle_deactivation(self, employee: Employee) -> None:
        handoff.handle_deactivation(employee)

    def may_send(self, reply: Reply, part: Part) -> bool:
        passages = reply.context.get("passages")
        if not passages:
            return True
        employee = Employee.objects.select_related("region").filter(pk=reply.employee_id or 0).first()
        return employee is not None and all_visible(Audience.of(employee), passages)

    def help_buttons(self, reply: Reply) -> list[Button]:
        return handoff.help_buttons(reply)


def _take_crisis(incoming: Incoming, employee: Employee | None, verdict: Verdict) -> None:
    if incoming.item.is_ours:
        handoff.escalate(incoming, employee, Answer(Outcome.ESCALATED, Mode.FIXED, verdict=verdict))
    else:
        shadow.alert_in_shadow(incoming, employee, verdict)


def _turn_offering_a_person(incoming: Incoming, employee: Employee) -> Turn | None:
    """The latest turn, if it is a decline in this same thread with nothing said since."""
    item = incoming.item
    replies = Reply.objects.filter(conversation=item.conversation, created_at__gt=item.sent_at - OFFER_STANDS)
    latest = replies.filter(thread_ts=item.thread_ts).exclude(purpose=holding.PURPOSE).first()
    return Turn.objects.filter(reply=latest, outcome=Outcome.NO_ANSWER).first() if latest and not item.files else None


def _is_over_limit(employee: Employee, limit: int) -> bool:
    recent = Turn.objects.filter(employee=employee, created_at__gt=timezone.now() - timedelta(hours=1))
    return recent.exclude(mode=Mode.FIXED).count() >= limit


def _buttons(turn: Turn, answer: Answer) -> list[Button]:
    if answer.mode == Mode.FIXED:
        return handoff.answer_buttons(turn) if answer.outcome == Outcome.REFUSED else []
    opening = [sources.sources_button(turn)] if answer.cited else []
    return [*opening, *feedback.feedback_buttons(turn), *handoff.answer_buttons(turn), reset_button(turn.language)]
