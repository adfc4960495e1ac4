"""What arrives from Slack. These rows exist before anyone is identified, so they have no tenant."""

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.language import Language


class Arrival(models.Model):
    """A question's event, for the moment between being acknowledged and becoming an inbox item."""

    application = models.CharField(max_length=50)
    sender = models.CharField(max_length=32)
    envelope = models.TextField()
    received_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Arrival {self.pk}"


class Conversation(models.Model):
    """One person's DM with one application."""

    application = models.CharField(max_length=50)
    user_id = models.CharField(max_length=32)
    # Empty until the person writes to us or we open the DM.
    channel_id = models.CharField(max_length=32, blank=True)
    language = models.CharField(max_length=2, blank=True)
    # When Slack last confirmed that this is a full member of the workspace.
    verified_at = models.DateTimeField(null=True)
    # When its history was last read back after a restore.
    read_back_at = models.DateTimeField(null=True)
    home_opened_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["application", "user_id"], name="one_dm_per_user")]

    def __str__(self) -> str:
        return f"{self.application}:{self.user_id}"

    @property
    def usual_language(self) -> Language:
        return Language(self.language or Language.EN)

    def answered_as(self, ts: str) -> str:
        """The `answers_ts` of a message's reply: its own, or that of the first of several answered together."""
        together = self.items.filter(ts=ts, answered_with__isnull=False).order_by("pk")
        return together.values_list("answered_with__ts", flat=True).first() or ts


class FormReceipt(models.Model):
    """How a submission was answered, so that a double click, or a second try after a timeout, does nothing twice."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="form_receipts")
    key = models.CharField(max_length=64)
    acknowledgement = models.JSONField()
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "key"], name="one_receipt_per_submission")]

    def __str__(self) -> str:
        return f"Form receipt {self.pk}"


class ItemKind(models.TextChoices):
    MESSAGE = "message"
    COMMAND = "command"
    CLICK = "click"


class ItemState(models.TextChoices):
    WAITING = "waiting"
    # Kept until its tenant's pause ends.
    HELD = "held"
    DONE = "done"
    FAILED = "failed"


UNANSWERED = (ItemState.WAITING, ItemState.HELD)


class CutoverStage(models.TextChoices):
    LEGACY = "legacy", _("Legacy: the old bot replies")
    SHADOW = "shadow", _("Shadow: the old bot replies, and our answer is only recorded")
    LIVE = "live", _("Live: this assistant replies")


class Via(models.TextChoices):
    SLACK = "slack"
    # The old bot received it, and asked who replies.
    CLAIM = "claim"
    HISTORY = "history"


class InboxItem(models.Model):
    """A message, command or click. Its content is cleared once handled; its keys stay, to recognise retries."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="items")
    kind = models.CharField(max_length=10, choices=ItemKind)
    key = models.CharField(max_length=300, unique=True)
    event_id = models.CharField(max_length=64, blank=True)
    # For a click, the message that holds the button. One on the Home tab has none.
    ts = models.CharField(max_length=32, blank=True)
    thread_ts = models.CharField(max_length=32, blank=True)
    text = models.TextField(blank=True)
    files = models.JSONField(default=list)
    # Forwarded messages and pasted tables, as the fields of `Quoted`.
    quoted = models.JSONField(default=list, db_default=[])
    # What earlier tries read in the files, as `files.Readings` keeps it.
    readings = models.JSONField(default=dict, db_default={})
    # Every version of a message has its `ts`. This says when Slack made this one, unless it is the first.
    edited_ts = models.CharField(max_length=32, blank=True, db_default="", default="")
    # It changes a message that was already handled. One that replaced a waiting message is simply that message.
    is_edit = models.BooleanField(db_default=False, default=False)
    # The item whose reply answered this one too.
    answered_with = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    awaits_screening = models.BooleanField(db_default=False, default=False)
    action = models.CharField(max_length=255, blank=True)
    value = models.CharField(max_length=2000, blank=True)
    sent_at = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    not_before = models.DateTimeField(null=True)
    is_urgent = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=ItemState, default=ItemState.WAITING)
    has_reaction = models.BooleanField(default=False)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Who replies. It is written with the row and never changed, so the unique key decides it once.
    stage = models.CharField(max_length=6, choices=CutoverStage, default=CutoverStage.LIVE)
    # How the first copy of a message reached us.
    via = models.CharField(max_length=7, choices=Via, db_default=Via.SLACK.value)
    # Of the old bot's claims on a message that is its own, the one that was told to reply.
    claim_id = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["event_id"], condition=~models.Q(event_id=""), name="one_item_per_event")
        ]
        indexes = [
            models.Index(fields=["conversation", "sent_at"], condition=models.Q(state="waiting"), name="inbox_waiting"),
            models.Index(fields=["conversation"], condition=models.Q(state="held"), name="inbox_held"),
            models.Index(
                fields=["id"],
                condition=models.Q(awaits_screening=True, state__in=["waiting", "held"]),
                name="inbox_unscreened",
            ),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def is_ours(self) -> bool:
        return self.stage == CutoverStage.LIVE

    def versions(self) -> "models.QuerySet[InboxItem]":
        """A message and its edits."""
        return InboxItem.objects.filter(conversation_id=self.conversation_id, kind=ItemKind.MESSAGE, ts=self.ts)

    @staticmethod
    def no_content() -> dict[str, Any]:
        """The values that clear everything a person sent."""
        return {"text": "", "files": [], "quoted": [], "readings": {}}
