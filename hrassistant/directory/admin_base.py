"""The base of every admin page that shows tenant data."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.db import models
from django.forms import HiddenInput, ModelChoiceField
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from unfold import decorators

from hrassistant.directory.admin_forms import GuardedAdmin
from hrassistant.directory.admin_paging import LookaheadPaginator
from hrassistant.directory.form_guard import Stake
from hrassistant.directory.models import Role, Tenant
from hrassistant.directory.roles import tenants_with_role
from hrassistant.directory.scope import TenantModel, active_tenant_ids, has_several_tenants

# Unfold's annotation refuses a lazy translation, which it handles well.
display: Callable[..., Callable[[Callable[..., Any]], Callable[..., Any]]] = decorators.display


class TenantFilter(admin.SimpleListFilter):
    """Use this rather than "tenant", which would name tenants that the user has no role in."""

    title = _("tenant")
    parameter_name = "tenant"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not (has_several_tenants() or self.value()):
            return []
        return [(tenant.slug, str(tenant)) for tenant in Tenant.objects.filter(pk__in=active_tenant_ids())]

    def queryset(self, request: HttpRequest, queryset: models.QuerySet[Any]) -> models.QuerySet[Any]:
        return queryset.filter(tenant__slug=self.value()) if self.value() else queryset


class RoleAdmin(GuardedAdmin):
    """Access comes from per-tenant roles, not Django permissions. With no roles declared, nobody gets in."""

    view_roles: ClassVar[tuple[Role, ...]] = ()
    change_roles: ClassVar[tuple[Role, ...]] = ()
    tenant_lookup: ClassVar[str] = "tenant_id"
    show_full_result_count = False
    list_before_template: Any = None

    def viewable_tenants(self, request: HttpRequest) -> frozenset[int]:
        return tenants_with_role(request.user, *self.view_roles, *self.change_roles)

    def changeable_tenants(self, request: HttpRequest) -> frozenset[int]:
        return tenants_with_role(request.user, *self.change_roles)

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        rows: models.QuerySet[Any] = super().get_queryset(request)
        return rows.filter(**{f"{self.tenant_lookup}__in": self.viewable_tenants(request)})

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = super().get_list_display(request)
        return columns if has_several_tenants() else _without_tenant(columns)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if obj is None or has_several_tenants():
            return fieldsets
        if self.has_change_permission(request, obj) and "tenant" not in self.get_readonly_fields(request, obj):
            return fieldsets  # The form needs its hidden field.
        return [(title, {**each, "fields": _without_tenant(each["fields"])}) for title, each in fieldsets]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._covers(self.viewable_tenants(request), obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(self.changeable_tenants(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._covers(self.changeable_tenants(request), obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._covers(self.changeable_tenants(request), obj)

    def formfield_for_foreignkey(
        self, db_field: "models.ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        tenant_ids, target = self.changeable_tenants(request), db_field.related_model
        if target is Tenant:
            kwargs.setdefault("queryset", Tenant.objects.filter(pk__in=tenant_ids))
            if len(tenant_ids) == 1:
                kwargs.setdefault("initial", min(tenant_ids))
            if not has_several_tenants():
                kwargs.setdefault("widget", HiddenInput)
        elif isinstance(target, type) and issubclass(target, TenantModel):
            kwargs.setdefault("queryset", target.objects.filter(tenant_id__in=tenant_ids))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def _covers(self, tenant_ids: frozenset[int], obj: Any) -> bool:
        if obj is None:
            return bool(tenant_ids)
        for step in self.tenant_lookup.split("__"):
            obj = getattr(obj, step)
        return obj in tenant_ids


def _without_tenant(names: Sequence[Any]) -> list[Any]:
    return [_without_tenant(each) if isinstance(each, tuple | list) else each for each in names if each != "tenant"]


class ReadOnlyRoleAdmin(RoleAdmin):
    """For records. `change_roles` then only decides who may run the page's own actions."""

    def stakes(self) -> dict[str, Stake]:
        """A record has no form of Django's."""
        return {name: stake for name, stake in super().stakes().items() if name == self.url_name("changelist")}

    def get_paginator(
        self, request: HttpRequest, queryset: models.QuerySet[Any], per_page: int, *args: Any, **kwargs: Any
    ) -> LookaheadPaginator:
        return LookaheadPaginator(queryset, per_page, request.GET.get(PAGE_VAR, ""))

    def record_or_404(self, request: HttpRequest, object_id: str) -> Any:
        """A record that the user may not see looks like one that does not exist."""
        record = self.get_object(request, object_id)
        if record is None:
            raise Http404
        return record

    def record_page(self, request: HttpRequest, template: str, record: Any, context: dict[str, Any]) -> HttpResponse:
        frame = {**self.admin_site.each_context(request), "opts": self.opts, "original": record, "title": str(record)}
        return TemplateResponse(request, template, frame | context)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
