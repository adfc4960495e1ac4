"""The admin's roster upload: choose a file, read what it would change, apply it."""

import base64
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget, UnfoldAdminSelectWidget, UnfoldBooleanWidget

from hrassistant.directory.models import Employee, Role, Tenant
from hrassistant.directory.roles import staff_user, tenants_with_role
from hrassistant.directory.roster.importing import PreviewOutdated, RosterHasErrors, import_roster
from hrassistant.directory.roster.planning import Options, Plan, plan_roster
from hrassistant.directory.roster.reading import MAX_BYTES, UnreadableRoster, read_roster

PREVIEW_SECONDS = 3_600
ROWS_SHOWN = 200


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("Roster file"), widget=UnfoldAdminFileFieldWidget, help_text=_("CSV or XLSX, up to 30 MB.")
    )
    tenant = forms.ChoiceField(
        label=_("Tenant"),
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text=_("Used only when the file has no tenant column."),
    )
    create_missing = forms.BooleanField(
        label=_("Create missing regions"),
        required=False,
        widget=UnfoldBooleanWidget,
        help_text=_("For a superuser, this also creates missing tenants."),
    )

    def __init__(self, tenant_ids: frozenset[int], *args: Any) -> None:
        super().__init__(*args)
        choices = [(tenant.slug, str(tenant)) for tenant in Tenant.objects.filter(pk__in=tenant_ids)]
        field = self.fields["tenant"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices if len(choices) == 1 else [("", "—"), *choices]


def import_roster_view(request: HttpRequest) -> HttpResponse:
    tenant_ids = tenants_with_role(request.user, Role.PEOPLE_TEAM)
    if not tenant_ids and not request.user.is_superuser:
        raise PermissionDenied
    if request.method != "POST":
        return _page(request, form=UploadForm(tenant_ids))
    if "upload" in request.POST:
        return _apply(request, SessionStore(request.POST["upload"]))
    form = UploadForm(tenant_ids, request.POST, request.FILES)
    if not form.is_valid():
        return _page(request, form=form)
    data = form.cleaned_data["file"].read(MAX_BYTES + 1)
    choices = {"create_missing": form.cleaned_data["create_missing"], "default_tenant": form.cleaned_data["tenant"]}
    try:
        plan = plan_roster(read_roster(data), _options(request, choices))
    except UnreadableRoster as error:
        form.add_error("file", str(error))
        return _page(request, form=form)
    if plan.errors or not (plan.added or plan.changed):
        return _page(request, form=form, plan=plan)
    return _page(request, plan=plan, upload=_hold(request, data, choices))


def _hold(request: HttpRequest, data: bytes, choices: dict[str, Any]) -> str:
    """The file waits in a session row of its own, which every web server can read and no other request loads."""
    SessionStore.clear_expired()
    held = SessionStore()
    held.update({"roster": base64.b64encode(data).decode(), "owner": request.user.pk, "choices": choices})
    held.set_expiry(PREVIEW_SECONDS)
    held.create()
    return str(held.session_key)


def _apply(request: HttpRequest, held: SessionStore) -> HttpResponse:
    if held.get("owner") != request.user.pk:
        messages.error(request, _("This preview has expired or was already applied. Choose the file again."))
        return redirect("admin:directory_employee_import")
    options, previewed = _options(request, held["choices"]), request.POST.get("fingerprint", "")
    try:
        roster = read_roster(base64.b64decode(held["roster"]))
        plan = import_roster(roster, options, actor=staff_user(request), previewed=previewed)
    except UnreadableRoster as error:
        messages.error(request, str(error))
        return redirect("admin:directory_employee_import")
    except (RosterHasErrors, PreviewOutdated):
        messages.warning(request, _("The directory changed after your preview, so nothing was imported. Check again."))
        return _page(request, plan=plan_roster(roster, options), upload=held.session_key)
    held.delete()
    counts = {"added": len(plan.added), "changed": len(plan.changed)}
    messages.success(request, _("The roster was imported: %(added)d added, %(changed)d changed.") % counts)
    return redirect("admin:directory_employee_changelist")


def _options(request: HttpRequest, choices: dict[str, Any]) -> Options:
    tenant_ids = None if request.user.is_superuser else tenants_with_role(request.user, Role.PEOPLE_TEAM)
    return Options(tenant_ids=tenant_ids, **choices)


def _page(
    request: HttpRequest, *, form: UploadForm | None = None, plan: Plan | None = None, upload: str | None = None
) -> HttpResponse:
    context = admin.site.each_context(request) | {"title": _("Import a roster"), "opts": Employee._meta}
    context |= {"form": form, "plan": plan, "upload": upload, "limit": ROWS_SHOWN}
    context["warnings"] = plan.warnings_for(staff_user(request)) if plan and not plan.errors else []
    return render(request, "directory/import_roster.html", context)
