"""The Insights page stands where the list of inputs would. Each tenant's inputs have Django's own form."""

from typing import Any, TypeVar
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from agent.console.insights.export import export
from agent.console.insights.figures import Insights
from agent.console.insights.models import READERS, Inputs, Report
from agent.console.insights.periods import Almanac, Period, Unit
from agent.desk.access import name_of
from agent.desk.admin.forms import PeopleField
from hrassistant.directory.admin_base import RoleAdmin
from hrassistant.directory.audit import record_audit
from hrassistant.directory.models import Region, Role, StaffRole, Tenant
from hrassistant.directory.roles import staff_user, tenants_with_role

ROWS_ON_THE_PAGE = 10
UNITS = {Unit.MONTH: gettext_lazy("Months"), Unit.QUARTER: gettext_lazy("Quarters"), Unit.WEEK: gettext_lazy("Weeks")}

Choice = TypeVar("Choice")


class NotOffered(Exception):
    """The address names a tenant, period or region that this user cannot choose. The message says which."""


class InputsForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        tenant_id = data["tenant"].pk if data.get("tenant") else self.instance.tenant_id
        for user in data.get("recipients", ()):
            if tenant_id and tenant_id not in tenants_with_role(user, *READERS):
                self.add_error(
                    "recipients", _("%(name)s may not read this tenant's insights.") % {"name": name_of(user)}
                )
        for given, needed in [
            ("input_price", "output_price"),
            ("output_price", "input_price"),
            ("minutes_per_request", "minutes_per_answer"),
        ]:
            if data.get(given) is not None and data.get(needed) is None and needed not in self.errors:
                self.add_error(needed, _("The formula needs this too. It can be 0."))
        return super().clean() or data


@admin.register(Inputs)
class InsightsAdmin(RoleAdmin):
    view_roles = READERS
    change_roles = (Role.PEOPLE_TEAM,)
    form = InputsForm
    actions = None
    show_add_link = False
    fieldsets = [
        (None, {"fields": ["tenant"]}),
        (gettext_lazy("Hours saved"), {"fields": ["minutes_per_answer", "minutes_per_request"]}),
        (gettext_lazy("Model cost"), {"fields": ["input_price", "output_price", "currency"]}),
        (gettext_lazy("Weekly summary"), {"fields": ["recipients"]}),
    ]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.export_view)
        return [path("export/", view, name=self.url_name("export")), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        tenants = self._tenants(request)
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": _("Insights")}
        try:
            almanac, insights = _chosen(request, tenants, ROWS_ON_THE_PAGE)
        except NotOffered as refusal:
            status = 404 if request.GET.keys() & {"tenant", "period", "region"} else 200
            return TemplateResponse(request, "insights/refusal.html", context | {"refusal": refusal}, status=status)
        tenant, region = insights.tenant, insights.region
        view = {"tenant": tenant.slug, "period": insights.period.key, "region": region.path if region else ""}
        context |= {
            "insights": insights,
            "tenants": tenants,
            "regions": Region.objects.filter(tenant=tenant),
            "periods": [
                (name, [each for each in almanac.periods if each.unit == unit]) for unit, name in UNITS.items()
            ],
            "export_link": f"{reverse('admin:insights_inputs_export')}?{urlencode(view)}",
            "inputs_link": self._inputs_link(insights.inputs) if tenant.pk in self.changeable_tenants(request) else "",
        }
        return TemplateResponse(request, "insights/page.html", context)

    def export_view(self, request: HttpRequest) -> HttpResponse:
        try:
            _almanac, insights = _chosen(request, self._tenants(request))
        except NotOffered:
            return redirect(f"{reverse('admin:insights_inputs_changelist')}?{request.GET.urlencode()}")
        period, region = insights.period.key, insights.region.path if insights.region else ""
        record_audit(staff_user(request), "insights.exported", insights.tenant, period=period, region=region)
        return export(insights)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.many_to_many:  # Without Django's menu for adding an account.
            return self.formfield_for_manytomany(db_field, request, **kwargs)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        roles = StaffRole.objects.filter(tenant_id__in=self.changeable_tenants(request), role__in=READERS)
        readers = User.objects.filter(Q(pk__in=roles.values("user")) | Q(is_superuser=True), is_active=True)
        return PeopleField(
            readers.filter(staff_profile__slack_user_id__regex=r"\S").order_by("username"),
            label=db_field.verbose_name.capitalize(),
            help_text=db_field.help_text,
            required=False,
            widget=UnfoldAdminCheckboxSelectMultipleWidget,
        )

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        record_audit(staff_user(request), "insights.inputs_saved", form.instance, changed=form.changed_data)

    def response_post_save_add(self, request: HttpRequest, obj: Inputs) -> Any:
        return self.response_post_save_change(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: Inputs) -> Any:
        return redirect(f"{reverse('admin:insights_inputs_changelist')}?{urlencode({'tenant': obj.tenant.slug})}")

    def _tenants(self, request: HttpRequest) -> list[Tenant]:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return list(Tenant.objects.filter(pk__in=self.viewable_tenants(request)).order_by("is_demo", "slug"))

    def _inputs_link(self, inputs: Inputs) -> str:
        if inputs.pk:
            return reverse("admin:insights_inputs_change", args=[inputs.pk])
        return f"{reverse('admin:insights_inputs_add')}?tenant={inputs.tenant_id}"


def _chosen(request: HttpRequest, tenants: list[Tenant], most_rows: int | None = None) -> tuple[Almanac, Insights]:
    def choose(name: str, offered: dict[str, Choice], refusal: str) -> Choice:
        if (asked := request.GET.get(name, "")) not in offered:
            raise NotOffered(refusal % {"name": Truncator(asked.replace("\x00", "")).chars(50)})
        return offered[asked]

    by_slug = {"": tenants[0]} | {each.slug: each for each in tenants}
    tenant = choose("tenant", by_slug, _("You have no tenant named “%(name)s”."))
    almanac = Almanac.of(tenant)
    if not almanac.periods:
        raise NotOffered(_("Conversations are not kept long enough for a whole week to be counted."))
    by_key = {"": _usual_period(tenant, almanac)} | {each.key: each for each in almanac.periods}
    period = choose("period", by_key, _("“%(name)s” is not a period that has been counted and is still kept."))
    by_path: dict[str, Region | None] = {"": None} | {each.path: each for each in Region.objects.filter(tenant=tenant)}
    region = choose("region", by_path, _("This tenant has no region “%(name)s”."))
    return almanac, Insights(tenant, almanac, period, region, most_rows)


def _usual_period(tenant: Tenant, almanac: Almanac) -> Period:
    """The last whole month, which shows the most. In a tenant's first weeks, the month so far."""
    whole = next(filter(almanac.is_over, almanac.periods), almanac.periods[0])
    reports = Report.objects.filter(tenant=tenant, region=None, first_day__range=(whole.first, whole.last))
    return whole if reports.filter(figures__has_key="questions").exists() else almanac.periods[0]
