from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.audience import Audience
from hrassistant.directory.scope import TenantModel


def group_names(groups: Iterable[str]) -> list[str]:
    """Spelled as the directory spells them."""
    return sorted({group.strip().lower() for group in groups} - {""})


@dataclass(frozen=True)
class Dates:
    """The first and last day in force. Both count."""

    starts_on: date | None = None
    ends_on: date | None = None

    def __bool__(self) -> bool:
        return bool(self.starts_on or self.ends_on)

    @classmethod
    def of(cls, row: "Addressed") -> "Dates":
        return cls(row.starts_on, row.ends_on)

    @property
    def is_backwards(self) -> bool:
        return (self.ends_on or date.max) < (self.starts_on or date.min)


class Addressed(TenantModel):
    """Something that is meant for certain employees, for a certain time."""

    region_path = models.CharField(_("region"), max_length=200, blank=True)
    groups = ArrayField(
        models.CharField(max_length=100),
        verbose_name=_("only for these groups"),
        default=list,
        blank=True,
        help_text=_("Leave empty for everyone in the region. Otherwise, being in any one of the groups is enough."),
    )
    starts_on = models.DateField(_("first day in force"), null=True, blank=True)
    ends_on = models.DateField(_("last day in force"), null=True, blank=True)

    class Meta:
        abstract = True

    def clean(self) -> None:
        self.groups = group_names(self.groups or [])
        if Dates.of(self).is_backwards:
            raise ValidationError({"ends_on": _("The last day cannot be before the first day.")})

    def unmet_rules(self, audience: Audience) -> list[str]:
        """What `addressed_to` checks, for a row in memory, so that a preview can try unsaved values."""
        met = {
            "tenant": self.tenant_id == audience.tenant_id,
            "region": self.region_path in audience.regions,
            "groups": not self.groups or not set(self.groups).isdisjoint(group_names(audience.groups)),
            "started": self.starts_on is None or self.starts_on <= audience.today,
            "not_ended": self.ends_on is None or self.ends_on >= audience.today,
        }
        return [name for name, is_met in met.items() if not is_met]

    @property
    def is_outside_dates(self) -> bool:
        return not {"started", "not_ended"}.isdisjoint(self.unmet_rules(Audience(self.tenant_id)))


def addressed_to(audience: Audience, path: str = "", *, on_any_day: bool = False) -> Q:
    """The condition on an `Addressed` row that is reached through `path`, such as `document__`."""

    def where(**lookups: object) -> Q:
        return Q(**{path + lookup: value for lookup, value in lookups.items()})

    readers = Q(
        where(tenant_id=audience.tenant_id, region_path__in=audience.regions),
        where(groups__len=0) | where(groups__overlap=group_names(audience.groups)),
    )
    if on_any_day:
        return readers
    return Q(
        readers,
        where(starts_on=None) | where(starts_on__lte=audience.today),
        where(ends_on=None) | where(ends_on__gte=audience.today),
    )
