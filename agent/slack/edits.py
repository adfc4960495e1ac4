"""Which changes to a message are its author's, and what one does to the versions before it."""

from datetime import timedelta
from typing import Any

from django.db.models import Q

from agent.slack.markup import parse_slack_text
from agent.slack.models import InboxItem, ItemState
from agent.slack.models.inbox import UNANSWERED
from agent.slack.payloads import TS, mapping, text
from agent.slack.quotes import tables_in

# Slack gives up on an event after about six minutes. Until then, an edit can overtake its message.
MAY_OVERTAKE_FOR = timedelta(minutes=10)


def edited_message(event: dict[str, Any]) -> dict[str, Any]:
    """The new version, shaped like the event of a new message. Empty unless what it says has changed."""
    after, before = mapping(event.get("message")), mapping(event.get("previous_message"))
    if event.get("subtype") != "message_changed":
        return {}
    # Link previews and language tags are announced as changes too, and leave the mark of the last edit as it was.
    is_marked = bool(edited_ts(after))
    is_same = _gist(after) == _gist(before) or (is_marked and edited_ts(after) == edited_ts(before))
    version = edited_ts(after) or text(event.get("ts"))
    if (is_same if before else not is_marked) or not TS.fullmatch(version):
        return {}
    place = {key: event[key] for key in ("channel", "channel_type") if key in event}
    return after | place | {"edited": {"ts": version}}


def edited_ts(message: dict[str, Any]) -> str:
    ts = text(mapping(message.get("edited")).get("ts"))
    return ts if TS.fullmatch(ts) else ""


def supersede(edit: InboxItem) -> InboxItem | None:
    """The edit takes the place of an unanswered version, which is returned. A worker in the middle of that version
    fails at its commit. Urgent words are not taken back by editing them away."""
    unanswered = edit.versions().filter(state__in=UNANSWERED).exclude(pk=edit.pk)
    earlier = (unanswered if edit.is_urgent else unanswered.filter(is_urgent=False)).select_for_update(no_key=True)
    if (replaced := earlier.order_by("pk").last()) is None:
        return None
    settled = InboxItem.objects.filter(Q(pk=replaced.pk) | Q(answered_with=replaced))
    settled.update(state=ItemState.DONE, answered_with=edit, **InboxItem.no_content())
    InboxItem.objects.filter(pk=edit.pk).update(is_edit=replaced.is_edit, sent_at=replaced.sent_at)
    return replaced


def _gist(message: dict[str, Any]) -> str:
    said = "".join([parse_slack_text(text(message.get("text"))), *tables_in(message)])
    return "".join(said.casefold().split())
