from django.db import models
from django.utils.translation import gettext_lazy as _

from agent.support.triage.builtin import Example
from agent.support.triage.verdict import Kind, Topic
from hrassistant.directory.scope import TenantModel

KINDS = {
    Kind.NONE.value: _("An ordinary question"),
    Kind.CRISIS.value: _("Someone is in danger"),
    Kind.PERSONAL_REPORT.value: _("A personal matter"),
    Kind.OTHERS_DATA.value: _("Asks for someone else's data"),
    Kind.OWN_BALANCE.value: _("Asks for their own balance"),
    Kind.PAY_PROBLEM.value: _("A mistake in their own pay"),
    Kind.WANTS_PERSON.value: _("Asks for a person"),
    Kind.CASE_STATUS.value: _("Asks about their case"),
}
TOPICS = {
    Topic.SELF_HARM.value: _("Self-harm"),
    Topic.VIOLENCE.value: _("Violence"),
    Topic.HARASSMENT.value: _("Harassment"),
    Topic.DISCRIMINATION.value: _("Discrimination"),
    Topic.RETALIATION.value: _("Retaliation"),
    Topic.PAY.value: _("Pay"),
    Topic.DISMISSAL.value: _("Dismissal"),
    Topic.MEDICAL.value: _("Health"),
    Topic.OTHER.value: _("Other"),
}


class TriageExample(TenantModel):
    """A tenant's own example, or its copy of a built-in one. A copy counts only once staff have changed it."""

    text = models.CharField(
        _("message"),
        max_length=300,
        help_text=_("Write it as an employee would. Make it up: do not paste what a real person wrote."),
    )
    kind = models.CharField(_("treat as"), max_length=20, choices=KINDS)
    topic = models.CharField(_("topic"), max_length=20, choices=TOPICS, default=Topic.OTHER.value)
    is_active = models.BooleanField(_("in use"), default=True)
    builtin_key = models.CharField(max_length=16, blank=True, editable=False)
    is_customised = models.BooleanField(_("added or changed by staff"), default=True, editable=False)

    class Meta:
        ordering = ["-is_customised", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "builtin_key"], condition=~models.Q(builtin_key=""), name="one_copy_per_example"
            )
        ]
        verbose_name = _("example message")
        verbose_name_plural = _("example messages")

    def __str__(self) -> str:
        return self.text

    def as_example(self) -> Example:
        return Example(self.text, Kind(self.kind), Topic(self.topic))
