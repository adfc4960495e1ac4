"""What is said and done in a case. Reach these rows through their case."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.desk.models.cases import Case, Status
from agent.slack.models import Reply
from artifacts.models import Revision
from hrassistant.directory.scope import TenantModel


class Author(models.TextChoices):
    EMPLOYEE = "employee"
    STAFF = "staff"
    ASSISTANT = "assistant"


class CaseMessage(TenantModel):
    """Something that the employee wrote, or is sent."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="messages")
    author = models.CharField(max_length=10, choices=Author)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=300, blank=True)
    text = models.TextField(blank=True)
    footnote = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    # Slack's descriptions of the employee's files, until they have been fetched.
    awaited_files = models.JSONField(default=list)
    # True from when it is written until the case's thread exists and the outbox has taken it.
    is_held = models.BooleanField(default=False)
    # True until what became of it has been acted on.
    is_followed = models.BooleanField(default=False)
    reply = models.ForeignKey(Reply, models.SET_NULL, null=True, related_name="+")
    # The Slack account that it was written for. It goes to no other.
    written_for = models.CharField(max_length=32, blank=True, db_default="")
    # The status that a staff member's reply gives the case once it has arrived, or that the assistant announces.
    then = models.CharField(max_length=10, choices=Status, blank=True, db_default="")
    # The case's clock before the reply stopped it, to go back to if the reply does not arrive.
    ran_since = models.DateTimeField(null=True)
    time_spent = models.DurationField(null=True)
    reminded_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Message {self.pk}"


class CaseFile(TenantModel):
    message = models.ForeignKey(CaseMessage, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    # Why there is no revision, when the file could not be fetched from Slack.
    problem = models.CharField(max_length=30, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"File {self.pk}"


class Note(TenantModel):
    """A table of its own, which the code that sends messages never reads."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="notes")
    name = models.CharField(max_length=300)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Note {self.pk}"


class Happening(models.TextChoices):
    OPENED = "opened", _("Opened")
    ASSIGNED = "assigned", _("Assigned")
    UNASSIGNED = "unassigned", _("Put back in the queue")
    ACKNOWLEDGED = "acknowledged", _("Acknowledged")
    RESOLVED = "resolved", _("Resolved")
    REOPENED = "reopened", _("Reopened")
    WITHDRAWN = "withdrawn", _("Withdrawn by the employee")
    CATEGORISED = "categorised", _("Category changed")
    PRIORITISED = "prioritised", _("Priority changed")
    MADE_URGENT = "made_urgent", _("A message suggests that someone may be in danger")
    SAYS_FINE = "says_fine", _("The employee pressed “I'm fine”")
    MADE_CONFIDENTIAL = "made_confidential", _("Made confidential")
    SHUT_OUT = "shut_out", _("Shut out")
    DEACTIVATED = "deactivated", _("The employee's account was deactivated")
    ACCOUNT_CHANGED = "account_changed", _("The employee's new Slack account was confirmed")
    ACCOUNT_KEPT = "account_kept", _("The case keeps its Slack account, whatever the roster says")
    LEFT_BY_ERASURE = "left_by_erasure", _("The rest of the employee's data was erased. See “Cases to erase”")
    MANAGER_ASKED = "manager_asked", _("Sent to the manager for approval")
    NO_MANAGER = "no_manager", _("The People Team decides: the manager is away, gone or out of reach")
    MANAGER_SILENT = "manager_silent", _("The People Team decides: the manager has not answered")
    DECISION_TAKEN = "decision_taken", _("The People Team took over the decision")
    APPROVED = "approved", _("Approved")
    DECLINED = "declined", _("Declined")
    CANCELLED = "cancelled", _("Cancelled")
    KEPT = "kept", _("Not cancelled: the request stands")
    HANDED_OVER = "handed_over", _("The HR system accepted the webhook")
    NOT_HANDED_OVER = "not_handed_over", _("The HR system did not accept the webhook")
    RECORDED = "recorded", _("Recorded in the HR system")
    UNDELIVERED = "undelivered", _("A reply did not fully reach the employee")
    NOBODY_ALERTED = "nobody_alerted", _("Nobody was alerted: no one who can read this case has a Slack member ID")


class Event(TenantModel):
    case = models.ForeignKey(Case, models.CASCADE, related_name="events")
    what = models.CharField(max_length=20, choices=Happening)
    actor_name = models.CharField(max_length=300, blank=True)
    # Whom or what it concerns: the new owner, the person shut out, or the new label.
    person = models.CharField(max_length=300, blank=True)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.what
