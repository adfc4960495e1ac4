"""The admin's navigation, grouped by job. Each page's own admin decides who is shown its link."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Entry:
    # The model whose admin holds the page.
    model: str
    icon: str
    title: StrOrPromise = ""
    url_name: str = ""


SECTIONS: list[tuple[StrOrPromise, list[Entry]]] = [
    (
        _("Helping employees"),
        [
            Entry("desk.case", "inbox"),
            Entry("requests.request", "assignment"),
            Entry("support.turn", "forum", _("Questions and replies")),
            Entry("console.gap", "contact_support"),
            Entry("desk.savedreply", "quickreply"),
        ],
    ),
    (
        _("Knowledge"),
        [
            Entry("knowledge.document", "description"),
            Entry("sources.source", "cloud_sync"),
            Entry("sources.run", "sync"),
            Entry("knowledge.approvedanswer", "verified"),
            Entry("knowledge.glossaryterm", "dictionary"),
            Entry("console.goldenquestion", "visibility", _("Preview as an employee"), "admin:console_preview"),
            Entry("console.goldenquestion", "checklist"),
        ],
    ),
    (
        _("Pictures and files"),
        [
            Entry("artifacts.revision", "folder"),
            Entry("artifacts.derivative", "crop"),
            Entry("artifacts.quarantinedrevision", "gpp_maybe"),
        ],
    ),
    (_("Records"), [Entry("slack.reply", "mark_chat_read"), Entry("directory.auditentry", "history")]),
    (
        _("Roster"),
        [
            Entry("directory.employee", "badge"),
            Entry("members.slackmember", "person_add", _("Not on the roster")),
            Entry("members.unlinkedemployee", "person_off", _("Not found in Slack")),
        ],
    ),
    (
        _("Cutover"),
        [
            Entry("cutover.stagerule", "swap_horiz", _("Stages and pause")),
            Entry("cutover.stagedemployee", "groups"),
            Entry("shadow.shadowturn", "visibility_off"),
            Entry("cutover.forward", "forward"),
        ],
    ),
    (
        _("Privacy"),
        [
            Entry("privacy.personaldata", "person_search"),
            Entry("privacy.caseerasure", "gavel"),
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
            Entry("requests.requesttype", "dynamic_form"),
            Entry("requests.lettertemplate", "contract"),
            Entry("triage.triageexample", "rule", _("Triage examples")),
            Entry("threads.tenantmemory", "account_tree"),
            Entry("auth.user", "manage_accounts", _("Staff accounts")),
            Entry("api.token", "key"),
            Entry("privacy.lockout", "lock_open"),
        ],
    ),
]


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    allowed = {
        model._meta.label_lower: model._meta
        for model, model_admin in admin.site._registry.items()
        if model_admin.has_module_permission(request) and model_admin.has_view_permission(request)
    }
    placed = {entry.model for _title, entries in SECTIONS for entry in entries}
    unplaced = [Entry(label, "list") for label in allowed if label not in placed]
    groups: list[dict[str, Any]] = [{"items": [{"title": _("Home"), "icon": "home", "link": reverse("admin:index")}]}]
    for title, entries in [*SECTIONS, (_("More"), unplaced)]:
        items = [
            {
                "title": entry.title or capfirst(allowed[entry.model].verbose_name_plural),
                "icon": entry.icon,
                "link": reverse(entry.url_name or f"admin:{entry.model.replace('.', '_')}_changelist"),
            }
            for entry in entries
            if entry.model in allowed
        ]
        if items:
            groups.append({"title": title, "items": items})
    _mark_current([item for group in groups for item in group["items"]], request.path)
    return groups


def _mark_current(items: list[dict[str, Any]], path: str) -> None:
    """One page's address can lie inside another's."""
    current = max((item["link"] for item in items if path.startswith(item["link"])), key=len, default="")
    for item in items:
        item["active"] = item["link"] == current
