from typing import Any

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from artifacts import derivatives, staleness
from artifacts.admin.base import FileAdmin, go_to, thumbnail
from artifacts.failures import ArtifactError, describe
from artifacts.models import Derivative, Transform
from hrassistant.directory.admin_base import TenantFilter
from hrassistant.directory.form_guard import Fact, Stake, State
from hrassistant.directory.roles import staff_user


class StaleFilter(admin.SimpleListFilter):
    title = _("out of date")
    parameter_name = "stale"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Out of date"))]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(is_stale=True) if self.value() else queryset


@admin.register(Derivative)
class DerivativeAdmin(FileAdmin):
    kind_lookup = "source__artifact__kind"
    list_display = ["preview", "source", "transform", "status", "freshness", "created_at"]
    list_display_links = ["preview", "source"]
    list_filter = [TenantFilter, "status", StaleFilter, "transform"]
    list_select_related = ["source", "output"]
    search_fields = ["source__filename"]
    ordering = ["-pk"]
    actions = ["redo_stale"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        stale = staleness.stale_derivatives().filter(pk=OuterRef("pk"))
        rows: QuerySet[Any] = super().get_queryset(request).annotate(is_stale=Exists(stale))
        return rows

    @admin.display(description=_("preview"))
    def preview(self, derivative: Derivative) -> str:
        return thumbnail(derivative.output)

    @admin.display(description=_("up to date"))
    def freshness(self, derivative: Any) -> str:
        if derivative.is_stale:
            return str(_("Out of date"))
        return str(_("Replaced")) if derivative.redone_at else "–"

    @admin.action(description=_("Redo those that are out of date"))
    def redo_stale(self, request: HttpRequest, chosen: QuerySet[Derivative]) -> None:
        if count := staleness.queue_redo(chosen):
            messages.info(
                request, _("Queued to be redone: %(count)d. New crops will need approval.") % {"count": count}
            )
        else:
            messages.info(request, _("None of these is out of date."))

    def stakes(self) -> dict[str, Stake]:
        review = self.stake_in_row(_review_state)
        return super().stakes() | {self.url_name(view): review for view in ("approve", "reject", "redo")}

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("approve", require_POST(self.approve_view)),
            self.route("reject", require_POST(self.reject_view)),
            self.route("redo", require_POST(self.redo_view)),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        derivative: Derivative = self.find(request, object_id)
        is_crop = derivative.transform == Transform.CROP
        return self.page(
            request,
            "derivative",
            str(derivative),
            original=derivative,
            derivative=derivative,
            is_crop=is_crop,
            frame=_frame_style(derivative) if is_crop else "",
            in_use=derivatives.crop_in_use(derivative.source) == derivative,
            failure=describe(derivative.failure_code) if derivative.failure_code else "",
        )

    def approve_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        try:
            derivatives.approve(self.find(request, object_id), actor=staff_user(request))
        except derivatives.NotReviewable:
            messages.error(request, _("Only a finished crop can be approved or rejected."))
        except ArtifactError as error:
            messages.error(request, describe(error.code))
        else:
            messages.success(request, _("Approved. New replies with this revision of the picture send the crop."))
        return go_to("derivative", object_id)

    def reject_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        try:
            derivatives.reject(self.find(request, object_id), actor=staff_user(request))
        except derivatives.NotReviewable:
            messages.error(request, _("Only a finished crop can be approved or rejected."))
        else:
            messages.success(request, _("Rejected. This crop will not be sent."))
        return go_to("derivative", object_id)

    def redo_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        try:
            object_id = staleness.redo(self.find(request, object_id), actor=staff_user(request)).pk
        except ArtifactError as error:
            messages.error(request, describe(error.code))
        return go_to("derivative", object_id)


def _review_state(request: HttpRequest, derivative: Derivative) -> State:
    in_use = derivatives.crop_in_use(derivative.source)
    return {
        "status": Fact(_("status"), derivative.status, str(derivative.get_status_display())),
        "in_use": Fact(_("the crop that is sent"), in_use and in_use.pk),
    }


def _frame_style(derivative: Derivative) -> str:
    if derivative.source.dimensions is None:
        return ""
    width, height = derivative.source.dimensions
    wholes = {"left": width, "top": height, "width": width, "height": height}
    return ";".join(f"{side}:{derivative.parameters[side] / whole:.3%}" for side, whole in wholes.items())
