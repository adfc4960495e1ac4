"""The admin's navigation: daily work first, and the rest folded. Each page's admin decides who is shown its link."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent.console.dashboard.attention import unattended_cases
from agent.knowledge.sources.models import FAILING
from agent.slack.cutover.status import WENT_WRONG
from artifacts.models import Status
from hrassistant.directory.roles import staff_user

# Links and the headings of folded groups, together.
MOST_LINES = 12
# More are shown as "99+".
MOST_COUNTED = 99


@dataclass(frozen=True)
class Entry:
    # The model whose admin holds the page.
    model: str
    icon: str
    title: StrOrPromise = ""
    url_name: str = ""
    # Its place among the daily work, which leaves its group for as long as there is room.
    rank: int | None = None
    # Which rows of the page's list wait for staff.
    waiting: Q | None = None


SECTIONS: list[tuple[StrOrPromise, list[Entry]]] = [
    (
        _("Knowledge"),
        [
            Entry("console.gap", "contact_support", rank=4),
            Entry("knowledge.document", "description", rank=3),
            Entry("knowledge.approvedanswer", "verified", rank=9),
            Entry("console.goldenquestion", "visibility", _("Preview as an employee"), "admin:console_preview", 10),
            Entry("sources.source", "cloud_sync", waiting=Q(status__in=FAILING)),
            Entry("sources.run", "sync"),
            Entry("knowledge.glossaryterm", "dictionary"),
            Entry("console.goldenquestion", "checklist"),
            Entry("artifacts.derivative", "crop", waiting=Q(status=Status.WAITING)),
            Entry("artifacts.quarantinedrevision", "gpp_maybe", waiting=Q()),
            Entry("artifacts.revision", "folder"),
        ],
    ),
    (
        _("People"),
        [
            Entry("desk.case", "inbox", rank=1),
            Entry("requests.request", "assignment", rank=2),
            Entry("outreach.announcement", "campaign", rank=5),
            Entry("insights.inputs", "insights", rank=6),
            Entry("desk.absence", "beach_access"),
            Entry("directory.employee", "badge", rank=8),
            Entry(
                "members.slackmember",
                "person_add",
                _("Not on the roster"),
                waiting=Q(is_set_aside=False, last_wrote__isnull=False),
            ),
            Entry("members.unlinkedemployee", "person_off", _("Not found in Slack")),
            Entry("privacy.personaldata", "person_search"),
            Entry("privacy.caseerasure", "gavel", waiting=Q()),
        ],
    ),
    (
        _("Records"),
        [
            Entry("support.turn", "forum", _("Questions and replies"), rank=7),
            Entry("slack.reply", "mark_chat_read", rank=11),
            Entry("directory.auditentry", "history", rank=12),
            Entry("privacy.removal", "delete_history"),
        ],
    ),
    (
        _("Set-up"),
        [
            Entry("preferences.tenantsettings", "tune"),
            Entry("directory.region", "public"),
            Entry("directory.tenant", "apartment"),
            Entry("desk.companyholiday", "event"),
            Entry("desk.routingrule", "alt_route"),
            Entry("desk.label", "label"),
            Entry("desk.savedreply", "quickreply"),
            Entry("requests.requesttype", "dynamic_form"),
            Entry("requests.lettertemplate", "contract"),
            Entry("triage.triageexample", "rule", _("Triage examples")),
            Entry("threads.tenantmemory", "account_tree"),
            Entry("auth.user", "manage_accounts", _("Staff accounts")),
            Entry("api.token", "key"),
            Entry("privacy.lockout", "lock_open"),
        ],
    ),
    (
        _("Cutover"),
        [
            Entry("cutover.stagerule", "swap_horiz", _("Stages and pause")),
            Entry("cutover.stagedemployee", "groups"),
            Entry("shadow.shadowturn", "visibility_off"),
            Entry("cutover.forward", "forward", waiting=Q(state__in=WENT_WRONG, followed_up_at=None)),
        ],
    ),
]


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    admins = {
        model._meta.label_lower: model_admin
        for model, model_admin in admin.site._registry.items()
        if model_admin.has_module_permission(request) and model_admin.has_view_permission(request)
    }
    placed = {entry.model for _title, entries in SECTIONS for entry in entries}
    unplaced = [Entry(label, "list") for label in admins if label not in placed]
    sections = [
        (title, [entry for entry in entries if entry.model in admins])
        for title, entries in [*SECTIONS, (_("More"), unplaced)]
    ]
    daily = _daily_work([entries for _title, entries in sections])
    home = {"title": _("Home"), "icon": "home", "link": reverse("admin:index"), "count": 0}
    groups: list[dict[str, Any]] = [
        {"title": "", "items": [home, *(_item(request, each, admins[each.model]) for each in daily)]}
    ]
    for title, entries in sections:
        if items := [_item(request, each, admins[each.model]) for each in entries if each not in daily]:
            groups.append({"title": title, "items": items, "count": sum(item["count"] for item in items)})
    _mark_current([item for group in groups for item in group["items"]], request.path)
    return groups


def _daily_work(sections: list[list[Entry]]) -> list[Entry]:
    daily = sorted((each for entries in sections for each in entries if each.rank), key=lambda each: each.rank or 0)
    while 1 + len(daily) + sum(any(each not in daily for each in entries) for entries in sections) > MOST_LINES:
        daily.pop()
    return daily


def _item(request: HttpRequest, entry: Entry, model_admin: "admin.ModelAdmin[Any]") -> dict[str, Any]:
    waiting = unattended_cases(staff_user(request)) if entry.model == "desk.case" else entry.waiting
    # Counted from the page's own list, so that a number never tells of a row that the user may not see.
    rows = None if waiting is None else model_admin.get_queryset(request).filter(waiting).order_by().values("pk")
    return {
        "title": entry.title or capfirst(model_admin.opts.verbose_name_plural),
        "icon": entry.icon,
        "link": reverse(entry.url_name or f"admin:{entry.model.replace('.', '_')}_changelist"),
        "count": 0 if rows is None else len(rows[: MOST_COUNTED + 1]),
    }


def _mark_current(items: list[dict[str, Any]], path: str) -> None:
    """One page's address can lie inside another's."""
    current = max((item["link"] for item in items if path.startswith(item["link"])), key=len, default="")
    for item in items:
        item["active"] = item["link"] == current
