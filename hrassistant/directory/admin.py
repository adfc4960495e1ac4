from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from django_q.models import Failure, OrmQ, Schedule, Success
from unfold.admin import StackedInline, TabularInline
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from hrassistant.directory.admin_base import ReadOnlyRoleAdmin, RoleAdmin, TenantFilter
from hrassistant.directory.admin_forms import GuardedAdmin, UnchosenByDefault
from hrassistant.directory.audit import record_audit
from hrassistant.directory.employees import save_employee, set_balances, warnings_about
from hrassistant.directory.form_guard import Fact, Stake
from hrassistant.directory.models import (
    AuditEntry,
    Employee,
    LeaveBalance,
    Region,
    Role,
    StaffProfile,
    StaffRole,
    Tenant,
)
from hrassistant.directory.regions import check_change, hours_warning, save_region
from hrassistant.directory.roles import staff_user
from hrassistant.directory.roster.values import check_balance_date
from hrassistant.directory.roster.views import import_roster_view
from hrassistant.directory.scope import tenant_scope

# Roles replace groups. django-q2's pages show arguments and tracebacks, and can run any function.
admin.site.unregister([User, Group, Failure, OrmQ, Schedule, Success])

WHO_SEES_NAMES = _("Employees see the first and last name of whoever can read or answer their case.")


class AuditedAdmin(RoleAdmin):
    change_roles = (Role.PEOPLE_TEAM,)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        self.store(obj)
        action = f"{obj._meta.model_name}.{'changed' if change else 'added'}"
        # A tenant made just now is not in the request's scope yet.
        with tenant_scope(getattr(obj, self.tenant_lookup)):
            record_audit(staff_user(request), action, obj, fields=form.changed_data)

    def store(self, row: Any) -> None:
        row.save()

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


class RegionForm(forms.ModelForm[Region]):
    def clean(self) -> dict[str, Any] | None:
        if self.instance.pk and {"tenant", "path"} <= self.cleaned_data.keys():
            check_change(self.instance, self.cleaned_data["tenant"], self.cleaned_data["path"].lower())
        return super().clean()


@admin.register(Region)
class RegionAdmin(AuditedAdmin):
    form = RegionForm
    list_display = ["path", "name", "tenant", "local_time", "hours"]
    list_filter = [TenantFilter]
    list_select_related = ["tenant"]

    def store(self, row: Region) -> None:
        save_region(row)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and "path" in form.changed_data and "tenant" not in form.changed_data:
            words = _("Its documents, rules and the regions below it have moved too. Use the new path in your files.")
            messages.info(request, words)
        if warning := hours_warning(obj):
            messages.warning(request, warning)

    @admin.display(description=_("time zone"), ordering="time_zone")
    def local_time(self, region: Region) -> str:
        return region.inherited("time_zone") if region.has_known_zone else str(_("Not set"))

    @admin.display(description=_("working hours"))
    def hours(self, region: Region) -> str:
        return f"{region.work_starts:%H:%M}–{region.work_ends:%H:%M}" if region.has_set_hours else str(_("Not set"))


class BalanceForm(forms.ModelForm[LeaveBalance]):
    def clean_as_of(self) -> Any:
        check_balance_date(self.cleaned_data["as_of"])
        return self.cleaned_data["as_of"]


class BalanceInline(TabularInline):
    """Whoever may change the employee may change these."""

    model = LeaveBalance
    form = BalanceForm
    fields = ["kind", "days", "as_of"]
    extra = 1

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.admin_site.get_model_admin(Employee).has_change_permission(request, obj))

    has_view_permission = has_add_permission = has_delete_permission = has_change_permission


@admin.register(Employee)
class EmployeeAdmin(AuditedAdmin):
    list_display = ["name", "tenant", "region", "email", "slack_user_id", "is_active"]
    list_filter = [TenantFilter, "is_active"]
    list_select_related = ["tenant", "region"]
    search_fields = ["name", "email", "slack_user_id", "employee_number"]
    autocomplete_fields = ["manager"]
    change_list_template = "directory/employee_change_list.html"

    def get_inlines(self, request: HttpRequest, obj: Any) -> list[Any]:
        # A form from before balances were kept has no rows for them, and leaves them alone.
        lacks_rows = request.method == "POST" and "balances-TOTAL_FORMS" not in request.POST
        return [] if lacks_rows else [BalanceInline]

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        rows = [each.cleaned_data for each in formset.forms if each.cleaned_data and not each.cleaned_data["DELETE"]]
        if formset.has_changed():
            balances = {row["kind"]: (row["days"], row["as_of"]) for row in rows}
            set_balances(form.instance, balances, actor=staff_user(request))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        save_employee(obj, actor=staff_user(request))
        differences = {name: (form.initial.get(name), form.cleaned_data[name]) for name in form.changed_data}
        for warning in warnings_about({obj.pk: differences} if change else {}, actor=staff_user(request)):
            messages.warning(request, warning)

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


class RoleInline(UnchosenByDefault, TabularInline):  # type: ignore[misc]
    model = StaffRole
    extra = 1

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "tenant" and len(tenants := Tenant.objects.all()[:2]) == 1:
            kwargs |= {"initial": tenants[0].pk, "widget": forms.HiddenInput}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


class ProfileInline(StackedInline):
    model = StaffProfile
    can_delete = False


@admin.register(User)
class StaffAdmin(UserAdmin[User], GuardedAdmin):  # type: ignore[misc]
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
    add_fieldsets: Any = (
        (None, {"fields": ["username", "first_name", "last_name", "email"], "description": WHO_SEES_NAMES}),
        (_("Access"), {"fields": ["usable_password", "password1", "password2"]}),
    )

    def stakes(self) -> dict[str, Stake]:
        password = self.stake_in_row(lambda request, user: {"password": Fact(_("password"), user.password)})
        return super().stakes() | {"auth_user_password_change": password}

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
        if not form.instance.get_full_name() and grants.filter(role__in=[Role.PEOPLE_TEAM, Role.INVESTIGATOR]):
            messages.warning(request, _("This account has no name, so employees will be shown its username."))
