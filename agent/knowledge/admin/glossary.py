from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from agent.knowledge.admin.base import AuditedCuratorAdmin
from agent.knowledge.admin.fields import NamesField
from agent.knowledge.models import GlossaryTerm
from hrassistant.directory.admin_base import TenantFilter


class GlossaryForm(forms.ModelForm[GlossaryTerm]):
    synonyms = NamesField(
        label=_("Also called"),
        help_text=_("For example annual leave, 年假. A question that uses one name also finds the others."),
    )

    def clean(self) -> dict[str, Any] | None:
        # Django skips the model's own check once the tenant is read-only.
        others = GlossaryTerm.objects.filter(tenant_id=self.instance.tenant_id).exclude(pk=self.instance.pk)
        if self.instance.pk and others.filter(term__iexact=self.cleaned_data.get("term", "")):
            self.add_error("term", _("This term is already in the glossary."))
        return super().clean()


@admin.register(GlossaryTerm)
class GlossaryAdmin(AuditedCuratorAdmin):
    form = GlossaryForm
    list_display = ["term", "synonyms", "tenant"]
    list_filter = [TenantFilter]
    search_fields = ["term", "synonyms"]
    fields = ["tenant", "term", "synonyms", "definition"]
