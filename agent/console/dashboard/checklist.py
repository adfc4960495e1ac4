"""The top of the home page: what is out of order just now, and what is still missing for a pilot."""

from dataclasses import dataclass
from itertools import islice

from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agent.console.readiness import Gap, counted_tenants, readiness_of, unchecked_thread_memory
from agent.inference.embeddings import embeds_elsewhere
from agent.inference.errors import InferenceError
from agent.inference.transport import request_to, send, server_url
from agent.slack.cutover.models import Pause
from agent.slack.cutover.status import cutover_warnings
from agent.slack.members.unmatched import members_not_on_roster
from hrassistant.directory.models import Employee, Region, Role, Tenant
from hrassistant.directory.regions import hours_warning
from hrassistant.directory.roles import tenants_with_role

MODELS_TIMEOUT_SECONDS = 2.0
REGIONS_NAMED = 3


@dataclass(frozen=True)
class Notice:
    text: str
    link: str = ""


@dataclass(frozen=True)
class Task:
    gap: Gap
    # Empty when this user can close the gap.
    whom_to_ask: StrOrPromise


@dataclass(frozen=True)
class Checklist:
    tenant: Tenant
    steps: list[tuple[StrOrPromise, list[Task]]]

    @property
    def done(self) -> int:
        return sum(not tasks for _title, tasks in self.steps)


def checklists_for(user: User) -> list[Checklist]:
    """A tenant's list goes when it is complete, and comes back when something is missing again."""
    states = map(readiness_of, counted_tenants().filter(pk__in=tenants_with_role(user, *Role)))
    return [
        Checklist(
            each.tenant, [(step.title, [_task(gap, each.tenant, user) for gap in step.gaps]) for step in each.steps]
        )
        for each in states
        if each.gaps
    ]


def notices_for(user: User) -> list[Notice]:
    tenant_ids, managed = tenants_with_role(user, *Role), tenants_with_role(user, Role.PEOPLE_TEAM)
    if not tenant_ids and not user.is_superuser:
        return []
    notices = [Notice(text, reverse("admin:cutover_stagerule_changelist")) for text in cutover_warnings(managed)]
    paused = Pause.objects.filter(tenant_id__in=tenant_ids - managed).select_related("tenant")
    notices += [Notice(_("The assistant is paused for %(tenant)s.") % {"tenant": each.tenant}) for each in paused]
    notices += _reduced_search()
    if managed:
        link = reverse("admin:threads_tenantmemory_changelist")
        notices += [Notice(text, link) for text in unchecked_thread_memory(Tenant.objects.filter(pk__in=managed))]
        notices += _unset_hours(managed)
        if members_not_on_roster().filter(is_set_aside=False).exclude(Q(last_wrote=None)).exists():
            text = _("Someone who is not on the roster has written to the assistant.")
            notices.append(Notice(text, reverse("admin:members_slackmember_changelist")))
    return notices


def _task(gap: Gap, tenant: Tenant, user: User) -> Task:
    if gap.role is None:
        return Task(gap, "" if user.is_superuser else _("Administrator"))
    return Task(gap, "" if tenant.pk in tenants_with_role(user, gap.role) else gap.role.label)


def _unset_hours(tenant_ids: frozenset[int]) -> list[Notice]:
    staffed = Employee.objects.filter(tenant_id__in=tenant_ids, is_active=True).values("region")
    regions = Region.objects.filter(pk__in=staffed).select_related("tenant").order_by("has_set_hours", "path")
    warnings = ((region, warning) for region in regions if (warning := hours_warning(region)))
    return [
        Notice(warning, reverse("admin:directory_region_change", args=[region.pk]))
        for region, warning in islice(warnings, REGIONS_NAMED)
    ]


def _reduced_search() -> list[Notice]:
    try:
        send(request_to(server_url() + "/health"), MODELS_TIMEOUT_SECONDS)
    except InferenceError:
        if not embeds_elsewhere():
            loss = _("The assistant is searching by keywords alone, so it finds fewer answers.")
        else:
            loss = _("The assistant is searching without its local models, so it may miss the best answer.")
        return [Notice(f"{loss} {_('Whoever runs the server can find the cause with “hrassistant doctor”.')}")]
    return []
