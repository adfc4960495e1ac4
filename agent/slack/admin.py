"""The delivery audit. It shows what became of each part, and never a message's words."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from agent.slack.connection import slack_problems
from agent.slack.delivery import timeline
from agent.slack.delivery.rates import delivery_rates
from agent.slack.delivery.retry import NothingToRetry, can_retry, retry_reply
from agent.slack.models import DeliveryStatus, Part, PartState, Reply
from artifacts.failures import FailureCode
from hrassistant.directory.admin_base import TenantFilter, display
from hrassistant.directory.admin_export import ExportingAdmin
from hrassistant.directory.models import Role
from hrassistant.directory.roles import staff_user, tenants_with_role

STATUS_COLOURS = {
    "delivered": "success",
    "pending": "info",
    "partial": "warning",
    "unknown": "warning",
    "failed": "danger",
}


class ContentFilter(admin.SimpleListFilter):
    title = _("files")
    parameter_name = "files"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("any", _("With files")), ("missing", _("A file is missing")), ("held", _("A file is in quarantine"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Reply]) -> QuerySet[Reply]:
        files = Part.objects.filter(reply=OuterRef("pk"), kind="file")
        chosen = {
            "any": files,
            "missing": files.filter(state__in=[PartState.FAILED, PartState.UNKNOWN]),
            "held": files.filter(code__in=[FailureCode.BYTES_MISMATCH, FailureCode.QUARANTINED]),
        }.get(self.value() or "")
        return queryset if chosen is None else queryset.filter(Exists(chosen))


def _confirmed_files(reply: Reply) -> int:
    return sum(part.kind == "file" and part.state == PartState.DELIVERED for part in reply.parts.all())


def _messages_answered(reply: Reply) -> int:
    """A message and the edit that replaced it count as one."""
    kind, _colon, item_id = reply.key.partition(":")
    if kind != "item" or not item_id.isdecimal():
        return 0
    answered = reply.conversation.items.filter(Q(pk=int(item_id)) | Q(answered_with=int(item_id)))
    return answered.values("ts").distinct().count()


@admin.register(Reply)
class DeliveryAdmin(ExportingAdmin):
    view_roles = (Role.AUDITOR,)
    change_roles = (Role.PEOPLE_TEAM,)
    list_display = ["__str__", "created_at", "recipient", "delivery_status", "file_count", "problem"]
    list_filter = ["status", ContentFilter, "created_at", TenantFilter]
    list_select_related = ["employee"]
    list_per_page = 50
    list_before_template: Any = "slack/delivery_rates.html"
    search_fields = ["employee__name", "employee__email"]
    search_help_text = _("Search by the employee's name or email")
    export_name = "deliveries"
    export_header = [
        _("number"),
        _("time"),
        _("tenant"),
        _("recipient"),
        _("status"),
        _("files"),
        _("files confirmed"),
        _("why"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Reply]:
        # That a confidential message was sent is itself confidential. Its case page shows whether it arrived.
        return super().get_queryset(request).filter(is_confidential=False).prefetch_related("parts")

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        context: dict[str, Any] = {
            "title": _("Deliveries"),
            "rates": delivery_rates(self.viewable_tenants(request)),
            "slack_problems": slack_problems(),
            "sees_quarantine": bool(tenants_with_role(request.user, Role.CURATOR)),
        }
        return super().changelist_view(request, context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        reply = self.record_or_404(request, object_id)
        is_people_team = reply.tenant_id in self.changeable_tenants(request)
        if request.method == "POST":
            if not is_people_team:
                raise PermissionDenied
            return self._retry(request, reply)
        stories = timeline.part_stories(reply, with_names=is_people_team)
        context = {
            "reply": reply,
            "recipient": self.recipient(reply),
            "tone": timeline.TONES.get(reply.status, ""),
            "stories": stories,
            "verdict": timeline.verdict(reply, stories),
            "notice": timeline.notice_about(reply),
            "messages_answered": _messages_answered(reply),
            "is_people_team": is_people_team,
            "may_retry": is_people_team and reply.status != DeliveryStatus.PENDING and can_retry(reply),
            "slack_problems": slack_problems(),
        }
        return self.record_page(request, "slack/delivery.html", reply, context)

    def export_row(self, record: Reply) -> list[object]:
        sent = [record.pk, record.created_at, record.tenant, self.recipient(record), record.get_status_display()]
        return [*sent, len(record.manifest), _confirmed_files(record), self.problem(record)]

    @display(description=_("recipient"))
    def recipient(self, reply: Reply) -> str:
        return str(reply.employee or _("A staff member"))

    @display(description=_("status"), label=STATUS_COLOURS)
    def delivery_status(self, reply: Reply) -> tuple[str, str]:
        return reply.status, reply.get_status_display()

    @display(description=_("files confirmed"))
    def file_count(self, reply: Reply) -> str:
        return f"{_confirmed_files(reply)} / {len(reply.manifest)}" if reply.manifest else ""

    @display(description=_("why"))
    def problem(self, reply: Reply) -> str:
        return next((reason for part in reply.parts.all() if (reason := timeline.reason_for(part))), "")

    def _retry(self, request: HttpRequest, reply: Reply) -> HttpResponse:
        try:
            retry_reply(reply, actor=staff_user(request))
        except NothingToRetry:
            messages.warning(request, _("There is nothing to send again."))
        else:
            messages.info(request, _("The missing parts are queued. This page shows whether they arrive."))
        return HttpResponseRedirect(request.path)
