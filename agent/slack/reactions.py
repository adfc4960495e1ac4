"""The 👀 on a message while it is being worked on. Best effort: no failure here touches the answer."""

import logging

from agent.slack.api import SlackFailure
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.models import InboxItem, ItemState

logger = logging.getLogger(__name__)

REACTION = "eyes"
TIMEOUT_SECONDS = 2


def show_working(item_id: int) -> None:
    """Make the reaction match the message's state. Being one job, adding and removing cannot overtake each other."""
    item = InboxItem.objects.select_related("conversation").filter(pk=item_id).first()
    if item is None:
        return
    wanted = item.versions().filter(state=ItemState.WAITING, is_urgent=False).exists()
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
