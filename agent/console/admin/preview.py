from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent.console.curation.trials import Asker, preview_question
from agent.knowledge.admin.fields import AudienceForm, GroupsField
from agent.knowledge.admin.pages import find_version, show
from agent.knowledge.exclusions import newest_drafts
from agent.knowledge.models import Version


class PreviewForm(AudienceForm):
    question = forms.CharField(label=_("Question"), max_length=500, widget=widgets.UnfoldAdminTextInputWidget)
    groups = GroupsField(label=_("The employee's groups"), help_text=_("For example managers."))
    with_drafts = forms.BooleanField(
        label=_("As if every draft were published"), required=False, widget=widgets.UnfoldBooleanWidget
    )
    field_order = ["question"]


def preview(request: HttpRequest) -> HttpResponse:
    asked_for = request.GET.get("version", "")
    version = find_version(int(asked_for), ready=True) if asked_for.isdecimal() and len(asked_for) < 18 else None
    document = version.document if version else None
    initial = {name: document.serializable_value(name) for name in ("tenant", "region_path", "groups") if document}
    form, result = PreviewForm(request.POST or None, initial=initial), None
    if form.is_valid():
        data = form.cleaned_data
        asker = Asker(data["tenant"], data["region_path"], data["groups"])
        result = preview_question(data["question"], asker, _drafts(asker, version, data["with_drafts"]))
    title = _("Preview as an employee")
    return show(request, "knowledge/preview.html", title, form=form, version=version, result=result)


def _drafts(asker: Asker, version: Version | None, with_all: bool) -> list[int]:
    chosen = dict(newest_drafts(asker.tenant.pk).values_list("document_id", "pk")) if with_all else {}
    if version:
        chosen[version.document_id] = version.pk
    return list(chosen.values())
