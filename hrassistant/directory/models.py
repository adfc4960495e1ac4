import zoneinfo
from datetime import time

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from hrassistant.directory.scope import TenantModel
from hrassistant.directory.time_zones import is_kept_in, zones_of

DEFAULT_TIME_ZONE = "Asia/Shanghai"


def validate_time_zone(name: str) -> None:
    if name not in zoneinfo.available_timezones():
        raise ValidationError(_("Unknown time zone. Use a name such as Asia/Shanghai or America/New_York."))


def region_lineage(path: str) -> list[str]:
    """`cn/shanghai` gives `cn/shanghai`, `cn` and the empty path, which is the whole tenant."""
    steps = path.split("/") if path else []
    return ["/".join(steps[:length]) for length in range(len(steps), -1, -1)]


class MemoryMode(models.TextChoices):
    DAY = "day", _("One conversation a day")
    THREAD = "thread", _("One conversation a thread")


class Tenant(models.Model):
    slug = models.SlugField(_("short name"), unique=True, allow_unicode=True)
    name = models.CharField(_("name"), max_length=200)
    time_zone = models.CharField(
        _("time zone"), max_length=64, default=DEFAULT_TIME_ZONE, validators=[validate_time_zone]
    )
    memory_mode = models.CharField(_("memory"), max_length=10, choices=MemoryMode, default=MemoryMode.DAY)
    crisis_contacts = models.TextField(
        _("crisis contacts"), blank=True, help_text=_("Sent to someone in danger whose region has no contacts.")
    )
    opens_reports_without_asking = models.BooleanField(
        _("open confidential cases without asking"),
        default=False,
        help_text=_("Otherwise an employee who reports a personal matter is asked first."),
    )
    is_demo = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["slug"]
        verbose_name = _("tenant")
        verbose_name_plural = _("tenants")

    def __str__(self) -> str:
        return self.name or self.slug


class Region(TenantModel):
    path = models.CharField(
        _("path"),
        max_length=200,
        validators=[RegexValidator(r"\A[\w-]+(/[\w-]+)*\Z", _("Use a path such as cn or cn/shanghai."))],
        help_text=_("Someone in cn/shanghai sees documents for cn/shanghai, cn and the whole tenant."),
    )
    name = models.CharField(_("name"), max_length=200, blank=True)
    time_zone = models.CharField(
        _("time zone"),
        max_length=64,
        blank=True,
        validators=[validate_time_zone],
        help_text=_("Leave empty to use that of the region above, or the tenant's."),
    )
    crisis_contacts = models.TextField(
        _("crisis contacts"), blank=True, help_text=_("Sent word for word to someone here who may be in danger.")
    )
    hr_contact = models.CharField(
        _("HR contact"),
        max_length=300,
        blank=True,
        db_default="",
        help_text=_("A name and a way to reach them. Leave empty to use that of the region above."),
    )
    holiday_country = models.CharField(
        _("holiday calendar"),
        max_length=10,
        blank=True,
        help_text=_("A country code such as CN or US. Leave empty to use the first step of the path."),
    )
    work_starts = models.TimeField(_("working day starts"), default=time(9))
    work_ends = models.TimeField(_("working day ends"), default=time(18))
    # False for a region that an import made, until someone has checked it.
    has_set_hours = models.BooleanField(default=True, db_default=True, editable=False)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["tenant", "path"], name="one_region_per_path")]
        verbose_name = _("region")
        verbose_name_plural = _("regions")

    def __str__(self) -> str:
        return self.path

    def clean(self) -> None:
        self.path = self.path.lower()
        if self.work_starts and self.work_ends and self.work_ends <= self.work_starts:
            raise ValidationError({"work_ends": _("The working day must end after it starts.")})

    def inherited(self, field: str) -> str:
        """This region's value, else that of the nearest region above it, else the tenant's."""
        if own := getattr(self, field):
            return str(own)
        nearest = next(filter(None, (getattr(each, field) for each in self.above())), "")
        return str(nearest or getattr(self.tenant, field, ""))

    def above(self) -> list["Region"]:
        """The nearest first."""
        paths = region_lineage(self.path)[1:-1]
        return list(Region.unscoped.filter(tenant_id=self.tenant_id, path__in=paths).order_by("-path"))

    @property
    def country(self) -> str:
        """A code such as CN or US-CA, or else whatever word the path starts with."""
        return (self.inherited("holiday_country") or self.path.partition("/")[0]).strip().upper()

    @property
    def has_known_zone(self) -> bool:
        """False when the tenant's zone only stands in, as Shanghai's would for a region in the US."""
        if self.time_zone or any(each.time_zone for each in self.above()):
            return True
        country = self.country
        return is_kept_in(self.tenant.time_zone, country) if zones_of(country) else self.has_set_hours

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.inherited("time_zone"))


