"""What we owe to Slack, and each attempt to get it there."""

import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.slack.models.inbox import Conversation
from hrassistant.directory.models import Employee, Tenant
from hrassistant.directory.scope import TenantModel

# The purpose of a message that goes to many people, none of whom is waiting for it. Every other reply comes first.
BROADCAST = "announcement"


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("On its way")
    DELIVERED = "delivered", _("Delivered")
    PARTIAL = "partial", _("Partly delivered")
    FAILED = "failed", _("Not delivered")
    UNKNOWN = "unknown", _("Unknown")


class Reply(TenantModel):
    # A reply to someone who is not in the directory has no tenant.
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", verbose_name=_("tenant"))  # type: ignore[assignment]
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="replies")
    employee = models.ForeignKey(Employee, models.CASCADE, null=True, related_name="+", verbose_name=_("employee"))
    key = models.CharField(max_length=200, unique=True)
    purpose = models.CharField(_("purpose"), max_length=30)
    # The message that this answers, so that a thread under the reply can find its root exchange.
    answers_ts = models.CharField(max_length=32, blank=True)
    thread_ts = models.CharField(max_length=32, blank=True)
    language = models.CharField(max_length=2)
    # The application's own notes, handed back when it is asked whether a part may still be sent.
    context = models.JSONField(default=dict)
    # The pinned revisions. Never changed after the reply is queued.
    manifest = models.JSONField(default=list)
    is_urgent = models.BooleanField(default=False)
    is_confidential = models.BooleanField(default=False)
    status = models.CharField(_("status"), max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    # Goes up with each retry that a person asks for.
    round = models.PositiveSmallIntegerField(default=1)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["status"], condition=~models.Q(status="delivered"), name="reply_undelivered")]
        verbose_name = _("delivery")
        verbose_name_plural = _("deliveries")

    def __str__(self) -> str:
        return str(_("Delivery %(number)s") % {"number": self.pk})

    @property
    def is_broadcast(self) -> bool:
        return self.purpose == BROADCAST


class PartKind(models.TextChoices):
    TEXT = "text", _("Text")
    FILE = "file", _("File")


class PartState(models.TextChoices):
    WAITING = "waiting", _("Waiting to be sent")
    UNCONFIRMED = "unconfirmed", _("Sent, waiting for Slack to confirm")
    DELIVERED = "delivered", _("Confirmed by Slack")
    FAILED = "failed", _("Did not arrive")
    UNKNOWN = "unknown", _("Could not be confirmed")


class Part(models.Model):
    """One Slack message or file. Reach it through its reply, which carries the tenant."""

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="parts")
    position = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=4, choices=PartKind)
    # Travels with the message, so that a read-back can recognise it.
    marker = models.UUIDField(default=uuid.uuid4)
    text = models.TextField(blank=True)
    blocks = models.JSONField(default=list)
    ref = models.JSONField(null=True)
    filename = models.CharField(max_length=255, blank=True)
    title = models.CharField(max_length=255, blank=True)

    state = models.CharField(max_length=12, choices=PartState, default=PartState.WAITING)
    code = models.CharField(max_length=100, blank=True)
    # When the next step is due. Empty when nothing more will be done.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    started_at = models.DateTimeField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)
    checks = models.PositiveIntegerField(default=0)
    # The latest moment at which our last send could still have been on its way to Slack.
    send_deadline = models.DateTimeField(null=True)

    file_id = models.CharField(max_length=32, blank=True)
    is_uploaded = models.BooleanField(default=False)
    is_completed = models.BooleanField(default=False)
    ts = models.CharField(max_length=32, blank=True, db_index=True)
    permalink = models.CharField(max_length=500, blank=True)

    class Meta:
        ordering = ["reply_id", "position"]
        constraints = [models.UniqueConstraint(fields=["reply", "position"], name="one_part_per_position")]
        indexes = [models.Index(fields=["reply"], condition=models.Q(due_at__isnull=False), name="part_open")]

    def __str__(self) -> str:
        return f"{self.reply_id}.{self.position}"

    @property
    def is_settled(self) -> bool:
        return self.state not in (PartState.WAITING, PartState.UNCONFIRMED)


class Stage(models.TextChoices):
    PERMISSION = "permission", _("Check that it may be sent")
    OPEN = "open", _("Open the conversation")
    POST = "post", _("Post the message")
    RECEIVE = "receive", _("Fetch and verify the file")
    EXPORT = "export", _("Make the picture again")
    RESERVE = "reserve", _("Ask Slack for an upload slot")
    UPLOAD = "upload", _("Upload the file")
    COMPLETE = "complete", _("Share the file")
    READ_BACK = "read_back", _("Read back from Slack")
    DELETE = "delete", _("Delete the earlier upload")


class Attempt(models.Model):
    """Written before the call is made. One with no code was cut short by a crash, or is still running."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="attempts")
    stage = models.CharField(max_length=12, choices=Stage)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    code = models.CharField(max_length=100, blank=True)
    milliseconds = models.PositiveIntegerField(null=True)
    slack_id = models.CharField(max_length=32, blank=True)
    # For a step that repeats earlier work: the failure that made it necessary.
    redone_for = models.CharField(max_length=100, blank=True)
    byte_count = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.stage}: {self.code}"
