"""The rules that set stages, under an overview of each tenant with its pause switch."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agent.slack.cutover import stages
from agent.slack.cutover.models import StageRule
from agent.slack.cutover.pause import NotPaused, kept_messages, pause, pause_of, resume
from agent.slack.cutover.status import forward_warnings
from agent.slack.models.inbox import CutoverStage
from hrassistant.directory.admin_base import RoleAdmin, TenantFilter, display
from hrassistant.directory.form_guard import Fact, Stake, State
from hrassistant.directory.models import Role, Tenant
from hrassistant.directory.roles import staff_user

STAGE_COLOURS = {CutoverStage.LEGACY: "warning", CutoverStage.SHADOW: "info", CutoverStage.LIVE: "success"}
STAGE_NAMES = {CutoverStage.LEGACY: _("Legacy"), CutoverStage.SHADOW: _("Shadow"), CutoverStage.LIVE: _("Live")}
TARGET_FIELDS = ["tenant", "region", "group", "employee"]


class RuleForm(forms.ModelForm[StageRule]):
    def clean(self) -> dict[str, Any] | None:
        data = self.cleaned_data
        if self.instance.pk or self.errors:
            return data
        try:
            target = stages.target_of(data["tenant"], data["region"], data["group"], data["employee"])
            stages.check_target(data["tenant"], target)
        except stages.BadTarget as error:
            raise forms.ValidationError(str(error)) from None
        if StageRule.objects.filter(tenant=data["tenant"], **target).exists():
            raise forms.ValidationError(_("There is a rule for these people already. Change that one."))
        return data | target


@admin.register(StageRule)
class StageRuleAdmin(RoleAdmin):
    change_roles = (Role.PEOPLE_TEAM,)
    form = RuleForm
    fields = [*TARGET_FIELDS, "stage"]
    autocomplete_fields = ["employee"]
    list_display = ["who", "tenant", "stage_label", "changed_at"]
    list_filter = ["stage", TenantFilter]
    list_select_related = ["tenant", "employee"]
    list_before_template = "cutover/overview.html"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.switch))
        return [path("switch/", view, name="cutover_switch"), *super().get_urls()]

    def stakes(self) -> dict[str, Stake]:
        return super().stakes() | {"cutover_switch": self._switches}

    def _switches(self, request: HttpRequest) -> State:
        """Pausing is never stopped: it can only be meant for an assistant that is running."""
        state = {}
        for tenant in Tenant.objects.filter(pk__in=self.changeable_tenants(request)):
            paused, rules = pause_of(tenant.pk), StageRule.objects.filter(tenant=tenant).order_by("pk")
            state[f"resume {tenant.slug}"] = Fact(_("the pause"), paused and paused.since.timestamp())
            state[f"roll_back {tenant.slug}"] = Fact(_("the stages"), list(rules.values_list("pk", "stage")))
        pressed = f"{request.POST.get('do')} {request.POST.get('tenant')}"
        is_switching = request.method == "POST" and "do" in request.POST
        return {key: fact for key, fact in state.items() if key == pressed or not is_switching}

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return TARGET_FIELDS if obj else []

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        tenant_ids = self.changeable_tenants(request)
        overview: dict[str, Any] = {
            "tenants": [_overview(tenant) for tenant in Tenant.objects.filter(pk__in=tenant_ids)],
            "warnings": forward_warnings(tenant_ids),
            "forwards_to_old_bot": bool(settings.OLD_BOT_URL),
        }
        return super().changelist_view(request, overview | (extra_context or {}))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        target = {"region": obj.region, "group": obj.group, "employee": obj.employee}
        obj.pk = stages.set_stage(obj.tenant, obj.stage, actor=staff_user(request), **target).pk

    def delete_model(self, request: HttpRequest, obj: StageRule) -> None:
        stages.clear_stage(obj, actor=staff_user(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[StageRule]) -> None:
        for rule in queryset:
            self.delete_model(request, rule)

    def switch(self, request: HttpRequest) -> HttpResponse:
        allowed, actor = Tenant.objects.filter(pk__in=self.changeable_tenants(request)), staff_user(request)
        tenant = get_object_or_404(allowed, slug=request.POST.get("tenant", "").replace("\x00", ""))
        match request.POST.get("do"):
            case "pause":
                pause(tenant, actor=actor)
                messages.success(request, _("The assistant is paused. Questions are kept until you resume."))
            case "resume":
                self._resume(request, tenant)
            case "roll_back":
                stages.move_everyone(tenant, CutoverStage.LEGACY, actor=actor)
                messages.success(request, _("Everyone is back with the old bot, from their next message on."))
            case _:
                return HttpResponseBadRequest()
        return HttpResponseRedirect(reverse("admin:cutover_stagerule_changelist"))

    def _resume(self, request: HttpRequest, tenant: Tenant) -> None:
        try:
            kept = resume(tenant, actor=staff_user(request))
        except NotPaused:
            messages.warning(request, _("The assistant was not paused."))
        else:
            messages.success(request, _("Resumed. Kept messages now waiting for a reply: %(count)d.") % {"count": kept})

    @display(description=_("who"))
    def who(self, rule: StageRule) -> str:
        return str(rule)

    @display(description=_("stage"), label=STAGE_COLOURS)
    def stage_label(self, rule: StageRule) -> tuple[str, str]:
        return rule.stage, str(STAGE_NAMES[CutoverStage(rule.stage)])


def _overview(tenant: Tenant) -> dict[str, Any]:
    counts = [(stage, STAGE_NAMES[stage], count) for stage, count in stages.headcount(tenant).items()]
    return {"tenant": tenant, "counts": counts, "pause": pause_of(tenant.pk), "kept": kept_messages(tenant.pk)}
