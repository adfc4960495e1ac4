"""Slack's rate tiers: how often each method may be called. They follow the clock, so a test can move it."""

import time
from collections import defaultdict, deque

# Calls a minute for the whole workspace. Slack promises at least these, and tolerates some bursts beyond them.
TIER_1, TIER_2, TIER_3, TIER_4 = 1, 20, 50, 100
PER_MINUTE = {
    "apps.connections.open": TIER_1,
    **dict.fromkeys(["conversations.list", "files.upload", "reactions.remove", "users.list"], TIER_2),
    **dict.fromkeys(["conversations.history", "conversations.open", "conversations.replies"], TIER_3),
    **dict.fromkeys(["chat.update", "files.delete", "reactions.add", "users.lookupByEmail"], TIER_3),
    **dict.fromkeys(["files.completeUploadExternal", "files.getUploadURLExternal", "files.info"], TIER_4),
    **dict.fromkeys(["chat.postEphemeral", "users.info", "views.open", "views.publish"], TIER_4),
}


class Tiers:
    def __init__(self) -> None:
        self._allowed_at: defaultdict[str, deque[float]] = defaultdict(deque)

    def wait_for(self, method: str) -> float:
        """Seconds until the method may be called. At 0, this call is counted."""
        if method not in PER_MINUTE:
            return 0
        now, recent = time.time(), self._allowed_at[method]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= PER_MINUTE[method]:
            return recent[0] + 60 - now
        recent.append(now)
        return 0
