"""Finds the DMs of people whose very first message may be the one that was missed."""

from django.db import transaction

from agent.slack.api import DEAD_TOKEN_CODES, Effect, SlackFailure
from agent.slack.backfill.owing import Dm, owe
from agent.slack.backfill.pages import entries, next_cursor
from agent.slack.connection import Slack
from agent.slack.models import Conversation, Listening
from hrassistant.directory.models import Employee


def list_next_page(slack: Slack, listening: Listening) -> None:
    dms, cursor = _strangers(slack, listening.list_cursor)
    known = Conversation.objects.filter(application=listening.application).exclude(channel_id="")
    # A DM that first spoke after the gap is read too, since that may not have been its first message.
    earlier = known.filter(items__received_at__lt=listening.unlisted_since).distinct()
    covered = set(earlier.values_list("user_id", flat=True))
    with transaction.atomic():
        unchanged = Listening.objects.filter(pk=listening.pk, unlisted_until=listening.unlisted_until)
        if not unchanged.update(list_cursor=cursor) or not listening.unlisted_since or not listening.unlisted_until:
            return  # Another gap has opened, and the listing starts again.
        strangers = [dm for dm in dms if dm.user_id not in covered]
        owe(listening, strangers, listening.unlisted_since, listening.unlisted_until)
        if not cursor:
            unchanged.update(unlisted_since=None, unlisted_until=None)


def _strangers(slack: Slack, cursor: str) -> tuple[list[Dm], str]:
    try:
        page = slack.call(lambda client: client.conversations_list(types="im", limit=999, cursor=cursor or None))
        dms = [each for each in entries(page, "channels") if each.get("user") and not each.get("is_user_deleted")]
    except SlackFailure as failure:
        if failure.code in DEAD_TOKEN_CODES or failure.effect is Effect.NOT_NOW:
            raise
        # The scope im:read is optional. Without a listing, the roster says who may have written.
        roster = Employee.unscoped.filter(is_active=True).exclude(slack_user_id="")
        return [Dm(user_id) for user_id in roster.values_list("slack_user_id", flat=True)], ""
    return [Dm(each["user"], each.get("id", "")) for each in dms if each["user"] != "USLACKBOT"], next_cursor(page)
