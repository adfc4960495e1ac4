from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.knowledge.models import Passage
from agent.slack.models import InboxItem, Reply
from agent.support.turn.outcomes import Mode as Mode
from agent.support.turn.outcomes import Outcome as Outcome
from agent.support.turn.outcomes import Visibility as Visibility
from hrassistant.directory.models import Employee
from hrassistant.directory.scope import TenantModel


class Feedback(models.TextChoices):
    NONE = "none", _("No feedback")
    HELPFUL = "helpful", _("Helpful")
    NOT_HELPFUL = "not_helpful", _("Not helpful")


class Turn(TenantModel):
    """The record of one question. It is never read as memory."""

    employee = models.ForeignKey(Employee, models.CASCADE, related_name="+", verbose_name=_("employee"))
    item = models.OneToOneField(InboxItem, models.SET_NULL, null=True, related_name="+")
    reply = models.OneToOneField(Reply, models.SET_NULL, null=True, related_name="turn")
    # A plain number, because the desk sits below this package and cases outlive turns.
    case_id = models.BigIntegerField(null=True, db_index=True)
    visibility = models.CharField(max_length=12, choices=Visibility, default=Visibility.NORMAL)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    region_path = models.CharField(_("region"), max_length=200, blank=True)
    language = models.CharField(_("language"), max_length=2)

    question = models.TextField(_("question"), blank=True)
    # Where the employee's own words end, when something forwarded or pasted follows them.
    typed_length = models.PositiveIntegerField(null=True)
    # Each has a `name`, and either `refs` to its stored private copy or the `code` for which it was skipped.
    attachments = models.JSONField(default=list)
    answer = models.TextField(_("reply"), blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    mode = models.CharField(_("kind of reply"), max_length=10, choices=Mode)
    feedback = models.CharField(_("feedback"), max_length=12, choices=Feedback, default=Feedback.NONE)
    triage_reason = models.CharField(_("triage"), max_length=300, blank=True)
    # True from when its meaning could not be read until it has been.
    is_unchecked = models.BooleanField(db_default=False, default=False)
    # What the reply put beside its answer. A typed "yes" takes the first that has a button.
    offers = models.JSONField(default=list, db_default=[])
    # The ids of the passages that an unsure reply offered to open.
    suggested = models.JSONField(default=list, db_default=[])
    # The other times and regions that it asked about, from which its passages are checked again.
    viewpoints = models.JSONField(default=list, db_default=[])
    searches = models.JSONField(_("searched for"), default=list)
    # Each has `passage_id`, `title`, `section` and `score`, the best first.
    retrieved = models.JSONField(default=list)
    faults = models.JSONField(_("faults"), default=list)
    seconds = models.FloatField(_("seconds"), default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["employee", "created_at"]),
            models.Index(fields=["id"], condition=models.Q(is_unchecked=True), name="turns_unchecked"),
        ]
        verbose_name = _("turn")
        verbose_name_plural = _("turns")

    def __str__(self) -> str:
        return gettext("Turn %(number)s") % {"number": self.pk}


class Citation(TenantModel):
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="citations")
    position = models.PositiveSmallIntegerField()
    passage = models.ForeignKey(Passage, models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["turn_id", "position"]

    def __str__(self) -> str:
        return f"{self.turn_id}[{self.position}]"
