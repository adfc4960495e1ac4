"""Who is in which stage, and which rule put them there."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agent.slack.cutover.admin.rules import STAGE_COLOURS, STAGE_NAMES
from agent.slack.cutover.models import StagedEmployee, StageRule
from agent.slack.cutover.stages import set_stage, with_stages
from agent.slack.models.inbox import CutoverStage
from hrassistant.directory.admin_base import ReadOnlyRoleAdmin, TenantFilter, display
from hrassistant.directory.models import Role
from hrassistant.directory.roles import staff_user


class StageFilter(admin.SimpleListFilter):
    title = _("stage")
    parameter_name = "stage"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(stage.value, str(name)) for stage, name in STAGE_NAMES.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        return queryset.filter(stage=self.value()) if self.value() in CutoverStage.values else queryset.none()


@admin.register(StagedEmployee)
class StagedEmployeeAdmin(ReadOnlyRoleAdmin):
    change_roles = (Role.PEOPLE_TEAM,)
    list_display = ["name", "stage_label", "decided_by", "region", "tenant", "slack_member"]
    list_display_links = None
    fields = ["name", "region", "stage_label", "decided_by"]
    list_filter = [StageFilter, TenantFilter]
    list_select_related = ["region", "tenant"]
    list_per_page = 50
    search_fields = ["name", "email", "slack_user_id"]
    actions = ["make_legacy", "make_shadow", "make_live"]
    # Counting for each filter would work out everyone's stage several times over.
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return with_stages(super().get_queryset(request).filter(is_active=True))

    def row_state(self, row: Any) -> object:
        return row.stage

    @display(description=_("stage"), label=STAGE_COLOURS)
    def stage_label(self, employee: Any) -> tuple[str, str]:
        return employee.stage, str(STAGE_NAMES[CutoverStage(employee.stage)])

    @display(description=_("decided by"))
    def decided_by(self, employee: Any) -> str:
        rule = StageRule.objects.filter(pk=employee.rule_id).first() if employee.rule_id else None
        return str(rule or _("No rule"))

    @display(description=_("Slack member ID"))
    def slack_member(self, employee: StagedEmployee) -> str:
        return employee.slack_user_id or str(_("Not matched yet, so left with the old bot if there is one"))

    @admin.action(description=_("Move to legacy: the old bot replies"))
    def make_legacy(self, request: HttpRequest, employees: QuerySet[StagedEmployee]) -> None:
        self._move(request, employees, CutoverStage.LEGACY)

    @admin.action(description=_("Move to shadow: our answers are only recorded"))
    def make_shadow(self, request: HttpRequest, employees: QuerySet[StagedEmployee]) -> None:
        self._move(request, employees, CutoverStage.SHADOW)

    @admin.action(description=_("Move to live: this assistant replies"))
    def make_live(self, request: HttpRequest, employees: QuerySet[StagedEmployee]) -> None:
        self._move(request, employees, CutoverStage.LIVE)

    @transaction.atomic
    def _move(self, request: HttpRequest, employees: QuerySet[StagedEmployee], stage: CutoverStage) -> None:
        for employee in employees:
            set_stage(employee.tenant, stage, actor=staff_user(request), employee=employee)
        messages.success(request, _("Employees moved: %(count)d.") % {"count": len(employees)})
