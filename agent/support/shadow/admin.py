from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from agent.support.models import Visibility
from agent.support.shadow.models import ShadowTurn
from hrassistant.directory.admin_base import ReadOnlyRoleAdmin, TenantFilter, display
from hrassistant.directory.models import Role


@admin.register(ShadowTurn)
class ShadowTurnAdmin(ReadOnlyRoleAdmin):
    view_roles = (Role.PEOPLE_TEAM,)
    list_display = ["short_question", "short_answer", "employee", "created_at", "outcome"]
    list_filter = ["outcome", "mode", "created_at", TenantFilter]
    list_select_related = ["employee"]
    list_per_page = 50
    search_fields = ["employee__name", "question"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ShadowTurn]:
        return super().get_queryset(request).filter(visibility=Visibility.NORMAL)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        turn = self.record_or_404(request, object_id)
        return self.record_page(request, "shadow/turn.html", turn, {"turn": turn})

    @display(description=_("question"))
    def short_question(self, turn: ShadowTurn) -> str:
        return Truncator(turn.question).chars(60) or str(_("(no text)"))

    @display(description=_("reply that was not sent"))
    def short_answer(self, turn: ShadowTurn) -> str:
        return Truncator(turn.answer).chars(90)
