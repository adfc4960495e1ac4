"""Samples the thread fields of real events, and compares them with where Slack keeps those messages."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agent.slack.api import SlackFailure
from agent.slack.connection import Slack
from agent.slack.models import Connection
from agent.slack.payloads import text
from agent.slack.threads.models import Shape, ThreadSample

SANDBOX = "sandbox"
SAMPLES_A_DAY = 5
KEPT_FOR = timedelta(days=30)
# Slack's own events. A message recovered from history, or made up for a test, has another kind of id.
REAL_EVENT_PREFIX = "Ev"


class Agreement(Enum):
    AGREES = auto()
    DIFFERS = auto()
    UNREADABLE = auto()


@dataclass(frozen=True)
class Sighting:
    shape: Shape
    samples: int
    last_seen: datetime | None


def workspace_key(team_id: str) -> str:
    return SANDBOX if settings.SANDBOX else team_id[:32]


def current_workspace() -> str:
    ours = Connection.objects.filter(application=settings.SLACK_DEFAULT_APPLICATION)
    return workspace_key(ours.values_list("team_id", flat=True).first() or "")


def note_shape(envelope: dict[str, Any]) -> None:
    """For a DM whose channel and timestamps have been validated. Samples, as a counter would make intake queue."""
    event, workspace = envelope["event"], workspace_key(text(envelope.get("team_id")))
    if not workspace or not str(envelope.get("event_id")).startswith(REAL_EVENT_PREFIX):
        return
    shape, now = _shape_of(event), timezone.now()
    today = ThreadSample.objects.filter(workspace=workspace, shape=shape, seen_at__gt=now - timedelta(days=1))
    known = list(today.values_list("channel", "ts"))
    if len(known) < SAMPLES_A_DAY and (event["channel"], event["ts"]) not in known:
        thread_ts = str(event.get("thread_ts") or "")[:32]
        ThreadSample.objects.create(
            workspace=workspace, shape=shape, channel=event["channel"], ts=event["ts"], thread_ts=thread_ts
        )
        ThreadSample.objects.filter(seen_at__lt=now - KEPT_FOR).delete()


def samples_of(workspace: str, shape: Shape) -> QuerySet[ThreadSample]:
    return ThreadSample.objects.filter(workspace=workspace, shape=shape, seen_at__gte=timezone.now() - KEPT_FOR)


def sightings(workspace: str) -> list[Sighting]:
    times = {shape: list(samples_of(workspace, shape).values_list("seen_at", flat=True)) for shape in Shape}
    return [Sighting(shape, len(seen), max(seen, default=None)) for shape, seen in times.items()]


def compare_with_slack(slack: Slack, workspace: str, shape: Shape) -> Agreement:
    """The newest samples. One that Slack keeps in another thread than its event named spoils them all."""
    found = {_compare(slack, sample) for sample in samples_of(workspace, shape)[:SAMPLES_A_DAY]}
    return next((each for each in (Agreement.DIFFERS, Agreement.AGREES) if each in found), Agreement.UNREADABLE)


def _shape_of(event: dict[str, Any]) -> Shape:
    if event.get("subtype") == "thread_broadcast":
        return Shape.BROADCAST
    if not event.get("thread_ts"):
        return Shape.TOP_LEVEL
    return Shape.OWN_THREAD if event["thread_ts"] == event["ts"] else Shape.REPLY


def _compare(slack: Slack, sample: ThreadSample) -> Agreement:
    # Slack takes the timestamp of any message in a thread, so this finds it wherever it really is.
    query: dict[str, Any] = {"ts": sample.ts, "oldest": sample.ts, "latest": sample.ts, "inclusive": True}
    try:
        page = slack.call(lambda client: client.conversations_replies(channel=sample.channel, **query))
    except SlackFailure:
        return Agreement.UNREADABLE
    held = next((message for message in page.get("messages") or [] if message.get("ts") == sample.ts), None)
    if held is None:
        return Agreement.UNREADABLE
    same_root = (held.get("thread_ts") or sample.ts) == (sample.thread_ts or sample.ts)
    return Agreement.AGREES if same_root else Agreement.DIFFERS
