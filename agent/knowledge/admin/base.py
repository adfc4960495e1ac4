"""What the curators' lists and forms share."""

from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold import widgets

from hrassistant.directory.admin_base import RoleAdmin
from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Role
from hrassistant.directory.roles import staff_user
from hrassistant.directory.scope import tenant_scope


class DayInput(widgets.UnfoldAdminTextInputWidget):
    """The browser's own date picker. The admin's warns of time zones, which do not matter to a whole day."""

    input_type = "date"

    def format_value(self, value: Any) -> str | None:
        return str(value) if value else None  # The browser wants 2027-01-31, whatever the language.


class CuratorAdmin(RoleAdmin):
    change_roles = (Role.CURATOR,)

    def formfield_for_dbfield(self, db_field: "models.Field[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, models.DateField):
            kwargs["widget"] = DayInput
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), *(["tenant"] if obj else [])]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with tenant_scope(*self.changeable_tenants(request)):
            return super().changeform_view(request, *args, **kwargs)


class AuditedCuratorAdmin(CuratorAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        self._audit(request, obj, "changed" if change else "added")

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self._audit(request, obj, "deleted")
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def _audit(self, request: HttpRequest, obj: Any, event: str) -> None:
        record_audit(staff_user(request), f"{obj._meta.model_name}.{event}", obj)
