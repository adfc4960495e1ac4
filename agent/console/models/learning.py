from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pgvector.django import VectorField

from agent.knowledge.models import Passage
from agent.support.models import Turn
from hrassistant.directory.scope import TenantModel


class Gap(TenantModel):
    """Questions of one meaning that found no good answer. It holds no words, so none outlive their turn."""

    # Counted by `learning.gaps.recount`, so that a page can sort by them without reading every question.
    asked = models.PositiveIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)
    people = models.PositiveIntegerField(default=0)
    disliked = models.PositiveIntegerField(default=0)
    last_asked = models.DateTimeField(default=timezone.now)
    # The commonest among its open questions.
    cause = models.CharField(max_length=15, blank=True, db_default="")

    class Meta:
        ordering = ["-people", "-asked", "-pk"]
        indexes = [models.Index(fields=["-people", "-asked", "-id"], name="gaps_most_asked")]
        verbose_name = _("unanswered question")
        verbose_name_plural = _("unanswered questions")

    def __str__(self) -> str:
        return gettext("Question group %(number)s") % {"number": self.pk}


class GapQuestion(TenantModel):
    """Staff reach these only through `learning.gaps.shown_questions`."""

    class State(models.TextChoices):
        OPEN = "open", _("Needs an answer")
        ANSWERED = "answered", _("Answered now")
        DISMISSED = "dismissed", _("Dismissed")
        # Kept only so that its turn is not read again. No page shows it.
        FRAGMENT = "fragment"

    class Cause(models.TextChoices):
        NO_POLICY = "no_policy", _("Missing policy")
        OTHER_AUDIENCE = "other_audience", _("Policy is for others")
        SEARCH_MISS = "search_miss", _("Search miss")
        UNHELPFUL = "unhelpful", _("Answer did not help")

    gap = models.ForeignKey(Gap, models.CASCADE, related_name="+", db_index=False)
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    # De-identified.
    text = models.TextField()
    vector = VectorField()
    embedder = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # When the question was last tried against the documents, and the passages that came closest then.
    checked_at = models.DateTimeField(default=timezone.now)
    closest = models.JSONField(default=list)
    # Empty until `learning.causes` has looked. The passage is the one that shows the cause.
    cause = models.CharField(max_length=15, choices=Cause, blank=True, db_default="")
    passage = models.ForeignKey(Passage, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["gap", "id"], name="questions_of_gap")]

    def __str__(self) -> str:
        return f"Question {self.pk}"
