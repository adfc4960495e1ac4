from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.models import Region, Role
from hrassistant.directory.scope import TenantModel

READERS = (Role.PEOPLE_TEAM, Role.CURATOR, Role.AUDITOR)
MINUTES = [MinValueValidator(0), MaxValueValidator(480)]
PRICE = [MinValueValidator(0)]
# After a measure's name in a report, it marks the rows that lack five people or more.
SHORT = ":short"


class Inputs(TenantModel):
    """What staff set for a tenant's insights. An estimate has no default, so none is shown that nobody chose."""

    minutes_per_answer = models.PositiveSmallIntegerField(
        _("minutes saved by a helpful answer"),
        null=True,
        blank=True,
        validators=MINUTES,
        help_text=_("How long a person on the People Team would have spent on it."),
    )
    minutes_per_request = models.PositiveSmallIntegerField(
        _("minutes saved by a request"),
        null=True,
        blank=True,
        validators=MINUTES,
        help_text=_("Compared with taking it by email or on paper. Leave empty to count no saving."),
    )
    input_price = models.DecimalField(
        _("price of a million input tokens"), max_digits=10, decimal_places=4, null=True, blank=True, validators=PRICE
    )
    output_price = models.DecimalField(
        _("price of a million output tokens"), max_digits=10, decimal_places=4, null=True, blank=True, validators=PRICE
    )
    currency = models.CharField(_("currency"), max_length=8, blank=True, help_text=_("For example CNY or USD."))
    recipients = models.ManyToManyField(
        settings.AUTH_USER_MODEL,
        blank=True,
        related_name="+",
        verbose_name=_("who gets the weekly summary"),
        help_text=_("It is sent in Slack when the working week begins. Only staff with a Slack member ID are listed."),
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant"],
                name="one_set_of_inputs",
                violation_error_message=_("This tenant has its inputs already. Open them from its insights."),
            )
        ]
        verbose_name = _("inputs for insights")
        verbose_name_plural = _("insights")

    def __str__(self) -> str:
        return gettext("Inputs for %(tenant)s") % {"tenant": self.tenant}


class Report(TenantModel):
    """The figures that may be shown for some days and a region. A group that is too small is never stored."""

    class Kind(models.TextChoices):
        # A week, or as much of it as lies in one month.
        PIECE = "piece"
        MONTH = "month"
        # People cannot be added up over time, so each period has its own count.
        PEOPLE = "people"

    kind = models.CharField(max_length=6, choices=Kind)
    first_day = models.DateField()
    last_day = models.DateField()
    # With the regions below it. Empty for the whole tenant.
    region = models.ForeignKey(Region, models.CASCADE, null=True, related_name="+")
    # Whole numbers, by measure and then by row. The row "" is the measure's total.
    figures = models.JSONField(default=dict)
    counted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["tenant", "region", "first_day"], name="reports_of_region")]

    def __str__(self) -> str:
        return f"{self.kind} {self.first_day}"
