from datetime import date
from functools import cached_property
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.knowledge.models.audience import Addressed, Dates
from hrassistant.directory.models import Region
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
    is_open_to_other_regions = models.BooleanField(
        _("open to other regions"),
        default=False,
        db_default=False,
        help_text=_("Employees elsewhere get it when they ask about its region by name. Groups still apply."),
    )
    # The last in line of the published versions. If it is yet to begin, an earlier one serves meanwhile.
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

    @cached_property
    def zone(self) -> ZoneInfo:
        region = Region.unscoped.filter(tenant_id=self.tenant_id, path=self.region_path).first()
        return (region or Region(tenant_id=self.tenant_id, path=self.region_path)).zone

    @property
    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)


class Version(Addressed):
    """One reading of a document. Once it is ready its text never changes: a correction is another version.

    Its audience is set when it is published, and stays with it when a later version has another.
    """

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
    # For each warning, its `page` and some words `near` it. Older versions have none.
    warning_places = models.JSONField(default=list, blank=True)
    error = models.TextField(blank=True)
    percent_indexed = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(_("added"), default=timezone.now)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    published_at = models.DateTimeField(_("first published"), null=True, blank=True)

    # When it took its place on the document's timeline. Empty for a draft, and once rolled back or withdrawn.
    placed_at = models.DateTimeField(null=True, blank=True, editable=False)
    # Its days on that timeline. With no first day it has none; `date.min` means that nobody knows since when.
    first_day = models.DateField(null=True, blank=True, editable=False)
    last_day = models.DateField(null=True, blank=True, editable=False)
    # Every later version has a first day, so it serves until then by each employee's own calendar.
    holds_over = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        ordering = ["document_id", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["document", "number"], name="one_version_per_number"),
            models.CheckConstraint(
                condition=models.Q(published_at=None) | models.Q(status="ready"), name="only_ready_is_published"
            ),
            models.CheckConstraint(condition=~models.Q(status="ready", markdown=""), name="ready_is_never_empty"),
        ]
        indexes = [
            models.Index(fields=["tenant", "last_day"], condition=models.Q(holds_over=True), name="versions_held_over")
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
        """Whether it is the last in line, in force, or to come."""
        if self.document.live_version_id == self.pk:
            return True
        return self.holds_over and self.last_day is not None and self.last_day >= self.document.today

    @property
    def is_scheduled(self) -> bool:
        return self.is_live and (self.period.starts_on or date.min) > self.document.today

    @property
    def dates(self) -> Dates:
        """As a curator gave them, or else as a draft's front matter does."""
        if self.document.live_version_id == self.pk:
            return Dates.of(self.document)
        declared = {} if self.published_at else self.declared
        first, last = (day and date.fromisoformat(day) for day in map(declared.get, ("starts_on", "ends_on")))
        return Dates(self.starts_on or first, self.ends_on or last)

    @property
    def period(self) -> Dates:
        """Its dates, cut short where the next version begins."""
        is_followed = self.last_day and self.document.live_version_id != self.pk
        return Dates(self.starts_on, self.last_day) if is_followed else self.dates


class VersionFile(TenantModel):
    class Kind(models.TextChoices):
        LINKED = "linked"  # Came with the source file, and `key` is the link to it. Only the reader uses it.
        PICTURE = "picture"
        ATTACHMENT = "attachment"
        LEFT_OUT = "left_out"  # A picture of the source file that a curator had removed or replaced.

    SHOWN = (Kind.PICTURE, Kind.ATTACHMENT)

    version = models.ForeignKey(Version, models.CASCADE, related_name="files")
    kind = models.CharField(max_length=10, choices=Kind)
    key = models.CharField(max_length=1000)
    revision = models.ForeignKey("artifacts.Revision", models.RESTRICT, related_name="+")
    # It may be a changed copy of a picture that a curator had cropped or removed, so it is not sent whole.
    needs_crop = models.BooleanField(default=False, db_default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.key
