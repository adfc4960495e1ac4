"""The list of requests. Each is worked on its case's page, and is seen by those who may read that case."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from agent.desk.access import cases_for
from agent.desk.records import record_reading
from agent.requests import wording
from agent.requests.models import Request
from artifacts.failures import ArtifactError
from artifacts.media import media_type_of
from artifacts.receiving import read_verified
from artifacts.responses import PASSIVE, file_response
from artifacts.transforms import render_page
from hrassistant.directory.admin_base import ReadOnlyRoleAdmin, TenantFilter
from hrassistant.directory.models import Role
from hrassistant.directory.roles import staff_user


@admin.register(Request)
class RequestAdmin(ReadOnlyRoleAdmin):
    change_roles = (Role.PEOPLE_TEAM, Role.INVESTIGATOR)
    actions = None
    list_display = ["matter", "asked_by", "state", "submitted_at", "deadline"]
    list_filter = [TenantFilter, "state", "kind"]
    search_fields = ["case__number", "case__employee__name"]

    class Media:
        css = {"all": ["desk/desk.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Request]:
        return Request.objects.filter(case__in=cases_for(request.user)).select_related("case__employee")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if obj is None:
            return super().has_view_permission(request)
        return self.get_queryset(request).filter(pk=obj.pk).exists()

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in ("tenant", "state__exact", "kind__exact")

    def get_urls(self) -> list[URLPattern]:
        letter = self.admin_site.admin_view(self.letter_view)
        return [path("<int:object_id>/letters/<int:letter_id>/", letter, name="requests_letter"), *super().get_urls()]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:desk_case_change", self.record_or_404(request, object_id).case_id)

    history_view = change_view

    def letter_view(self, request: HttpRequest, object_id: int, letter_id: int) -> HttpResponse:
        """The file, or with `?picture` a PDF's first page."""
        asked = self.record_or_404(request, str(object_id))
        revision = get_object_or_404(asked.letters.exclude(revision=None), pk=letter_id).revision
        record_reading(asked.case, staff_user(request), "file")
        if "picture" not in request.GET or revision.is_picture:
            return file_response(revision.ref)
        try:
            picture = render_page(read_verified(revision.ref).data, 1)
        except ArtifactError:
            raise Http404 from None
        return HttpResponse(picture, media_type_of(picture), headers=PASSIVE)

    @admin.display(description=_("request"))
    def matter(self, asked: Request) -> str:
        return wording.heading(asked, (get_language() or "")[:2])

    @admin.display(description=_("employee"), ordering="case__employee__name")
    def asked_by(self, asked: Request) -> str:
        return asked.case.asker_name

    @admin.display(description=_("due"), ordering="case__due_at")
    def deadline(self, asked: Request) -> str:
        return render_to_string("desk/due.html", {"case": asked.case})
