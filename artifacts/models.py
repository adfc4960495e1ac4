from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from artifacts.media import PICTURES
from artifacts.refs import ArtifactRef
from artifacts.stores.base import StoredObject
from hrassistant.directory.scope import TenantModel


class Kind(models.TextChoices):
    KNOWLEDGE = "knowledge", _("Knowledge")
    PRIVATE = "private", _("Private to one conversation")


class Artifact(TenantModel):
    name = models.TextField(_("name"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "kind", "name"], name="one_artifact_per_name")]
        verbose_name = _("file")
        verbose_name_plural = _("files")

    def __str__(self) -> str:
        return self.name if self.kind == Kind.KNOWLEDGE else f"#{self.pk}"


class ImmutableRevision(Exception):
    """Something tried to change what a revision is."""


class Revision(TenantModel):
    """What a revision is never changes. Where it is kept, and whether it is held back, can."""

    CHANGEABLE = frozenset({"bucket", "object_key", "generation", "quarantine_code", "quarantined_at"})

    artifact = models.ForeignKey(Artifact, models.CASCADE, related_name="revisions", verbose_name=_("file"))
    number = models.PositiveIntegerField(_("revision"))
    filename = models.CharField(_("file name"), max_length=255)
    media_type = models.CharField(_("type"), max_length=100)
    sha256 = models.CharField(_("fingerprint"), max_length=64)
    size = models.PositiveBigIntegerField(_("size"))
    width = models.PositiveIntegerField(_("width"), null=True)
    height = models.PositiveIntegerField(_("height"), null=True)
    created_at = models.DateTimeField(_("stored"), default=timezone.now)

    bucket = models.CharField(max_length=222, blank=True)  # Empty for the local store.
    object_key = models.CharField(max_length=100)
    generation = models.BigIntegerField()

    quarantine_code = models.CharField(_("why it is held"), max_length=30, blank=True)
    quarantined_at = models.DateTimeField(_("held since"), null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["artifact", "number"], name="one_revision_per_number")]
        verbose_name = _("stored file")
        verbose_name_plural = _("stored files")

    def __str__(self) -> str:
        return _("%(name)s, revision %(number)d") % {"name": self.filename, "number": self.number}

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding and not set(kwargs.get("update_fields") or ["all"]) <= self.CHANGEABLE:
            raise ImmutableRevision("Store a new revision instead.")
        super().save(*args, **kwargs)

    @property
    def ref(self) -> ArtifactRef:
        return ArtifactRef(self.artifact_id, self.number, self.media_type, self.sha256, self.size)

    @property
    def stored_object(self) -> StoredObject:
        return StoredObject(self.object_key, self.generation)

    @property
    def dimensions(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None

    @property
    def is_picture(self) -> bool:
        return self.media_type in PICTURES

    @property
    def is_quarantined(self) -> bool:
        return self.quarantined_at is not None


class QuarantinedRevision(Revision):
    class Meta:
        proxy = True
        verbose_name = _("file in quarantine")
        verbose_name_plural = _("quarantine")


class Transform(models.TextChoices):
    SLACK_SIZED = "slack_sized", _("Sized for Slack")
    PDF_PAGE = "pdf_page", _("Page of a PDF")
    CROP = "crop", _("Crop")
    LETTER = "letter", _("Letter")


class Status(models.TextChoices):
    READY = "ready", _("Ready")
    WAITING = "waiting", _("Waiting for approval")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    FAILED = "failed", _("Failed")


class Derivative(TenantModel):
    """One export of one source revision. Redoing it adds a row, so past replies keep their lineage."""

    source = models.ForeignKey(Revision, models.CASCADE, related_name="derivatives", verbose_name=_("original"))
    output = models.OneToOneField(
        Revision, models.CASCADE, null=True, related_name="derivation", verbose_name=_("result")
    )
    transform = models.CharField(_("kind"), max_length=20, choices=Transform)
    transform_revision = models.PositiveSmallIntegerField(_("revision of the method"))
    parameters = models.JSONField(default=dict)
    constraints = models.JSONField(default=dict)
    status = models.CharField(_("status"), max_length=10, choices=Status)
    failure_code = models.CharField(max_length=30, blank=True)
    created_at = models.DateTimeField(_("made"), default=timezone.now)
    redone_at = models.DateTimeField(_("redone"), null=True)
    reviewed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("reviewed by")
    )
    reviewed_at = models.DateTimeField(_("reviewed"), null=True)

    class Meta:
        verbose_name = _("crop or copy")
        verbose_name_plural = _("crops and copies")

    def __str__(self) -> str:
        return f"{self.get_transform_display()}: {self.source}"


class Disposal(models.Model):
    """An object that no revision needs any more. The row stays until the store has deleted it."""

    bucket = models.CharField(max_length=222, blank=True)
    object_key = models.CharField(max_length=100)
    generation = models.BigIntegerField()

    def __str__(self) -> str:
        return self.object_key
