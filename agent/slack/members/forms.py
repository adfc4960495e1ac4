from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from agent.slack.members.models import SlackMember
from agent.slack.members.unmatched import lacks_slack_account
from hrassistant.directory.models import Employee, Region
from hrassistant.directory.scope import has_several_tenants

MOST_CANDIDATES = 500


class RegionField(forms.ModelChoiceField[Region]):
    def label_from_instance(self, region: Region) -> str:
        tenant = str(region.tenant) if has_several_tenants() else ""
        return " · ".join(filter(None, [tenant, region.path, region.name]))


class EmployeeField(forms.ModelChoiceField[Employee]):
    def label_from_instance(self, employee: Employee) -> str:
        place = f"{employee.tenant.slug}: {employee.region}" if has_several_tenants() else str(employee.region)
        facts = [employee.name, employee.email, place]
        return " · ".join(filter(None, [*facts, "" if employee.is_active else str(_("inactive"))]))


class AddForm(forms.Form):
    name = forms.CharField(label=_("Full name"), max_length=200, widget=UnfoldAdminTextInputWidget)
    region = RegionField(
        None,
        label=_("Tenant and region"),
        widget=UnfoldAdminSelectWidget,
        help_text=_("This decides which policies the person is told about."),
    )

    def __init__(self, member: SlackMember, tenant_ids: frozenset[int], data: Any = None) -> None:
        super().__init__(data, initial={"name": member.name})
        self.member = member
        regions = Region.objects.filter(tenant_id__in=tenant_ids).select_related("tenant")
        field = self.fields["region"]
        assert isinstance(field, RegionField)
        field.queryset = regions.order_by("tenant__slug", "path")
        if not has_several_tenants():
            field.label = _("Region")

    def clean(self) -> None:
        if self.member.email and Employee.unscoped.filter(email__iexact=self.member.email).exists():
            raise ValidationError(_("This email address is on the roster already. Link the account to that employee."))


class LinkForm(forms.Form):
    employee = EmployeeField(None, label=_("Employee"), widget=UnfoldAdminSelectWidget)

    def __init__(self, member: SlackMember, tenant_ids: frozenset[int], data: Any = None) -> None:
        super().__init__(data)
        unlinked = Employee.objects.filter(lacks_slack_account(), tenant_id__in=tenant_ids)
        alike = Q(name__iexact=member.name) | (Q(email__iexact=member.email) & ~Q(email=""))
        others = unlinked.filter(is_active=True).values("pk")[:MOST_CANDIDATES]
        self.candidates = unlinked.filter(alike | Q(pk__in=others)).select_related("tenant", "region")
        field = self.fields["employee"]
        assert isinstance(field, EmployeeField)
        field.queryset = self.candidates
