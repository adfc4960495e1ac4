"""How much the outbox may be given now. All tenants share one Slack workspace, and so one allowance."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agent.slack.api import SlackFailure
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.models import (
    BROADCAST,
    DeliveryStatus,
    InboxItem,
    ItemKind,
    ItemState,
    Listening,
    Part,
    PartKind,
    PartState,
    Reply,
)

# The feed runs about once a second. Slack allows a workspace several hundred posts a minute.
POSTS_A_ROUND = 4
# Of Slack's 50. The rest is for alerts to staff and questions to managers, which may also need a DM opened.
OPENS_A_MINUTE = 40
# Each takes one of Slack's 100 uploads, and several of its 100 read-backs.
FILES_A_MINUTE = 20
# So that a stop or a pause finds little on its way, and an outage fails few.
MOST_ON_THEIR_WAY = 8
# A company in which somebody is always being answered still gets its announcement.
WHILE_ANSWERING = timedelta(seconds=5)
# A little more than Slack's, since a call is made some time after it is queued.
MINUTE = timedelta(seconds=63)
OPENS_DM = "opens_dm"


@dataclass
class Allowance:
    posts: int = 0
    opens: int = 0
    files: int = 0

    def spend(self, reply: Reply) -> None:
        self.posts -= reply.parts.count()
        self.opens -= OPENS_DM in reply.context
        self.files -= len(reply.manifest)


def allowance() -> Allowance:
    now = timezone.now()
    if _is_slack_unready():
        return Allowance()
    pending = Reply.unscoped.filter(status=DeliveryStatus.PENDING)
    unsent = Part.objects.filter(reply__in=pending, due_at__isnull=False, state=PartState.WAITING)
    answers = unsent.filter(kind=PartKind.TEXT, due_at__lte=now, reply__created_at__gt=now - MINUTE)
    if answers.exclude(reply__purpose=BROADCAST).exists() or unsent.filter(code="ratelimited").exists():
        return Allowance()
    lately = Reply.unscoped.filter(purpose=BROADCAST, created_at__gt=now - MINUTE)
    spent = list(lately.values_list("created_at", "context", "manifest"))
    posts = min(POSTS_A_ROUND, MOST_ON_THEIR_WAY - pending.filter(purpose=BROADCAST).count())
    questions = InboxItem.objects.filter(state=ItemState.WAITING, kind=ItemKind.MESSAGE)
    if questions.exists():
        posts = 0 if any(at > now - WHILE_ANSWERING for at, _context, _files in spent) else min(posts, 1)
    return Allowance(
        posts - sum(at > now - timedelta(seconds=0.5) for at, _context, _files in spent),
        OPENS_A_MINUTE - sum(OPENS_DM in context for _at, context, _files in spent),
        FILES_A_MINUTE - sum(len(files) for _at, _context, files in spent),
    )


def is_restoring() -> bool:
    """Until every DM has been read back, nobody knows who has had what."""
    return Listening.objects.filter(application=settings.SLACK_DEFAULT_APPLICATION, restored_at__isnull=False).exists()


def _is_slack_unready() -> bool:
    try:
        # On a first start this asks Slack, without whose address a record could not point at its message.
        workspace = Slack(application_named(settings.SLACK_DEFAULT_APPLICATION)).workspace()
    except SlackFailure:
        return True
    return workspace.failing_since is not None or is_restoring()
