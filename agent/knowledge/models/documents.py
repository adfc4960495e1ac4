from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.knowledge.models.audience import Addressed
from hrassistant.directory.scope import TenantModel

MAX_TITLE = 300
# Opens a note to the curator in a draft that the product began. While one is left, the draft cannot be published.
UNFINISHED = "[✎"


class Document(Addressed):
    source = models.CharField(_("file"), max_length=1000)
    # With `source`, this is how a later import finds the document, even if a curator has changed its audience.
    imported_for = models.CharField(max_length=200, blank=True, editable=False)
    REGION_PATHS = ("imported_for",)
    title = models.CharField(_("title"), max_length=MAX_TITLE)
    issued_on = models.DateField(
        _("date of the text"),
        null=True,
        blank=True,
        help_text=_("Shown to employees when two documents disagree."),
    )
    live_version = models.OneToOneField(
        "Version", models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    withdrawn_at = models.DateTimeField(null=True, blank=True, editable=False)
    replaced_by = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("superseded by"),
        help_text=_("Employees who can see that document stop getting answers from this one."),
    )
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("owner")
    )
    review_on = models.DateField(
        _("review date"), null=True, blank=True, help_text=_("The owner gets a reminder in Slack on this day.")
    )

    class Meta:
        ordering = ["title", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["tenant", "imported_for", "source"], name="one_document_per_source")
        ]
        verbose_name = _("document")
        verbose_name_plural = _("documents")

    def __str__(self) -> str:
        return f"{self.title} ({self.region_path})" if self.region_path else self.title

    @property
    def latest_version(self) -> "Version | None":
        return self.versions.order_by("-number").first()


class Version(TenantModel):
    """One reading of a document. Once it is ready its text never changes: a correction is another version."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        READING = "reading", _("Reading")
        INDEXING = "indexing", _("Making searchable")
        READY = "ready", _("Ready")
        FAILED = "failed", _("Failed")

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(_("version"))
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    title = models.CharField(_("title"), max_length=MAX_TITLE)
    markdown = models.TextField(_("text"), blank=True)
    keywords = ArrayField(models.TextField(), default=list, blank=True)
    # The audience and dates that the file's front matter states. They take effect when the version is published.
    declared = models.JSONField(default=dict, blank=True)
    REGION_PATHS = ("declared__region_path",)

    file_name = models.CharField(max_length=1000, blank=True)
    source_file = models.ForeignKey("artifacts.Revision", models.RESTRICT, null=True, blank=True, related_name="+")
    caption = models.TextField(blank=True)
    # A digest of the file and of everything that it links to. Empty for a curator's correction.
    fingerprint = models.CharField(max_length=64, blank=True)

    warnings = ArrayField(models.TextField(), default=list, blank=True)
    error = models.TextField(blank=True)
    percent_indexed = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(_("added"), default=timezone.now)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    published_at = models.DateTimeField(_("first published"), null=True, blank=True)

    class Meta:
        ordering = ["document_id", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["document", "number"], name="one_version_per_number"),
            models.CheckConstraint(
                condition=models.Q(published_at=None) | models.Q(status="ready"), name="only_ready_is_published"
            ),
            models.CheckConstraint(condition=~models.Q(status="ready", markdown=""), name="ready_is_never_empty"),
        ]
        verbose_name = _("version")
        verbose_name_plural = _("versions")

    def __str__(self) -> str:
        return gettext("%(title)s, version %(number)d") % {"title": self.title, "number": self.number}

    @property
    def is_ready(self) -> bool:
        return self.status == self.Status.READY

    @property
    def is_unfinished(self) -> bool:
        return UNFINISHED in self.markdown

    @property
    def is_working(self) -> bool:
        return self.status not in {self.Status.READY, self.Status.FAILED}

    @property
    def is_live(self) -> bool:
        return self.document.live_version_id == self.pk


class VersionFile(TenantModel):
    class Kind(models.TextChoices):
        LINKED = "linked"  # Came with the source file, and `key` is the link to it. Only the reader uses it.
        PICTURE = "picture"
        ATTACHMENT = "attachment"

    version = models.ForeignKey(Version, models.CASCADE, related_name="files")
    kind = models.CharField(max_length=10, choices=Kind)
    key = models.CharField(max_length=1000)
    revision = models.ForeignKey("artifacts.Revision", models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.key
