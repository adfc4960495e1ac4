"""The 👀 on a message while it is being worked on. Best effort: no failure here touches the answer."""

import logging

from django.db.models import QuerySet

from agent.slack.api import SlackFailure
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.models import InboxItem, ItemKind, ItemState
from hrassistant.runtime.jobs import Queue, schedule

logger = logging.getLogger(__name__)

REACTION = "eyes"
TIMEOUT_SECONDS = 2


def update_reaction(item: InboxItem) -> None:
    if item.kind == ItemKind.MESSAGE and item.is_ours:
        # The versions of a message share one reaction, which the first looks after.
        first = _versions_of(item).order_by("pk").first() if item.edited_ts else item
        schedule(show_working, (first or item).pk, queue=Queue.QUICK)


def _versions_of(item: InboxItem) -> QuerySet[InboxItem]:
    return InboxItem.objects.filter(conversation_id=item.conversation_id, kind=ItemKind.MESSAGE, ts=item.ts)


def show_working(item_id: int) -> None:
    """Make the reaction match the message's state. Being one job, adding and removing cannot overtake each other."""
    item = InboxItem.objects.select_related("conversation").filter(pk=item_id).first()
    if item is None:
        return
    wanted = _versions_of(item).filter(state=ItemState.WAITING, is_urgent=False).exists()
    if item.has_reaction == wanted:
        return
    InboxItem.objects.filter(pk=item_id).update(has_reaction=wanted)
    channel, ts = item.conversation.channel_id, item.ts
    try:
        Slack(application_named(item.conversation.application)).call(
            lambda client: (client.reactions_add if wanted else client.reactions_remove)(
                channel=channel, timestamp=ts, name=REACTION
            ),
            TIMEOUT_SECONDS,
        )
    except SlackFailure as failure:
        logger.info("item=%d stage=reaction code=%s", item_id, failure.code)
