from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db import models
from django.forms import ModelChoiceField
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agent.desk.access import name_of
from agent.desk.admin.forms import PersonField, RegionField
from agent.desk.models import CompanyHoliday, RoutingRule, SavedReply
from hrassistant.directory.admin_base import RoleAdmin, TenantFilter
from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Region, Role, StaffRole
from hrassistant.directory.roles import staff_user

CASE_ROLES: tuple[Role, ...] = (Role.PEOPLE_TEAM, Role.INVESTIGATOR)


class SetupAdmin(RoleAdmin):
    change_roles = CASE_ROLES
    list_filter = [TenantFilter]
    actions = None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        action = f"{obj._meta.model_name}.{'changed' if change else 'added'}"
        record_audit(staff_user(request), action, obj, fields=form.changed_data)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        record_audit(staff_user(request), f"{obj._meta.model_name}.deleted", obj)
        super().delete_model(request, obj)


@admin.register(RoutingRule)
class RoutingRuleAdmin(SetupAdmin):
    exclude = ["shared_with"]
    list_display = ["cases_covered", "owned_by", "backed_up_by", "reply_hours", "resolve_hours", "tenant"]
    list_select_related = ["tenant", "region", "owner", "backup"]
    list_before_template = "desk/routing_help.html"  # type: ignore[assignment]

    @admin.display(description=_("cases"))
    def cases_covered(self, rule: RoutingRule) -> str:
        return str(rule)

    @admin.display(description=_("owner"))
    def owned_by(self, rule: RoutingRule) -> str:
        return name_of(rule.owner)

    @admin.display(description=_("backup"))
    def backed_up_by(self, rule: RoutingRule) -> str | None:
        return name_of(rule.backup) if rule.backup else None

    def formfield_for_foreignkey(
        self, db_field: "models.ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        if db_field.related_model is User:
            grants = StaffRole.objects.filter(tenant_id__in=self.changeable_tenants(request), role__in=CASE_ROLES)
            works_here = models.Q(pk__in=grants.values("user_id")) | models.Q(is_superuser=True)
            kwargs |= {"queryset": User.objects.filter(works_here, is_active=True), "form_class": PersonField}
        elif db_field.related_model is Region:
            kwargs["form_class"] = RegionField
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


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

    def formfield_for_foreignkey(
        self, db_field: "models.ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        if db_field.related_model is Region:
            kwargs["form_class"] = RegionField
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
