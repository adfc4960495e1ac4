"""How a turn can end."""

from enum import StrEnum

from django.db import models
from django.utils.translation import gettext_lazy as _


class Outcome(models.TextChoices):
    ANSWERED = "answered", _("Answered")
    CLARIFY = "clarify", _("Asked for more detail")
    NO_ANSWER = "no_answer", _("No answer found")
    ESCALATED = "escalated", _("Escalated")
    REFUSED = "refused", _("Refused")
    FAILED = "failed", _("Failed")


class Mode(models.TextChoices):
    MODEL = "model", _("Written by the chat model")
    QUOTATION = "quotation", _("Quoted from documents")
    APPROVED = "approved", _("Approved answer")
    FIXED = "fixed", _("Fixed reply")


class Visibility(models.TextChoices):
    NORMAL = "normal"
    # Shown only on its case's page, to investigators.
    CONFIDENTIAL = "confidential"
    # The employee has not agreed to share it. No staff page shows it.
    HIDDEN = "hidden"


class Offered(StrEnum):
    """What a reply can put beside its answer."""

    PERSON = "person"
    CRISIS_CONTACTS = "crisis_contacts"
    CONFIDENTIAL_CASE = "confidential_case"
    FORM = "form"


class Handoff(StrEnum):
    """What the caller must do, since it has a side effect. The words of the reply depend on how that goes."""

    CRISIS = "crisis"
    REPORT = "report"
    PERSON = "person"
    STATUS = "status"
    # Add the message to the case in whose thread it was written.
    CASE = "case"
    # Do what the button that the employee typed would do.
    PRESS = "press"
    # Keep the message until the pause ends.
    HOLD = "hold"
