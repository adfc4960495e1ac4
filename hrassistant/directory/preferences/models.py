from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.models import Employee, Tenant
from hrassistant.directory.scope import TenantModel


class TenantSettings(Tenant):
    """Gives the settings pages their place in the admin. The values are in the tenant's latest version."""

    class Meta:
        proxy = True
        verbose_name = _("assistant settings")
        verbose_name_plural = _("assistant settings")


class SettingsVersion(TenantModel):
    """The version with the highest number is in force."""

    number = models.PositiveIntegerField()
    # Everything that differs from its default, under the keys in `catalogue.py`.
    values = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    author_name = models.CharField(max_length=200, blank=True)
    # For a rollback, the number of the version that it brought back. 0 is the defaults.
    restores = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_settings_version_per_number")]

    def __str__(self) -> str:
        return gettext("Version %(number)s") % {"number": self.number}

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A version of the settings is never changed. Save a new one.")
        super().save(*args, **kwargs)


class NoticeReview(TenantModel):
    """Someone on the staff has read the privacy notice and found it right."""

    fingerprint = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)
    reviewer_name = models.CharField(max_length=200)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.reviewer_name} {self.at:%Y-%m-%d}"


class NoticeReceipt(TenantModel):
    """The privacy notice that an employee was last sent."""

    employee = models.OneToOneField(Employee, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)
    # The reply that carries it, until that is known to have arrived. A plain number: the outbox sits above.
    awaited_reply_id = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.employee_id}: {self.fingerprint}"
