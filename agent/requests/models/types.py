"""What HR ops define: the kinds of request, their forms and their letters."""

import re

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator, URLValidator
from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from agent.messages.forms import Field, Input, Option
from artifacts.models import Revision
from hrassistant.directory.language import in_language
from hrassistant.directory.models import Region, Role
from hrassistant.directory.roles import tenants_with_role
from hrassistant.directory.scope import TenantModel

# Slack's limits for a menu.
MOST_OPTIONS, LONGEST_OPTION = 100, 75
INPUTS = {
    Input.TEXT.value: _("One line"),
    Input.PARAGRAPH.value: _("Paragraph"),
    Input.NUMBER.value: _("Number"),
    Input.DATE.value: _("Date"),
    Input.CHOICE.value: _("Choice"),
    Input.TICK.value: _("Tick box"),
}


class Kind(models.TextChoices):
    OTHER = "other", _("A plain form")
    CERTIFICATE = "certificate", _("A letter or certificate")
    LEAVE = "leave", _("Leave")
    DETAILS = "details", _("A change of details")
    LINK = "link", _("A link to another system")


class RequestType(TenantModel):
    name_en = models.CharField(_("name in English"), max_length=60)
    name_zh = models.CharField(_("name in Chinese"), max_length=60)
    kind = models.CharField(_("kind"), max_length=12, choices=Kind, default=Kind.OTHER)
    is_active = models.BooleanField(_("offered to employees"), default=True)
    phrasings = models.TextField(
        _("how employees ask for it"),
        blank=True,
        help_text=_("One example a line. A few in each language are enough."),
    )
    region = models.ForeignKey(
        Region,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("region"),
        help_text=_("Covers the regions below it too. Leave empty for everywhere."),
    )
    groups = ArrayField(
        models.CharField(max_length=100),
        verbose_name=_("only for these groups"),
        default=list,
        blank=True,
        help_text=_("Leave empty for everyone in the region. Otherwise, being in any one of the groups is enough."),
    )
    needs_manager = models.BooleanField(
        _("the manager approves"), default=False, help_text=_("Otherwise the People Team does.")
    )
    fulfiller = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("fulfilled by"),
        help_text=_("Leave empty to follow the routing rules."),
    )
    deadline_days = models.PositiveSmallIntegerField(
        _("working days to fulfil it"),
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(250)],
        help_text=_("A date field named needed_by, or the first day of leave, sets the deadline instead."),
    )
    goes_to_hr_system = models.BooleanField(
        _("is recorded in the HR system"),
        default=False,
        help_text=_("Once approved, it is sent to the webhook, and stays open until it has been recorded."),
    )
    link = models.URLField(
        _("address"),
        max_length=500,
        blank=True,
        validators=[URLValidator(["https", "http"])],
        help_text=_("Only for a link to another system."),
    )

    class Meta:
        ordering = ["tenant_id", "pk"]
        verbose_name = _("request type")
        verbose_name_plural = _("request types")

    def __str__(self) -> str:
        return self.name(get_language() or "")

    def name(self, language: str) -> str:
        return in_language(language, self.name_en, self.name_zh)

    def form_fields(self, language: str) -> list[Field]:
        return [field.described(language) for field in self.fields.all()]

    def clean(self) -> None:
        names = (name for entry in self.groups or [] for name in re.split("[，、]", entry))
        self.groups = sorted({name.strip().lower() for name in names} - {""})
        problems = {}
        if self.kind == Kind.LINK and not self.link:
            problems["link"] = _("Give the address that employees are sent to.")
        if self.kind != Kind.LINK and self.link:
            problems["link"] = _("Choose the kind “A link to another system”, or leave this empty.")
        if self.region and self.region.tenant_id != self.tenant_id:
            problems["region"] = _("This region belongs to another tenant.")
        if self.fulfiller and self.tenant_id not in tenants_with_role(self.fulfiller, Role.PEOPLE_TEAM):
            problems["fulfiller"] = _("This person does not work on this tenant's cases.")
        if problems:
            raise ValidationError(problems)


class RequestField(models.Model):
    """Reach it through its type, which carries the tenant."""

    type = models.ForeignKey(RequestType, models.CASCADE, related_name="fields")
    name = models.CharField(
        _("short name"),
        max_length=40,
        validators=[
            RegexValidator(r"\A[a-z][a-z0-9_]*\Z", _("Use lower-case letters, digits and _, as in first_day."))
        ],
        help_text=_("What letters and the HR system call it."),
    )
    label_en = models.CharField(_("label in English"), max_length=LONGEST_OPTION)
    label_zh = models.CharField(_("label in Chinese"), max_length=LONGEST_OPTION)
    input = models.CharField(_("kind"), max_length=10, choices=INPUTS, default=Input.TEXT.value)
    is_required = models.BooleanField(_("required"), default=True)
    options = models.TextField(
        _("choices"),
        blank=True,
        help_text=_("One a line, as “English | 中文”. To fix what the HR system gets, use “value | English | 中文”."),
    )
    position = models.PositiveSmallIntegerField(_("position"), default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["type", "name"], name="one_field_per_name")]
        verbose_name = _("field")
        verbose_name_plural = _("fields")

    def __str__(self) -> str:
        return self.name

    def described(self, language: str) -> Field:
        options = [Option(value, in_language(language, *labels)) for value, *labels in self._choices()]
        label = in_language(language, self.label_en, self.label_zh)
        longest = 200 if self.input == Input.TEXT else 1000
        return Field(self.name, label, Input(self.input), self.is_required, options=options, max_length=longest)

    def clean(self) -> None:
        choices = self._choices()
        if self.input == Input.CHOICE and not 1 <= len(choices) <= MOST_OPTIONS:
            raise ValidationError({"options": _("Give between 1 and 100 choices, one a line.")})
        if any(len(part) > LONGEST_OPTION for choice in choices for part in choice):
            raise ValidationError({"options": _("Slack shows at most 75 characters of a choice.")})
        if len({choice[0] for choice in choices}) < len(choices):
            raise ValidationError({"options": _("Two choices are the same.")})

    def _choices(self) -> list[tuple[str, str, str]]:
        """Each one's value, English and Chinese."""
        lines = self.options.splitlines() if self.input == Input.CHOICE else []
        split = (list(filter(None, map(str.strip, re.split("[|｜]", line, maxsplit=2)))) for line in lines)
        return [(parts[0], parts[-2:][0], parts[-1]) for parts in split if parts]


class LetterTemplate(TenantModel):
    type = models.ForeignKey(RequestType, models.CASCADE, related_name="templates", verbose_name=_("request type"))
    language = models.CharField(_("language"), max_length=2, choices=[("zh", "简体中文"), ("en", "English")])
    # Empty for the shipped one, until that is first used.
    revision = models.ForeignKey(Revision, models.RESTRICT, null=True, related_name="+", editable=False)

    class Meta:
        ordering = ["type_id", "language"]
        constraints = [models.UniqueConstraint(fields=["type", "language"], name="one_template_per_language")]
        verbose_name = _("letter template")
        verbose_name_plural = _("letter templates")

    def __str__(self) -> str:
        return f"{self.type} · {self.get_language_display()}"
