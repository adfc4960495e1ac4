"""The fields and forms in which a curator names an audience."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent.knowledge.models.audience import group_names
from hrassistant.directory.lookup import NotInDirectory, find_region
from hrassistant.directory.models import Region, Tenant, region_lineage
from hrassistant.directory.scope import active_tenant_ids


class RegionField(forms.ChoiceField):
    def __init__(self, **options: Any) -> None:
        options = {"label": _("Region"), "required": False, "widget": widgets.UnfoldAdminSelectWidget, **options}
        super().__init__(**options)

    def offer(self, tenant_id: int | None = None) -> None:
        regions = Region.objects.filter(tenant_id=tenant_id) if tenant_id else Region.objects.all()
        paths = {above for region in regions for above in region_lineage(region.path)} - {""}
        self.choices = [("", _("The whole tenant")), *((each, each) for each in sorted(paths))]


class NamesField(forms.CharField):
    """A list, typed with Western or Chinese commas."""

    widget = widgets.UnfoldAdminTextInputWidget

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        text = super().clean(value).translate(str.maketrans("，、；;", ",,,,"))
        names = list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))
        if any(len(name) > 100 for name in names):
            raise forms.ValidationError(_("A name can have at most 100 characters. Separate names with commas."))
        if self.required and not names:
            raise forms.ValidationError(self.error_messages["required"])
        return names

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class GroupsField(NamesField):
    def __init__(self, **options: Any) -> None:
        help_text = _("For example managers. Leave empty for everyone in the region.")
        super().__init__(**{"label": _("Only for these groups"), "required": False, "help_text": help_text, **options})

    def clean(self, value: Any) -> list[str]:
        return group_names(super().clean(value))


class AudienceForm(forms.Form):
    """A tenant, a region in it and groups. The tenant is asked for only when the curator has several."""

    tenant = forms.ModelChoiceField(Tenant.objects.none(), label=_("Tenant"), widget=widgets.UnfoldAdminSelectWidget)
    region_path = RegionField()
    groups = GroupsField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        tenant, region = self.fields["tenant"], self.fields["region_path"]
        assert isinstance(tenant, forms.ModelChoiceField)
        assert isinstance(region, RegionField)
        tenant.queryset = Tenant.objects.filter(pk__in=active_tenant_ids())
        if len(active_tenant_ids()) == 1:
            tenant.initial, tenant.disabled, tenant.widget = min(active_tenant_ids()), True, forms.HiddenInput()
        region.offer()

    def clean(self) -> dict[str, Any]:
        _check_region(self, self.cleaned_data.get("tenant"))
        return super().clean() or {}


class AddressedForm(forms.ModelForm[Any]):
    region_path = RegionField()
    groups = GroupsField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        region = self.fields["region_path"]
        assert isinstance(region, RegionField)
        region.offer(self.instance.tenant_id)

    def chosen_tenant(self) -> Tenant | None:
        tenant: Tenant | None = self.instance.tenant if self.instance.pk else self.cleaned_data.get("tenant")
        return tenant

    def clean(self) -> dict[str, Any] | None:
        _check_region(self, self.chosen_tenant())
        return super().clean()


def _check_region(form: forms.BaseForm, tenant: Tenant | None) -> None:
    try:
        if tenant:
            find_region(tenant, form.cleaned_data.get("region_path", ""))
    except NotInDirectory:
        form.add_error("region_path", _("This tenant has no such region."))
