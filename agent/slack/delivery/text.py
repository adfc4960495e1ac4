"""Post one message, and find out what became of it when the response is lost."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F
from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from agent.slack.api import Effect, SlackFailure
from agent.slack.delivery.codes import CRASHED
from agent.slack.delivery.labels import label_for
from agent.slack.delivery.progress import Progress
from agent.slack.models import Part, PartKind, PartState, Stage
from agent.slack.rendering.halves import halves
from agent.slack.rendering.messages import RenderedMessage, simplified

# Slack silently drops metadata whose type holds a period.
METADATA_TYPE = "hrassistant_delivery"
CLOCK_SKEW_SECONDS = 300
MAX_HISTORY_PAGES = 20


def advance_text(progress: Progress) -> None:
    if progress.part.send_deadline:
        _read_back(progress)
    elif code := progress.refusal():
        progress.refuse(code)
    else:
        _post(progress)


def _post(progress: Progress) -> None:
    part = progress.part
    try:
        progress.open_conversation()
        with progress.visible_send(Stage.POST) as attempt:
            posted = progress.slack.call(partial(_post_message, progress))
            if not posted.get("ts") or posted.get("channel") != progress.channel:
                raise SlackFailure("bad_response", Effect.UNCERTAIN)
            attempt.slack_id = posted["ts"]
    except SlackFailure as failure:
        if part.send_deadline:
            progress.check_again(failure.code)
        elif failure.code == "invalid_blocks" and (plainer := simplified(part.blocks)) != part.blocks:
            part.blocks = plainer
            progress.retry(failure.code)
        elif failure.code == "msg_blocks_too_long" and (smaller := halves(RenderedMessage(part.text, part.blocks))):
            _replace_with(progress, *smaller, failure.code)
        else:
            progress.after_failure(failure)
    else:
        progress.confirm(posted["ts"])


@transaction.atomic
def _replace_with(progress: Progress, first: RenderedMessage, second: RenderedMessage, code: str) -> None:
    """The second half becomes a part of its own, with its own marker, so each is sent and read back once."""
    part = progress.part
    part.text, part.blocks, part.code = first.text, first.blocks, code
    progress.wait(0)
    # One at a time from the end, because PostgreSQL checks that positions differ after each row.
    for later in part.reply.parts.filter(position__gt=part.position).order_by("-position"):
        Part.objects.filter(pk=later.pk).update(position=F("position") + 1)
    part.reply.parts.create(position=part.position + 1, kind=PartKind.TEXT, text=second.text, blocks=second.blocks)


def _post_message(progress: Progress, client: WebClient) -> SlackResponse:
    marker = progress.part.marker.hex
    first, *rest = progress.part.blocks
    return client.chat_postMessage(
        channel=progress.channel,
        thread_ts=progress.reply.thread_ts or None,
        text=progress.part.text,
        # Two carriers for the marker: a read-back that missed it would lead to a second post.
        blocks=[first | {"block_id": marker}, *rest],
        metadata={"event_type": METADATA_TYPE, "event_payload": label_for(progress.part)},
        mrkdwn=False,
        unfurl_links=False,
        unfurl_media=False,
    )


def _read_back(progress: Progress) -> None:
    part = progress.part
    try:
        with progress.attempt(Stage.READ_BACK) as attempt:
            ts = _find_message(progress)
            attempt.slack_id, attempt.code = (ts, "") if ts else ("", "not_there")
    except SlackFailure as failure:
        progress.after_failed_read_back(failure)
        return
    if ts:
        progress.confirm(ts)
    elif part.state == PartState.UNKNOWN and part.code == CRASHED:  # Sending it again might kill more workers.
        progress.watch(PartState.UNKNOWN, CRASHED)
    elif progress.is_quiet(attempt.started_at):
        part.state, part.send_deadline = PartState.WAITING, None
        progress.retry(part.code or "worker_crashed")
    else:
        progress.check_again()


def _find_message(progress: Progress) -> str | None:
    marker, cursor = progress.part.marker.hex, None
    for _ in range(MAX_HISTORY_PAGES):
        page = progress.slack.call(partial(_history_page, progress, cursor))
        if not isinstance(page.get("messages"), list):
            raise SlackFailure("bad_response", Effect.UNCERTAIN)
        for message in page["messages"]:
            if marker in _markers(message):
                return str(message["ts"])
        cursor = (page.get("response_metadata") or {}).get("next_cursor")
        if not cursor and not page.get("has_more"):
            return None
    raise SlackFailure("history_too_long", Effect.UNCERTAIN)


def _history_page(progress: Progress, cursor: str | None, client: WebClient) -> SlackResponse:
    oldest = f"{progress.reply.created_at.timestamp() - CLOCK_SKEW_SECONDS:.6f}"
    query: dict[str, Any] = {"channel": progress.channel, "oldest": oldest, "limit": 100, "cursor": cursor}
    if progress.reply.thread_ts:
        return client.conversations_replies(ts=progress.reply.thread_ts, include_all_metadata=True, **query)
    return client.conversations_history(include_all_metadata=True, **query)


def _markers(message: dict[str, Any]) -> list[object]:
    payload = (message.get("metadata") or {}).get("event_payload") or {}
    return [payload.get("id"), *(block.get("block_id") for block in message.get("blocks") or [])]
