import uuid

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import get_language, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from agent.knowledge.models import Version
from agent.slack.models import Reply
from hrassistant.directory.language import Language, in_language
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import TenantModel

MAX_TITLE = 200
MAX_TEXT = 40_000
MAX_REMINDERS = 5


class Timing(models.TextChoices):
    WORKING_HOURS = "hours", _("In each region's working hours")
    AT_ONCE = "at_once", _("At once, whatever the hour")
    HIRE_DAY = "hire_day", _("To each new hire, on a day of their employment")
    PROBATION = "probation", _("To each new hire, at the end of their probation")


FROM_HIRE_DATE = (Timing.HIRE_DAY, Timing.PROBATION)


class State(models.TextChoices):
    DRAFT = "draft"
    STARTED = "started"
    STOPPED = "stopped"


def _between(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Announcement(TenantModel):
    """Only a draft can be changed, so the words on record are the words that were sent."""

    # Buttons and labels in Slack hold this. Unlike an id, it cannot come to mean another row after a restore.
    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    title_zh = models.CharField(_("title in Chinese"), max_length=MAX_TITLE, blank=True)
    text_zh = models.TextField(_("message in Chinese"), max_length=MAX_TEXT, blank=True)
    title_en = models.CharField(_("title in English"), max_length=MAX_TITLE, blank=True)
    text_en = models.TextField(_("message in English"), max_length=MAX_TEXT, blank=True)

    region_path = models.CharField(_("region"), max_length=200, blank=True)
    groups = ArrayField(models.CharField(max_length=100), default=list, blank=True)
    version = models.ForeignKey(
        Version, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("document")
    )
    # Set on starting. It outlasts the document.
    document_title = models.TextField(blank=True, editable=False)

    timing = models.CharField(_("when to send"), max_length=10, choices=Timing, default=Timing.WORKING_HOURS)
    send_on = models.DateField(
        _("not before this day"), null=True, blank=True, help_text=_("Leave empty to begin now.")
    )
    send_at = models.TimeField(
        _("not before this time"), null=True, blank=True, help_text=_("On that day, by each region's own clock.")
    )
    hire_day = models.PositiveSmallIntegerField(
        _("day of employment"), default=1, validators=_between(1, 3660), help_text=_("Day 1 is the hire date.")
    )
    probation_months = models.PositiveSmallIntegerField(_("months of probation"), default=3, validators=_between(1, 24))

    asks_acknowledgement = models.BooleanField(_("ask for acknowledgement"), default=False)
    reminders = models.PositiveSmallIntegerField(_("most reminders"), default=2, validators=_between(0, MAX_REMINDERS))
    reminder_days = models.PositiveSmallIntegerField(
        _("working days before each reminder"), default=2, validators=_between(1, 30)
    )

    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    started_at = models.DateTimeField(null=True, editable=False)
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    # Whoever joins the audience before this is added. It is when the last region begins to get the message.
    enrols_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("announcement")
        verbose_name_plural = _("announcements")

    def __str__(self) -> str:
        return self.title((get_language() or "")[:2])

    @property
    def is_draft(self) -> bool:
        return self.state == State.DRAFT

    @property
    def follows_hire_date(self) -> bool:
        return self.timing in FROM_HIRE_DATE

    @property
    def languages(self) -> list[Language]:
        """Those in which it is written."""
        return [language for language, text in ((Language.ZH, self.text_zh), (Language.EN, self.text_en)) if text]

    def title(self, language: str) -> str:
        return in_language(language, self.title_en, self.title_zh)

    def text(self, language: str) -> str:
        return in_language(language, self.text_en, self.text_zh)


class AnnouncementFile(TenantModel):
    announcement = models.ForeignKey(Announcement, models.CASCADE, related_name="files")
    revision = models.ForeignKey("artifacts.Revision", models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    caption = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Standing(models.TextChoices):
    WAITING = "waiting", pgettext_lazy("of an announcement", "Not sent yet")
    SENT = "sent", pgettext_lazy("of an announcement", "Sent, not confirmed")
    DELIVERED = "delivered", _("Delivered")
    PARTIAL = "partial", _("Partly delivered")
    UNKNOWN = "unknown", _("Could not be confirmed")
    FAILED = "failed", _("Not delivered")
    LEFT_OUT = "left_out", pgettext_lazy("of an announcement", "Left out")


# They may have it in front of them, so it is never sent to them again.
MAY_HAVE_ARRIVED = (Standing.SENT, Standing.DELIVERED, Standing.PARTIAL, Standing.UNKNOWN)


class Reason(models.TextChoices):
    NO_ACCOUNT = "no_account", _("No Slack account is linked")
    OLD_BOT = "old_bot", _("The old bot still serves them")
    LEFT = "left", _("No longer on the roster")
    MOVED = "moved", _("No longer in the audience")
    DOCUMENT = "document", _("The document was replaced or withdrawn")
    HIRE_DATE = "hire_date", _("Their hire date has changed")
    TOO_LATE = "too_late", _("It could not be sent in time")


class Recipient(TenantModel):
    """One person's record. It holds its own proof, because it outlives the delivery."""

    announcement = models.ForeignKey(Announcement, models.CASCADE, related_name="recipients")
    employee = models.ForeignKey(Employee, models.CASCADE, related_name="+")
    region_path = models.CharField(max_length=200, blank=True)
    # The hire date from which their day was counted.
    hired_on = models.DateField(null=True)
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.WAITING)
    # Why it waits, or was left out.
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    planned_at = models.DateTimeField(db_index=True)
    # When the message, or its next reminder, is to go. Empty when nothing is owed.
    due_at = models.DateTimeField(null=True)

    reply = models.ForeignKey(Reply, models.SET_NULL, null=True, related_name="+")
    slack_user_id = models.CharField(max_length=32, blank=True)
    sent_at = models.DateTimeField(null=True)
    # Slack's own time for the message, and its address there.
    delivered_at = models.DateTimeField(null=True)
    permalink = models.CharField(max_length=500, blank=True)

    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    version_number = models.PositiveIntegerField(null=True)
    # SHA-256 of the version's text.
    version_digest = models.CharField(max_length=64, blank=True)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.CharField(max_length=32, blank=True)
    reminders_sent = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["announcement", "employee"], name="one_recipient_per_employee")]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="recipient_due"),
            models.Index(fields=["id"], condition=models.Q(standing="sent"), name="recipient_unconfirmed"),
        ]

    def __str__(self) -> str:
        return f"Recipient {self.pk}"

    @property
    def has_left(self) -> bool:
        return not self.employee.is_active or self.employee.tenant_id != self.tenant_id
