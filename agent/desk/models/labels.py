import re
from collections.abc import Iterable

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from hrassistant.directory.language import in_language
from hrassistant.directory.scope import TenantModel


class LabelKind(models.TextChoices):
    CATEGORY = "category", _("Category")
    PRIORITY = "priority", _("Priority")


class Label(TenantModel):
    """A category or a priority that staff define. Retired and never deleted, as a confidential case may have it."""

    kind = models.CharField(_("kind"), max_length=10, choices=LabelKind, default=LabelKind.CATEGORY)
    name = models.CharField(_("name"), max_length=60)
    name_zh = models.CharField(_("name in Chinese"), max_length=60, blank=True)
    rank = models.SmallIntegerField(
        _("rank"),
        default=0,
        validators=[MinValueValidator(-99), MaxValueValidator(99)],
        help_text=_("Higher comes first. The queue is sorted by priority, and a case without one counts as 0."),
    )
    keywords = ArrayField(
        models.CharField(max_length=100),
        verbose_name=_("keywords"),
        default=list,
        blank=True,
        help_text=_("A new case that holds one of them gets this label. Separate them with commas."),
    )
    is_active = models.BooleanField(
        _("in use"), default=True, help_text=_("Untick to stop offering it. Cases that have it keep it.")
    )

    class Meta:
        ordering = ["kind", "-rank", "name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "kind", "name"], name="one_label_per_name")]
        verbose_name = _("category or priority")
        verbose_name_plural = _("categories and priorities")

    def __str__(self) -> str:
        """In the reader's language."""
        return in_language(get_language() or "", self.name, self.name_zh)

    def clean(self) -> None:
        self.keywords = tidy_keywords(self.keywords)
        # Django skips a constraint with a field that the form leaves out, as an edit leaves out the kind.
        others = Label.objects.filter(tenant_id=self.tenant_id, kind=self.kind).exclude(pk=self.pk)
        if others.filter(name__iexact=self.name).exists():
            raise ValidationError({"name": _("There is one with this name already.")})


def tidy_keywords(typed: Iterable[str] | None) -> list[str]:
    """The form splits at the Latin comma only."""
    return list(filter(None, (word.strip() for entry in typed or [] for word in re.split(r"[，、\n]", entry))))
