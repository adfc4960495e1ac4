from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.slack.models import InboxItem
from agent.support.models import Mode, Outcome, Visibility
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import TenantModel


class ShadowTurn(TenantModel):
    """What we would have replied. It has a table of its own, so that nothing that reads turns can count it."""

    employee = models.ForeignKey(Employee, models.CASCADE, related_name="+", verbose_name=_("employee"))
    item = models.OneToOneField(InboxItem, models.SET_NULL, null=True, related_name="+")
    # A row that is not normal holds no text. It only keeps the messages that follow it out of sight.
    visibility = models.CharField(max_length=12, choices=Visibility, default=Visibility.NORMAL)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    region_path = models.CharField(_("region"), max_length=200, blank=True)
    question = models.TextField(_("question"), blank=True)
    answer = models.TextField(_("reply that was not sent"), blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    mode = models.CharField(_("kind of reply"), max_length=10, choices=Mode)
    # The names of the files that would have been attached.
    assets = models.JSONField(default=list)
    searches = models.JSONField(_("searched for"), default=list)
    faults = models.JSONField(_("faults"), default=list)
    seconds = models.FloatField(_("seconds"), default=0)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["employee", "created_at"])]
        verbose_name = _("shadow answer")
        verbose_name_plural = _("shadow answers")

    def __str__(self) -> str:
        return gettext("Shadow answer %(number)s") % {"number": self.pk}
