from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models
from django.forms import ModelChoiceField, ModelForm
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from agent.desk.access import name_of
from agent.desk.admin.forms import PeopleField, PersonField, RegionField
from agent.desk.cover import is_current
from agent.desk.models import Absence, CompanyHoliday, Label, RoutingRule, SavedReply
from agent.desk.models.setup import NOT_ON_THE_DESK, works_on_cases
from agent.knowledge.admin.base import DayInput
from hrassistant.directory.admin_base import RoleAdmin, TenantFilter
from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Region, Role, StaffRole
from hrassistant.directory.roles import staff_user, tenants_with_role

CASE_ROLES: tuple[Role, ...] = (Role.PEOPLE_TEAM, Role.INVESTIGATOR)


class SetupAdmin(RoleAdmin):
    change_roles = CASE_ROLES
    list_filter = [TenantFilter]
    formfield_overrides = {models.DateField: {"widget": DayInput}}  # type: ignore[misc, assignment]
    actions = None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        action = f"{obj._meta.model_name}.{'changed' if change else 'added'}"
        record_audit(staff_user(request), action, obj, fields=form.changed_data)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        record_audit(staff_user(request), f"{obj._meta.model_name}.deleted", obj)
        super().delete_model(request, obj)

    def formfield_for_foreignkey(
        self, db_field: "models.ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        if db_field.related_model is User:
            kwargs |= {"queryset": self.desk_staff(request), "form_class": PersonField}
        elif db_field.related_model is Region:
            kwargs["form_class"] = RegionField
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def desk_staff(self, request: HttpRequest) -> models.QuerySet[User]:
        grants = StaffRole.objects.filter(tenant_id__in=self.changeable_tenants(request), role__in=CASE_ROLES)
        works_here = models.Q(pk__in=grants.values("user_id")) | models.Q(is_superuser=True)
        return User.objects.filter(works_here, is_active=True).order_by("first_name", "username")


class RoutingRuleForm(ModelForm[RoutingRule]):
    def clean_shared_with(self) -> Any:
        people, tenant = self.cleaned_data["shared_with"], self.cleaned_data.get("tenant")
        if tenant and not all(works_on_cases(person, tenant.pk) for person in people):
            raise ValidationError(NOT_ON_THE_DESK)
        return people


@admin.register(RoutingRule)
class RoutingRuleAdmin(SetupAdmin):
    form = RoutingRuleForm
    list_display = ["cases_covered", "owned_by", "backed_up_by", "reply_hours", "resolve_hours", "tenant"]
    list_select_related = ["tenant", "region", "owner", "backup"]
    list_before_template = "desk/routing_help.html"  # type: ignore[assignment]

    @admin.display(description=_("cases"))
    def cases_covered(self, rule: RoutingRule) -> str:
        return str(rule)

    @admin.display(description=_("owner"))
    def owned_by(self, rule: RoutingRule) -> str:
        return ", ".join(map(name_of, dict.fromkeys([rule.owner, *rule.shared_with.all()])))

    @admin.display(description=_("backup"))
    def backed_up_by(self, rule: RoutingRule) -> str | None:
        return name_of(rule.backup) if rule.backup else None

    def formfield_for_manytomany(
        self, db_field: "models.ManyToManyField[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> Any:
        kwargs |= {"queryset": self.desk_staff(request), "widget": UnfoldAdminCheckboxSelectMultipleWidget}
        return db_field.formfield(form_class=PeopleField, **kwargs)


@admin.register(Absence)
class AbsenceAdmin(SetupAdmin):
    list_display = ["who", "first_day", "last_day", "covered_by", "is_away_today", "tenant"]
    list_select_related = ["tenant", "person", "cover"]
    list_before_template = "desk/absence_help.html"  # type: ignore[assignment]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Anyone else could take a confidential case from its cover, by changing the entry that it follows."""
        is_theirs = obj is None or request.user.pk in (obj.person_id, obj.entered_by_id)
        return is_theirs and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"person": request.user.pk, **super().get_changeform_initial_data(request)}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.entered_by = staff_user(request)
        super().save_model(request, obj, form, change)
        for warning in _gaps_in_cover(obj):
            messages.warning(request, warning)

    @admin.display(description=_("who"), ordering="person__username")
    def who(self, absence: Absence) -> str:
        return name_of(absence.person)

    @admin.display(description=_("covered by"))
    def covered_by(self, absence: Absence) -> str | None:
        return name_of(absence.cover) if absence.cover else None

    @admin.display(description=_("away today"))
    def is_away_today(self, absence: Absence) -> str:
        return str(_("Yes") if is_current(absence) else _("No"))


def _gaps_in_cover(absence: Absence) -> Iterator[str]:
    """From roles and dates alone. A warning that turned on cases would tell that they exist."""
    person, cover, tenant_id = absence.person, absence.cover, absence.tenant_id
    names = {"person": name_of(person), "cover": name_of(cover) if cover else ""}
    meanwhile = Absence.objects.filter(
        tenant_id=tenant_id, first_day__lte=absence.last_day, last_day__gte=absence.first_day
    )
    if cover and meanwhile.filter(person=cover).exists():
        yield (
            _("%(cover)s is away on some of these days too. The work then passes to their cover, or the team.") % names
        )
    if meanwhile.filter(cover=person).exists():
        yield _("%(person)s covers for a colleague on some of these days. That work is passed on too.") % names
    for role in CASE_ROLES:
        if tenant_id not in tenants_with_role(person, role):
            continue
        if cover and tenant_id not in tenants_with_role(cover, role):
            words = _("%(cover)s lacks the role “%(role)s”, so cases that need it go to the rest of the team.")
            yield words % (names | {"role": role.label})
        if role == Role.INVESTIGATOR and absence.entered_by and not tenants_with_role(absence.entered_by, role):
            yield _("Confidential cases follow these dates only once %(person)s has saved them.") % names


@admin.register(Label)
class LabelAdmin(SetupAdmin):
    list_display = ["name", "name_zh", "kind", "rank", "is_active", "tenant"]
    list_select_related = ["tenant"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant", "kind"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(SavedReply)
class SavedReplyAdmin(SetupAdmin):
    list_display = ["title", "tenant"]
    list_select_related = ["tenant"]
    search_fields = ["title", "text"]


@admin.register(CompanyHoliday)
class CompanyHolidayAdmin(SetupAdmin):
    change_roles = (Role.PEOPLE_TEAM,)
    list_display = ["name", "first_day", "last_day", "region", "is_worked", "tenant"]
    list_select_related = ["tenant", "region"]
    search_fields = ["name", "name_zh"]
