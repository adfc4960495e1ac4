from datetime import date

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent.desk.models.cases import DEFAULT_REPLY_HOURS, DEFAULT_RESOLVE_HOURS, Topic
from agent.desk.models.labels import tidy_keywords
from hrassistant.directory.models import Region, Role
from hrassistant.directory.roles import tenants_with_role
from hrassistant.directory.scope import TenantModel

HOURS = [MinValueValidator(1), MaxValueValidator(2000)]
LONGEST_HOLIDAY_DAYS = 62
LONGEST_ABSENCE_DAYS = 400
NOT_ON_THE_DESK = _("This person does not work on this tenant's cases.")


def works_on_cases(user: User, tenant_id: int) -> bool:
    return tenant_id in tenants_with_role(user, Role.PEOPLE_TEAM, Role.INVESTIGATOR)


class RoutingRule(TenantModel):
    region = models.ForeignKey(
        Region,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("region"),
        help_text=_("Covers the regions below it too. Leave empty for everywhere."),
    )
    topic = models.CharField(
        _("topic"), max_length=20, choices=Topic, blank=True, help_text=_("Leave empty for every topic.")
    )
    keywords = ArrayField(
        models.CharField(max_length=100),
        verbose_name=_("keywords"),
        default=list,
        blank=True,
        help_text=_("If you give any, the question must hold one of them. Separate them with commas."),
    )
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        related_name="+",
        verbose_name=_("owner"),
        help_text=_("A rule is passed over for a case that its owner may not read."),
    )
    shared_with = models.ManyToManyField(
        settings.AUTH_USER_MODEL,
        blank=True,
        related_name="+",
        verbose_name=_("shared with"),
        help_text=_("Each new case goes to whichever of these and the owner has the fewest that need a reply."),
    )
    backup = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("backup"),
        help_text=_("Also alerted about urgent and overdue cases."),
    )
    reply_hours = models.PositiveSmallIntegerField(
        _("working hours to reply"), default=DEFAULT_REPLY_HOURS, validators=HOURS
    )
    resolve_hours = models.PositiveSmallIntegerField(
        _("working hours to resolve"), default=DEFAULT_RESOLVE_HOURS, validators=HOURS
    )

    class Meta:
        ordering = ["tenant_id", "pk"]
        verbose_name = _("routing rule")
        verbose_name_plural = _("routing rules")

    def __str__(self) -> str:
        conditions = [str(self.region or ""), self.get_topic_display(), ", ".join(self.keywords)]
        return " · ".join(filter(None, conditions)) or str(_("Fallback: every other case"))

    def clean(self) -> None:
        self.keywords = tidy_keywords(self.keywords)
        problems = {}
        if self.region and self.region.tenant_id != self.tenant_id:
            problems["region"] = _("This region belongs to another tenant.")
        for field in ("owner", "backup"):
            user = getattr(self, field, None)
            if user and not works_on_cases(user, self.tenant_id):
                problems[field] = NOT_ON_THE_DESK
        if self.resolve_hours and self.reply_hours and self.resolve_hours < self.reply_hours:
            problems["resolve_hours"] = _("Allow at least as long to resolve as to reply.")
        if problems:
            raise ValidationError(problems)


class Absence(TenantModel):
    """Days on which a staff member's work goes to their cover. It holds no reason, since colleagues read it."""

    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("who"))
    first_day = models.DateField(_("first day"))
    last_day = models.DateField(_("last day"), help_text=_("Both days count, in the tenant's time zone."))
    cover = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("covered by"),
        help_text=_("A cover gains no right to read. What they may not read goes to the rest of the team."),
    )
    # Whoever saved it last. A private case follows only what one of its own readers has entered.
    entered_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    class Meta:
        ordering = ["-last_day", "pk"]
        verbose_name = _("absence")
        verbose_name_plural = _("away dates")

    def __str__(self) -> str:
        return f"{self.person.get_full_name() or self.person.get_username()} · {self.first_day} – {self.last_day}"

    def clean(self) -> None:
        person, problems = getattr(self, "person", None), {}
        for field, user in (("person", person), ("cover", self.cover)):
            if user and self.tenant_id and not works_on_cases(user, self.tenant_id):
                problems[field] = NOT_ON_THE_DESK
        if person and person == self.cover:
            problems["cover"] = _("Nobody can cover for themselves.")
        if self.first_day and self.last_day:
            theirs = Absence.objects.filter(tenant_id=self.tenant_id, person=person).exclude(pk=self.pk)
            if self.last_day < self.first_day:
                problems["last_day"] = _("The last day is before the first.")
            elif (self.last_day - self.first_day).days >= LONGEST_ABSENCE_DAYS:
                problems["last_day"] = _("This is more than 400 days. Check the year.")
            elif theirs.filter(first_day__lte=self.last_day, last_day__gte=self.first_day).exists():
                problems["first_day"] = _("This person is already away on some of these days.")
        if problems:
            raise ValidationError(problems)


class SavedReply(TenantModel):
    title = models.CharField(_("title"), max_length=100)
    text = models.TextField(_("text"), help_text=_("{name} becomes the employee's name, and {number} the case number."))

    class Meta:
        ordering = ["title"]
        verbose_name = _("saved reply")
        verbose_name_plural = _("saved replies")

    def __str__(self) -> str:
        return self.title


class CompanyHoliday(TenantModel):
    """Days on which the company departs from its country's calendar."""

    name = models.CharField(_("name"), max_length=100)
    name_zh = models.CharField(_("name in Chinese"), max_length=100, blank=True)
    region = models.ForeignKey(
        Region,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("region"),
        help_text=_("Covers the regions below it too. Leave empty for everywhere."),
    )
    first_day = models.DateField(_("first day"))
    last_day = models.DateField(_("last day"), null=True, blank=True, help_text=_("Leave empty for a single day."))
    is_worked = models.BooleanField(
        _("worked instead"),
        default=False,
        help_text=_("For a make-up working day, or a public holiday that the company does not take."),
    )

    class Meta:
        ordering = ["-first_day", "pk"]
        verbose_name = _("company holiday")
        verbose_name_plural = _("company holidays")

    def __str__(self) -> str:
        return self.name

    @property
    def ends(self) -> date:
        return self.last_day or self.first_day

    def clean(self) -> None:
        if self.region and self.region.tenant_id != self.tenant_id:
            raise ValidationError({"region": _("This region belongs to another tenant.")})
        if self.first_day and self.ends < self.first_day:
            raise ValidationError({"last_day": _("The last day is before the first.")})
        if self.first_day and (self.ends - self.first_day).days >= LONGEST_HOLIDAY_DAYS:
            raise ValidationError({"last_day": _("This is more than two months. Check the year.")})
