"""Bucket keys. Each names a day or a thread; none is ever the channel alone."""

from datetime import datetime
from zoneinfo import ZoneInfo

# What the functions below make. A record under any other key is never read, and never expires.
CURRENT_FORMAT = r"^slack-dm-.+-(\d{4}-\d\d-\d\d|thread-[\d.]+)$"


def day_key(agent: str, channel: str, sent_at: datetime, zone: ZoneInfo) -> str:
    # The message's own time: a queue delay must not push a 23:59 question into tomorrow.
    return f"{_prefix(agent, channel)}-{sent_at.astimezone(zone):%Y-%m-%d}"


def thread_key(agent: str, channel: str, root_ts: str) -> str:
    if not root_ts:
        raise ValueError("A thread's bucket needs the timestamp of its root.")
    return thread_prefix(agent, channel) + root_ts


def thread_prefix(agent: str, channel: str) -> str:
    return f"{_prefix(agent, channel)}-thread-"


def _prefix(agent: str, channel: str) -> str:
    if not channel:
        raise ValueError("A bucket needs a channel.")
    return f"slack-dm-{agent}-{channel}"
