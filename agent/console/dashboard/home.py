"""The admin's home page: the parts that the user's roles call for."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent.console.dashboard import attention, charts, checklist
from agent.console.learning import gaps
from agent.console.models import Gap
from agent.console.readiness import counted_tenants
from agent.desk.access import cases_for
from agent.slack.connection import slack_problems
from agent.slack.delivery.rates import delivery_rates
from hrassistant.directory.models import Role
from hrassistant.directory.roles import staff_user, tenants_with_role
from hrassistant.sandbox.removal import can_remove_demo

PERIODS = (7, 30, 90)
DEFAULT_PERIOD = 30
TOP_GAPS = 5
# Each is filled in for the roles that may see it.
PANELS = ("case_figures", "first_replies", "knowledge_figures", "rates", "deliveries", "results")


def home_context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    user = staff_user(request)
    period = charts.Period(next((days for days in PERIODS if str(days) == request.GET.get("days")), DEFAULT_PERIOD))
    has_role = bool(tenants_with_role(user, *Role))
    context |= dict.fromkeys(PANELS)
    context |= {"title": _("Home"), "period": period, "periods": PERIODS, "has_role": has_role}
    context["slack_problems"] = slack_problems() if has_role or user.is_superuser else []
    context["needs_tenant"] = user.is_superuser and not counted_tenants().exists()
    context["can_remove_demo"] = can_remove_demo(user)
    context |= {"notices": checklist.notices_for(user), "checklists": checklist.checklists_for(user)}
    if tenants_with_role(user, Role.PEOPLE_TEAM, Role.INVESTIGATOR):
        context["case_figures"] = attention.case_figures(user)
        context["next_cases"] = attention.next_cases(user)
        context["first_replies"] = charts.first_replies(cases_for(user), period)
    if tenants_with_role(user, Role.PEOPLE_TEAM):
        context["case_figures"].append(attention.undelivered_figure(user, period.start))
    if curated := tenants_with_role(user, Role.CURATOR):
        context["knowledge_figures"] = attention.knowledge_figures(user)
        open_gaps = gaps.with_titles(Gap.objects.filter(gaps.is_open(), tenant_id__in=curated))
        context["top_gaps"] = open_gaps[:TOP_GAPS]
    audited = tenants_with_role(user, Role.PEOPLE_TEAM, Role.AUDITOR)
    if tenants_with_role(user, Role.AUDITOR):
        context["undelivered"] = attention.undelivered_figure(user, period.start)
        context["rates"] = delivery_rates(audited)
    if audited:
        context["deliveries"] = charts.deliveries_chart(audited, period)
    if tenant_ids := tenants_with_role(user, Role.PEOPLE_TEAM, Role.CURATOR, Role.AUDITOR):
        context["results"] = charts.results_chart(tenant_ids, period)
    return context
