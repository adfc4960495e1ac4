from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.slack.models.inbox import Conversation, CutoverStage
from hrassistant.directory.models import Employee, Tenant
from hrassistant.directory.scope import TenantModel


class StageRule(TenantModel):
    """Names one employee, one group or one region. With none of them, it is for the whole tenant."""

    region = models.CharField(
        _("region"), max_length=200, blank=True, help_text=_("A path such as cn. The regions under it are included.")
    )
    REGION_PATHS = ("region",)
    group = models.CharField(
        _("pilot group"), max_length=100, blank=True, help_text=_("One of the groups on the roster.")
    )
    employee = models.ForeignKey(
        Employee, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("employee")
    )
    stage = models.CharField(_("stage"), max_length=6, choices=CutoverStage)
    changed_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["tenant_id", "-employee_id", "group", "region"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "region", "group"], condition=models.Q(employee=None), name="one_stage_per_target"
            ),
            models.UniqueConstraint(fields=["tenant", "employee"], name="one_stage_per_employee"),
        ]
        verbose_name = _("cutover rule")
        verbose_name_plural = _("cutover rules")

    def __str__(self) -> str:
        if self.employee:
            return gettext("Employee %(name)s") % {"name": self.employee}
        if self.group:
            return gettext("Group %(name)s") % {"name": self.group}
        return gettext("Region %(name)s") % {"name": self.region} if self.region else gettext("Whole tenant")


class StagedEmployee(Employee):
    class Meta:
        proxy = True
        verbose_name = _("employee's stage")
        verbose_name_plural = _("employees by stage")


class Pause(TenantModel):
    """Exists while the tenant is paused."""

    since = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_pause_per_tenant")]

    def __str__(self) -> str:
        return f"Pause {self.pk}"


class ForwardKind(models.TextChoices):
    MESSAGE = "message", _("Message")
    COMMAND = "command", _("Command")
    INTERACTION = "interaction", _("Button or form")
    EVENT = "event", _("Other Slack event")


class ForwardState(models.TextChoices):
    WAITING = "waiting", _("Waiting to be sent")
    SENDING = "sending", _("Being sent")
    ACCEPTED = "accepted", _("Accepted by the old bot")
    CLAIMED = "claimed", _("The old bot had it already")
    FAILED = "failed", _("Not passed on")
    UNKNOWN = "unknown", _("Unknown")


class Forward(TenantModel):
    """Something from Slack that we owe to the old bot."""

    # Empty for someone who is not on the roster, and for an event about the workspace.
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", verbose_name=_("tenant"))  # type: ignore[assignment]
    employee = models.ForeignKey(Employee, models.CASCADE, null=True, related_name="+", verbose_name=_("employee"))
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="+")
    # For a message or a command, the key of its inbox item.
    key = models.CharField(max_length=300, unique=True)
    kind = models.CharField(_("kind"), max_length=12, choices=ForwardKind)
    lane = models.PositiveSmallIntegerField(default=0)
    # The request's body. Cleared once it will not be sent again.
    body = models.TextField(blank=True)
    # Where, and in which language, to say that it could not be passed on.
    thread_ts = models.CharField(max_length=32, blank=True)
    language = models.CharField(max_length=2, default="en")
    state = models.CharField(_("status"), max_length=10, choices=ForwardState, default=ForwardState.WAITING)
    code = models.CharField(max_length=50, blank=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    followed_up_at = models.DateTimeField(_("followed up"), null=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["state", "lane"], condition=~models.Q(state="accepted"), name="forward_not_accepted")
        ]
        verbose_name = _("forward to the old bot")
        verbose_name_plural = _("forwards to the old bot")

    def __str__(self) -> str:
        return gettext("Forward %(number)s") % {"number": self.pk}
