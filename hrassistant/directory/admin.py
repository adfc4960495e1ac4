from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from django_q.models import Failure, OrmQ, Schedule, Success
from unfold.admin import ModelAdmin, StackedInline, TabularInline
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from hrassistant.directory.admin_base import ReadOnlyRoleAdmin, RoleAdmin, TenantFilter
from hrassistant.directory.audit import record_audit
from hrassistant.directory.employees import save_employee
from hrassistant.directory.models import AuditEntry, Employee, Region, Role, StaffProfile, StaffRole, Tenant
from hrassistant.directory.roles import staff_user
from hrassistant.directory.roster.views import import_roster_view
from hrassistant.directory.scope import tenant_scope

# Roles replace groups. django-q2's pages show arguments and tracebacks, and can run any function.
admin.site.unregister([User, Group, Failure, OrmQ, Schedule, Success])


class AuditedAdmin(RoleAdmin):
    change_roles = (Role.PEOPLE_TEAM,)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        action = f"{obj._meta.model_name}.{'changed' if change else 'added'}"
        # A tenant made just now is not in the request's scope yet.
        with tenant_scope(getattr(obj, self.tenant_lookup)):
            record_audit(staff_user(request), action, obj, fields=form.changed_data)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Tenant)
class TenantAdmin(AuditedAdmin):
    tenant_lookup = "pk"
    list_display = ["name", "slug", "time_zone"]
    # Thread memory waits for a check of the workspace's real events (rule O4), so it is no form field.
    readonly_fields = ["memory_mode"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_add_permission(request) or super().has_view_permission(request, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(request.user.is_superuser)


@admin.register(Region)
class RegionAdmin(AuditedAdmin):
    list_display = ["path", "name", "tenant", "time_zone"]
    list_filter = [TenantFilter]


@admin.register(Employee)
class EmployeeAdmin(AuditedAdmin):
    list_display = ["name", "tenant", "region", "email", "slack_user_id", "is_active"]
    list_filter = [TenantFilter, "is_active"]
    list_select_related = ["tenant", "region"]
    search_fields = ["name", "email", "slack_user_id"]
    change_list_template = "directory/employee_change_list.html"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        save_employee(obj, actor=staff_user(request))

    def get_urls(self) -> list[URLPattern]:
        upload = path("import/", self.admin_site.admin_view(import_roster_view), name="directory_employee_import")
        return [upload, *super().get_urls()]


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyRoleAdmin):
    view_roles = (Role.AUDITOR,)
    list_display = ["at", "actor_name", "action", "subject", "tenant"]
    list_filter = [TenantFilter]
    list_select_related = ["tenant"]
    fields = ["at", "tenant", "actor_name", "action", "subject", "details"]
    search_fields = ["action", "subject", "actor_name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return super().get_queryset(request).filter(is_confidential=False)


class RoleInline(TabularInline):
    model = StaffRole
    extra = 1


class ProfileInline(StackedInline):
    model = StaffProfile
    can_delete = False


@admin.register(User)
class StaffAdmin(UserAdmin[User], ModelAdmin):  # type: ignore[misc]
    """Only superusers manage accounts: nobody else is given Django permissions."""

    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    inlines = [RoleInline, ProfileInline]
    list_display = ["username", "first_name", "last_name", "is_active", "is_superuser"]
    list_filter = ["is_active"]
    fieldsets = (
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        (_("Access"), {"fields": ["is_active", "is_superuser"]}),
    )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The confirmation page would list the confidential cases that the person is shut out of. Deactivate instead.
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        grants = StaffRole.objects.filter(user=form.instance).values_list("tenant_id", "role")
        before = set(grants.all())
        super().save_related(request, form, formsets, change)
        for tenant_id, role in before ^ set(grants.all()):
            action = "role.revoked" if (tenant_id, role) in before else "role.granted"
            tenant = Tenant.objects.get(pk=tenant_id)
            record_audit(staff_user(request), action, tenant, role=role, user=form.instance.username)
