from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from hrassistant.directory.models import Employee


class Standing(models.TextChoices):
    MEMBER = "member"
    DEACTIVATED = "deactivated"
    GUEST = "guest"
    OUTSIDER = "outsider"
    BOT = "bot"


class SlackMember(models.Model):
    """Slack's last word on one account. It has no tenant until the roster gives it one."""

    user_id = models.CharField(_("Slack member ID"), max_length=32, unique=True)
    standing = models.CharField(max_length=12, choices=Standing)
    # Kept only while the person waits to be put on the roster.
    name = models.CharField(pgettext_lazy("of a person", "name"), max_length=200, blank=True)
    email = models.CharField(_("email"), max_length=254, blank=True)
    is_email_trusted = models.BooleanField(default=True, db_default=True)
    is_set_aside = models.BooleanField(_("set aside"), default=False)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("Slack member not on the roster")
        verbose_name_plural = _("Slack members not on the roster")

    def __str__(self) -> str:
        return self.name or self.user_id


class Listing(models.Model):
    """One row: how far the reading of Slack's member list has got."""

    workspace = models.CharField(max_length=32, blank=True)
    # Set while a reading is under way.
    started_at = models.DateTimeField(null=True)
    cursor = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)
    failure_code = models.CharField(max_length=100, blank=True)
    failures = models.PositiveSmallIntegerField(default=0)
    not_before = models.DateTimeField(null=True)
    # The roster changed after the reading began, so the pages already read need another look.
    is_wanted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Members of {self.workspace}"


class UnlinkedEmployee(Employee):
    class Meta:
        proxy = True
        verbose_name = _("employee not found in Slack")
        verbose_name_plural = _("employees not found in Slack")
