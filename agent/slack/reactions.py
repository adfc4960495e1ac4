"""The 👀 on a message while it is being worked on. Adding is tried once, removing until it works.

No failure here touches the answer.
"""

import logging
from typing import Literal

from django.utils import timezone

from agent.slack.api import Effect, SlackFailure
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.models import InboxItem, ItemState
from hrassistant.runtime.jobs import Queue, schedule
from hrassistant.runtime.models import Job

logger = logging.getLogger(__name__)

REACTION = "eyes"
TIMEOUT_SECONDS = 2
REMOVALS_A_MINUTE = 20
SHORTEST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 600


def show_working(item_id: int) -> None:
    """Make the reaction match the message's state. Being one job, adding and removing cannot overtake each other."""
    item = InboxItem.objects.select_related("conversation").filter(pk=item_id).first()
    if item is None:
        return
    wanted = item.versions().filter(state=ItemState.WAITING, is_urgent=False).exists()
    if item.has_reaction == wanted:
        return
    if wanted:
        _add(item)
    else:
        _remove(item)


def _add(item: InboxItem) -> None:
    # Slack allows more adding than removing, so on a busy day the removals would fall ever further behind.
    if _waiting_removals() >= REMOVALS_A_MINUTE:
        return
    _note(item, has_reaction=True)  # First, so that one added just before a crash still comes off.
    failure = _call(item, "reactions_add")
    if failure and failure.effect is not Effect.UNCERTAIN and failure.code != "already_reacted":
        _note(item, has_reaction=False)


def _remove(item: InboxItem) -> None:
    failure = _call(item, "reactions_remove")
    if failure is None or failure.effect is Effect.REFUSED:
        _note(item, has_reaction=False)
        return
    age = (timezone.now() - item.received_at).total_seconds()
    pause = failure.retry_after or min(max(age / 20, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
    # Behind those that wait already, or all would come back at once and be refused again.
    schedule(show_working, item.pk, queue=Queue.QUICK, delay=pause + _waiting_removals() * 60 / REMOVALS_A_MINUTE)


def _waiting_removals() -> int:
    return Job.objects.filter(task=f"{__name__}.{show_working.__name__}", due_at__gt=timezone.now()).count()


def _note(item: InboxItem, *, has_reaction: bool) -> None:
    InboxItem.objects.filter(pk=item.pk).update(has_reaction=has_reaction)


def _call(item: InboxItem, method: Literal["reactions_add", "reactions_remove"]) -> SlackFailure | None:
    reaction = {"channel": item.conversation.channel_id, "timestamp": item.ts, "name": REACTION}
    slack = Slack(application_named(item.conversation.application))
    try:
        slack.call(lambda client: getattr(client, method)(**reaction), TIMEOUT_SECONDS)
    except SlackFailure as failure:
        logger.info("item=%d stage=reaction code=%s", item.pk, failure.code)
        return failure
    return None
