"""What an employee has asked for. All of it hangs from the request's case, and goes when the case does."""

from dataclasses import dataclass

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.desk.models import Case, CaseMessage
from agent.requests.models.types import Kind, RequestType
from artifacts.models import Revision
from hrassistant.directory.language import in_language
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import TenantModel


class State(models.TextChoices):
    SUBMITTED = "submitted", _("Waiting for approval")
    APPROVED = "approved", _("Approved")
    RECORDED = "recorded", _("Recorded in the HR system")
    DECLINED = "declined", _("Declined")
    CANCELLED = "cancelled", _("Cancelled")


STANDING = (State.SUBMITTED, State.APPROVED, State.RECORDED)


@dataclass(frozen=True)
class Answer:
    """One field as it was filled in, with the words that the employee saw, in English and in Chinese."""

    name: str
    input: str
    value: str
    labels: list[str]
    texts: list[str]

    def label(self, language: str) -> str:
        return in_language(language, *self.labels)

    def text(self, language: str) -> str:
        return in_language(language, *self.texts)


class Request(TenantModel):
    """It copies what it needs from its type, which HR ops may change or delete. Change it under its case's lock."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="request")
    type = models.ForeignKey(RequestType, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(_("kind"), max_length=12, choices=Kind)
    name_en = models.CharField(max_length=60)
    name_zh = models.CharField(max_length=60)
    goes_to_hr_system = models.BooleanField()
    # Made when the form opens, so that sending it twice makes one request. The HR system knows the request by it.
    key = models.UUIDField(unique=True)
    filled = models.JSONField()
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.SUBMITTED)
    submitted_at = models.DateTimeField(_("submitted"), default=timezone.now)

    leave_type = models.CharField(max_length=75, blank=True)
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    days = models.DecimalField(max_digits=4, decimal_places=1, null=True)

    # The manager who was asked, and the Slack account at which they were.
    approver = models.ForeignKey(Employee, models.SET_NULL, null=True, related_name="+")
    approver_account = models.CharField(max_length=32, blank=True)
    # False once it has been decided, or has passed to the People Team.
    is_with_manager = models.BooleanField(default=False)
    reminded_at = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)
    # The staff member's name. Empty when the manager decided.
    decided_by = models.CharField(max_length=300, blank=True)
    cancellation_asked_at = models.DateTimeField(null=True)
    recorded_at = models.DateTimeField(null=True)
    # What the HR system calls it.
    reference = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("request")
        verbose_name_plural = _("requests")

    def __str__(self) -> str:
        return str(self.case)

    def name(self, language: str) -> str:
        return in_language(language, self.name_en, self.name_zh)

    @property
    def answers(self) -> list[Answer]:
        return [Answer(**each) for each in self.filled]

    @property
    def values(self) -> dict[str, str]:
        return {answer.name: answer.value for answer in self.answers}

    @property
    def awaits_recording(self) -> bool:
        return self.state == State.APPROVED and self.goes_to_hr_system


class Handover(TenantModel):
    """One event that the webhook is owed."""

    request = models.ForeignKey(Request, models.CASCADE, related_name="handovers")
    event = models.CharField(max_length=30)
    # Fixed at the start, so that one idempotency key always comes with the same bytes.
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    code = models.CharField(max_length=40, blank=True)
    accepted_at = models.DateTimeField(null=True)
    given_up_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["request", "event"], name="one_handover_per_event")]

    def __str__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"{self.request.key}-{self.event.rpartition('.')[2]}"


class Letter(TenantModel):
    """A draft, until `approved_at` is set."""

    request = models.ForeignKey(Request, models.CASCADE, related_name="letters")
    revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    # Empty for a scan.
    template = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    language = models.CharField(max_length=2)
    # What staff typed, for values that the record lacks or has wrong.
    typed = models.JSONField(default=dict)
    made_at = models.DateTimeField(default=timezone.now)
    approved_at = models.DateTimeField(null=True)
    message = models.ForeignKey(CaseMessage, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Letter {self.pk}"
