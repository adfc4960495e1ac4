"""What staff should know about a cutover without opening its pages."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.slack.cutover.models import Forward, ForwardState, Pause
from agent.slack.cutover.pause import kept_messages
from hrassistant.directory.scope import tenant_scope

WENT_WRONG = (ForwardState.UNKNOWN, ForwardState.FAILED)
OVERDUE = timedelta(seconds=30)


def cutover_warnings(tenant_ids: Collection[int]) -> list[str]:
    with tenant_scope(*tenant_ids):
        paused = [_paused(pause) for pause in Pause.objects.select_related("tenant")]
    return paused + forward_warnings(tenant_ids)


def forward_warnings(tenant_ids: Collection[int]) -> list[str]:
    if not tenant_ids:
        return []
    with tenant_scope(*tenant_ids):
        wrong = Forward.objects.filter(state__in=WENT_WRONG, followed_up_at=None)
        counts = dict(wrong.order_by().values_list("state").annotate(Count("pk")))
        late = Forward.objects.filter(state=ForwardState.WAITING, created_at__lt=timezone.now() - OVERDUE).count()
    warnings = [
        (late, _("Messages are waiting to be passed on to the old bot: %(count)d.")),
        (counts.get(ForwardState.UNKNOWN), _("Messages that may or may not have reached the old bot: %(count)d.")),
        (counts.get(ForwardState.FAILED), _("Messages that could not be passed on to the old bot: %(count)d.")),
    ]
    return [words % {"count": count} for count, words in warnings if count]


def _paused(pause: Pause) -> str:
    return _("The assistant has been paused for %(tenant)s since %(since)s. Messages kept for later: %(count)d.") % {
        "tenant": pause.tenant,
        "since": timezone.localtime(pause.since).strftime("%Y-%m-%d %H:%M %Z"),
        "count": kept_messages(pause.tenant_id),
    }
