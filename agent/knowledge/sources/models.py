from dataclasses import dataclass
from pathlib import PurePosixPath

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.knowledge.models import Document, Version
from hrassistant.directory.scope import TenantModel


class Place(TenantModel):
    """Somewhere that an operator lets a tenant's curators read. The admin can neither add nor change one."""

    class Kind(models.TextChoices):
        FOLDER = "folder"
        RCLONE = "rclone"
        CONFLUENCE = "confluence"

    kind = models.CharField(max_length=10, choices=Kind)
    address = models.CharField(max_length=1000)

    class Meta:
        ordering = ["address"]
        constraints = [models.UniqueConstraint(fields=["tenant", "address"], name="one_place_per_address")]

    def __str__(self) -> str:
        return self.address


class Status(models.TextChoices):
    RUNNING = "running", _("Running")
    DONE = "done", _("Up to date")
    PAUSED = "paused", _("To be continued")
    FAULTY = "faulty", _("Some files failed")
    FAILED = "failed", _("Failed")
    INTERRUPTED = "interrupted", _("Interrupted")


FAILING = (Status.FAULTY, Status.FAILED, Status.INTERRUPTED)


class Source(TenantModel):
    class Schedule(models.IntegerChoices):
        QUARTER_HOURLY = 15, _("Every 15 minutes")
        HOURLY = 60, _("Every hour")
        DAILY = 1440, _("Every day")
        NEVER = 0, _("Only when asked")

    place = models.ForeignKey(Place, models.CASCADE, related_name="sources", verbose_name=_("location"))
    folder = models.CharField(
        _("folder inside it"), max_length=500, blank=True, help_text=_("Such as Policies/China. Leave empty for all.")
    )
    region_path = models.CharField(_("region"), max_length=200, blank=True)
    groups = ArrayField(models.CharField(max_length=100), default=list, blank=True)
    minutes = models.PositiveIntegerField(_("schedule"), choices=Schedule, default=Schedule.HOURLY)
    publishes = models.BooleanField(
        _("publish automatically"),
        default=False,
        help_text=_(
            "Otherwise each new or changed file waits as a draft. Either way, a deleted file is withdrawn, and a "
            "version waits if its reading is in doubt or it would undo a curator's work."
        ),
    )
    due_at = models.DateTimeField(_("next run"), null=True, default=timezone.now, editable=False)
    # That of the last run that ended.
    status = models.CharField(_("status"), max_length=12, choices=Status, blank=True, editable=False)
    synced_at = models.DateTimeField(_("last run"), null=True, editable=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["place", "folder", "region_path"], name="one_source_per_folder")]
        verbose_name = _("document source")
        verbose_name_plural = _("document sources")

    def __str__(self) -> str:
        address = self.place.address
        return address + ("" if address.endswith((":", "/")) or not self.folder else "/") + self.folder


class Item(TenantModel):
    """What is known of one file or page of a source."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="items")
    path = models.TextField()
    remote_id = models.TextField(blank=True)
    url = models.TextField(blank=True)
    # What the listing said of the file and of those that it links to. While that holds, nothing is downloaded.
    stamp = models.TextField(blank=True)
    mentions = ArrayField(models.TextField(), default=list)
    links = ArrayField(models.TextField(), default=list)
    # The file's own bytes, by which it is known again after a rename.
    digest = models.CharField(max_length=64, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)

    document = models.OneToOneField(Document, models.SET_NULL, null=True, related_name="origin")
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    # Those of the version's warnings that leave its text in no doubt.
    plain_warnings = ArrayField(models.TextField(), default=list)

    is_gone = models.BooleanField(default=False)
    # The document's own `withdrawn_at` if the source withdrew it. Any other value there is a curator's decision.
    withdrawn_at = models.DateTimeField(null=True)
    # The versions that were in force or scheduled then.
    withdrawn_versions = ArrayField(models.BigIntegerField(), default=list)

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        """As its author knows it. The suffix of a Confluence page is ours."""
        path = PurePosixPath(self.path)
        return f"Confluence: {path.stem}" if "/wiki/spaces/" in self.url and path.suffix == ".html" else path.name


class Outcome(models.TextChoices):
    """In the order in which a run lists them."""

    FAILED = "failed", _("Failed")
    HELD = "held", _("Held for review")
    WITHDRAWN = "withdrawn", _("Withdrawn")
    RESTORED = "restored", _("Back again")
    PUBLISHED = "published", _("Published")
    DRAFT = "draft", _("Draft")
    RENAMED = "renamed", _("Renamed")
    RESTRICTED = "restricted", _("Restricted")
    SKIPPED = "skipped", _("Skipped")
    UNCHANGED = "unchanged", _("Unchanged")


@dataclass(frozen=True)
class Line:
    """What a run did with one file."""

    path: str
    outcome: str
    detail: str = ""
    document_id: int | None = None

    @property
    def label(self) -> str:
        return str(Outcome(self.outcome).label)


class Run(TenantModel):
    source = models.ForeignKey(Source, models.CASCADE, related_name="runs", verbose_name=_("document source"))
    started_at = models.DateTimeField(_("started"), default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.RUNNING)
    error = models.TextField(blank=True)
    counts = models.JSONField(default=dict)
    lines = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("sync run")
        verbose_name_plural = _("sync runs")

    def __str__(self) -> str:
        return f"{self.source}, {timezone.localtime(self.started_at):%Y-%m-%d %H:%M}"

    @property
    def is_failing(self) -> bool:
        return self.status in FAILING

    @property
    def summary(self) -> str:
        return " · ".join(f"{each.label} {self.counts[each]}" for each in Outcome if self.counts.get(each))

    @property
    def shown_lines(self) -> list[Line]:
        return [Line(*line) for line in self.lines]
