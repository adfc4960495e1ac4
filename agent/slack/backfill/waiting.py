"""Someone who writes after a gap has their DM read first, so that their messages are answered in order."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, Subquery
from django.utils import timezone

from agent.slack.api import Effect, SlackFailure
from agent.slack.applications import application_named
from agent.slack.backfill.owing import Dm, owe
from agent.slack.backfill.reading import hold_off, read_next_page
from agent.slack.connection import Slack
from agent.slack.models import Catchup, Conversation, ItemState, Listening

# Past this, a prompt answer matters more than the order.
LONGEST_WAIT = timedelta(seconds=30)
AFTER_FAILURE_SECONDS = 2


def catch_up_first(conversation_id: int) -> float:
    """Returns the seconds for which the DM's inbox should wait, or 0."""
    conversations = Conversation.objects.filter(pk=conversation_id)
    is_owed = Q(catchups__user_id=Subquery(conversations.values("user_id"))) | Q(unlisted_since__isnull=False)
    listening = Listening.objects.filter(is_owed, application=Subquery(conversations.values("application"))).first()
    if listening is None:
        return 0
    conversation, now = conversations.get(), timezone.now()
    waiting = conversation.items.filter(state=ItemState.WAITING).order_by("received_at").first()
    if waiting is None or max(now, listening.not_before) > waiting.received_at + LONGEST_WAIT:
        return 0
    if listening.not_before > now:
        return (listening.not_before - now).total_seconds()
    try:
        _read_through(listening, conversation)
    except SlackFailure as failure:
        wait = hold_off(listening, failure, AFTER_FAILURE_SECONDS)
        return 0 if failure.effect is Effect.REFUSED or wait > LONGEST_WAIT.total_seconds() else wait
    return 0


def _read_through(listening: Listening, conversation: Conversation) -> None:
    slack = Slack(application_named(listening.application))
    owed = Catchup.objects.filter(listening=listening, user_id=conversation.user_id)
    with transaction.atomic():
        listening = Listening.objects.select_for_update(no_key=True).get(pk=listening.pk)
        since, until = listening.unlisted_since, listening.unlisted_until
        if since and until and not owed.exists() and not conversation.items.filter(received_at__lt=since).exists():
            owe(listening, [Dm(conversation.user_id, conversation.channel_id)], since, until)
    while catchup := owed.first():
        read_next_page(slack, catchup)
