from collections import Counter

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from agent.console.admin.corrections import told
from agent.console.admin.preview import preview
from agent.console.curation.golden import run_golden_questions
from agent.console.models import GoldenQuestion, GoldenResult
from agent.knowledge.admin.base import AuditedCuratorAdmin
from agent.knowledge.admin.fields import AddressedForm, GroupsField, RegionField
from agent.knowledge.admin.pages import attempt, curator_path, find_version, show
from hrassistant.directory.admin_base import TenantFilter
from hrassistant.directory.roles import staff_user

Status = GoldenResult.Status
SHOWN_FIRST = [Status.CHANGED, Status.FAILED, Status.WAITING, Status.SAME]


class GoldenQuestionForm(AddressedForm):
    region_path = RegionField(label=_("Asked in region"))
    groups = GroupsField(label=_("By a member of these groups"), help_text="")


@admin.register(GoldenQuestion)
class GoldenQuestionAdmin(AuditedCuratorAdmin):
    form = GoldenQuestionForm
    list_display = ["question", "expected", "tenant", "region_path"]
    list_filter = [TenantFilter]
    search_fields = ["question"]
    fields = ["tenant", "question", "region_path", "groups", "expected"]

    def get_urls(self) -> list[URLPattern]:
        return [
            curator_path("preview/", preview, "console_preview"),
            curator_path("run/<int:version_id>/", golden_run, "console_golden_run"),
            curator_path("told/<int:version_id>/", told, "console_who_was_told"),
            *super().get_urls(),
        ]


def golden_run(request: HttpRequest, version_id: int) -> HttpResponse:
    version = find_version(version_id, ready=True)
    if request.method == "POST":
        attempt(request, lambda: run_golden_questions(version, actor=staff_user(request)), _("The run has started."))
        return redirect(request.path)
    results = list(GoldenResult.objects.filter(version=version).select_related("question"))
    counts = Counter(result.status for result in results)
    return show(
        request,
        "knowledge/golden.html",
        _("Which answers would change?"),
        version=version,
        results=sorted(results, key=lambda result: SHOWN_FIRST.index(Status(result.status))),
        counts=dict.fromkeys(Status.values, 0) | counts,
        questions=GoldenQuestion.objects.filter(tenant_id=version.tenant_id).count(),
        refresh=counts[Status.WAITING] > 0,
    )