class Employee(TenantModel):
    name = models.CharField(pgettext_lazy("of a person", "name"), max_length=200)
    email = models.EmailField(_("email"), blank=True)
    slack_user_id = models.CharField(
        _("Slack member ID"), max_length=32, blank=True, help_text=_("Leave empty to match by email.")
    )
    region = models.ForeignKey(Region, models.RESTRICT, related_name="employees", verbose_name=_("region"))
    groups = ArrayField(
        models.CharField(max_length=100),
        verbose_name=_("groups"),
        default=list,
        blank=True,
        help_text=_("For example managers or contractors. Separate them with commas."),
    )
    is_active = models.BooleanField(pgettext_lazy("of an employee", "active"), default=True)
    hire_date = models.DateField(_("hire date"), null=True, blank=True)
    title = models.CharField(_("job title"), max_length=200, blank=True, db_default="")
    department = models.CharField(_("department"), max_length=200, blank=True, db_default="")
    employee_number = models.CharField(_("employee number"), max_length=50, blank=True, db_default="")
    manager = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("manager")
    )

    class Meta:
        ordering = ["name", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["slack_user_id"],
                condition=~models.Q(slack_user_id=""),
                name="one_employee_per_slack_user",
                violation_error_message=_("Another employee has this Slack member ID."),
            ),
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="one_employee_per_email",
                violation_error_message=_("Another employee has this email address."),
            ),
        ]
        verbose_name = _("employee")
        verbose_name_plural = _("employees")

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.slack_user_id = self.slack_user_id.strip().upper()
        self.groups = sorted({group.strip().lower() for group in self.groups or []})
        # Changing a value's case can make it longer than its column.
        self.clean_fields(exclude={field.name for field in self._meta.fields} - {"slack_user_id", "groups"})
        if not self.email and not self.slack_user_id:
            raise ValidationError(_("Give a Slack member ID or an email address."))
        # Django checks the constraints within the tenant scope, but these two hold across tenants.
        others = Employee.unscoped.exclude(pk=self.pk)
        if self.slack_user_id and others.filter(slack_user_id=self.slack_user_id).exists():
            raise ValidationError({"slack_user_id": _("Another employee has this Slack member ID.")})
        if self.email and others.filter(email__iexact=self.email).exists():
            raise ValidationError({"email": _("Another employee has this email address.")})
        if self.region_id and self.tenant_id and self.region.tenant_id != self.tenant_id:
            raise ValidationError({"region": _("This region belongs to another tenant.")})
        if self.manager_id and self.manager_id == self.pk:
            raise ValidationError({"manager": _("Nobody can be their own manager.")})
        if self.manager and self.tenant_id and self.manager.tenant_id != self.tenant_id:
            raise ValidationError({"manager": _("The manager belongs to another tenant. Choose another, or none.")})


class LeaveBalance(TenantModel):
    """What the HR system said on one day. The assistant never changes it."""

    employee = models.ForeignKey(Employee, models.CASCADE, related_name="balances")
    kind = models.CharField(_("kind of leave"), max_length=100)
    days = models.DecimalField(_("days left"), max_digits=6, decimal_places=2)
    as_of = models.DateField(_("true on"))

    class Meta:
        ordering = ["kind"]
        constraints = [models.UniqueConstraint(fields=["employee", "kind"], name="one_balance_per_kind")]
        verbose_name = _("leave balance")
        verbose_name_plural = _("leave balances")

    def __str__(self) -> str:
        return self.kind


class RosterMapping(TenantModel):
    """What a person said that a heading or a value means in this tenant's rosters."""

    class Kind(models.TextChoices):
        COLUMN = "column"
        STATUS = "status"
        LOCATION = "location"
        DATE_ORDER = "date_order"

    kind = models.CharField(max_length=20, choices=Kind)
    source = models.TextField(blank=True)
    meaning = models.CharField(max_length=50, blank=True)
    region_path = models.CharField(max_length=200, blank=True)  # For a location.

    def __str__(self) -> str:
        return f"{self.source}: {self.meaning or self.region_path}"


class Role(models.TextChoices):
    PEOPLE_TEAM = "people_team", _("People Team")
    INVESTIGATOR = "investigator", _("Investigator")
    CURATOR = "curator", _("Curator")
    AUDITOR = "auditor", _("Auditor")


class StaffRole(models.Model):
    """Not tenant-scoped itself: it is what a request's scope is built from."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="staff_roles")
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="staff_roles", verbose_name=_("tenant"))
    role = models.CharField(_("role"), max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "tenant", "role"], name="one_grant_per_role")]
        verbose_name = _("role")
        verbose_name_plural = _("roles")

    def __str__(self) -> str:
        return f"{self.get_role_display()} · {self.tenant}"


class StaffProfile(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="staff_profile")
    slack_user_id = models.CharField(
        _("Slack member ID"), max_length=32, blank=True, help_text=_("Where alerts and reminders are sent.")
    )
    language = models.CharField(
        _("language of alerts"), max_length=2, choices=[("en", "English"), ("zh", "简体中文")], default="en"
    )
    is_demo = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("Slack account")
        verbose_name_plural = _("Slack accounts")

    def __str__(self) -> str:
        return str(self.user)

    @property
    def member_id(self) -> str:
        """As Slack spells it, however it was typed."""
        return self.slack_user_id.strip().upper()


class AuditEntry(TenantModel):
    at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    actor_name = models.CharField(_("who"), max_length=200, blank=True)
    action = models.CharField(_("action"), max_length=100)
    subject = models.CharField(pgettext_lazy("of an audited action", "subject"), max_length=100)
    details = models.JSONField(_("details"), default=dict)
    is_confidential = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["subject"])]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"


class Installation(models.Model):
    """One row, present once this database has been used with a real Slack token."""

    connected_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Connected since {self.connected_at:%Y-%m-%d}"

    @classmethod
    def ever_connected(cls) -> bool:
        return cls.objects.exists()

    @classmethod
    def mark_connected(cls) -> None:
        cls.objects.get_or_create(pk=1)
