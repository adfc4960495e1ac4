"""Keeps the turns of a private case out of the general lists."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from agent.desk.models import Case
from agent.desk.threads import replies_at_root
from agent.slack.incoming import Incoming
from agent.slack.models import Reply
from agent.support.models import Outcome, Turn, Visibility
from agent.support.turn.types import Answer
from hrassistant.directory.models import Employee

# People tell a painful thing in several messages, and triage may recognise only the first.
SAME_TELLING = timedelta(minutes=30)


def visibility_of(incoming: Incoming, employee: Employee, answer: Answer) -> Visibility:
    """Hidden for what may be the rest of a report or a crisis: in its thread, or soon after and no policy question."""
    item = incoming.item
    if replies_at_root(item.conversation, item.thread_ts).filter(is_confidential=True).exists():
        return Visibility.HIDDEN
    lately = Turn.objects.filter(employee=employee, created_at__gt=timezone.now() - SAME_TELLING)
    sensitive = lately.filter(outcome=Outcome.ESCALATED).exclude(visibility=Visibility.NORMAL)
    return Visibility.HIDDEN if not answer.cited and sensitive.exists() else Visibility.NORMAL


def hide_turns_of(case: Case) -> None:
    # The matter is often in the question before the one that opened the case.
    leading_to_it = [exchange.get("turn_id", 0) for exchange in case.background]
    turns = Turn.objects.filter(Q(case_id=case.pk) | Q(pk__in=leading_to_it))
    turns.filter(visibility=Visibility.NORMAL).update(visibility=Visibility.CONFIDENTIAL)
    # A notice or a picture sent again answers the same message as the turn's own reply.
    for reply in Reply.objects.filter(turn__in=turns):
        same_exchange = Reply.objects.filter(conversation_id=reply.conversation_id, answers_ts=reply.answers_ts)
        same_exchange.exclude(answers_ts="").update(is_confidential=True)
