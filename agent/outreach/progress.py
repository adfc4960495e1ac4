"""How far an announcement has got, as counts and as the lists behind them."""

from dataclasses import dataclass

from django.db.models import Count, F, Min, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent.outreach.models import MAY_HAVE_ARRIVED, Announcement, Recipient, Standing, State


@dataclass(frozen=True)
class Shelf:
    name: str
    label: StrOrPromise
    where: Q
    is_about_acknowledgement: bool = False


_STILL_HERE = Q(employee__is_active=True, employee__tenant_id=F("tenant_id"))
_MISSING = (Standing.PARTIAL, Standing.UNKNOWN, Standing.FAILED)
SHELVES = [
    Shelf("all", _("In the audience"), Q(pk__isnull=False)),
    Shelf("waiting", Standing.WAITING.label, Q(standing=Standing.WAITING)),
    Shelf("sent", pgettext_lazy("of an announcement", "Sent"), Q(sent_at__isnull=False)),
    Shelf("delivered", _("Delivered"), Q(standing=Standing.DELIVERED)),
    Shelf("acknowledged", pgettext_lazy("of an announcement", "Acknowledged"), Q(acknowledged_at__isnull=False), True),
    Shelf(
        "unanswered", _("Has not answered"), Q(_STILL_HERE, standing__in=MAY_HAVE_ARRIVED, acknowledged_at=None), True
    ),
    Shelf("missing", _("Delivery problems"), Q(standing__in=_MISSING)),
    Shelf("left_out", Standing.LEFT_OUT.label, Q(standing=Standing.LEFT_OUT)),
]


def shelves_of(announcement: Announcement) -> list[Shelf]:
    return [each for each in SHELVES if announcement.asks_acknowledgement or not each.is_about_acknowledgement]


def counts_of(announcement: Announcement) -> dict[str, int]:
    return announcement.recipients.aggregate(**{each.name: Count("pk", filter=each.where) for each in SHELVES})


def people_on(announcement: Announcement, shelf: Shelf, name: str = "") -> QuerySet[Recipient]:
    people = announcement.recipients.filter(shelf.where, employee__name__icontains=name)
    return people.select_related("employee").order_by("employee__name", "pk")


def is_moving(announcement: Announcement) -> bool:
    """Whether the counts are about to change by themselves."""
    is_due = Q(standing=Standing.WAITING, due_at__lte=timezone.now(), announcement__state=State.STARTED)
    return announcement.recipients.filter(is_due | Q(standing=Standing.SENT)).exists()


def status_of(announcement: Announcement) -> str:
    if announcement.is_draft:
        return gettext("Draft")
    if announcement.state == State.STOPPED:
        return gettext("Stopped")
    if announcement.follows_hire_date:
        return gettext("Running for new hires")
    owed = announcement.recipients.filter(standing__in=[Standing.WAITING, Standing.SENT])
    if (first := owed.aggregate(first=Min("planned_at"))["first"]) is None:
        is_reminding = announcement.recipients.filter(standing__in=MAY_HAVE_ARRIVED, due_at__isnull=False).exists()
        return gettext("Awaiting acknowledgements") if is_reminding else gettext("Finished")
    has_begun = first <= timezone.now() or announcement.recipients.exclude(sent_at=None).exists()
    return gettext("Going out") if has_begun else gettext("Scheduled")
