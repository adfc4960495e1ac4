"""What Django's own forms and lists have at stake, and how a stopped form comes back with both people's changes."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from django import forms
from django.contrib.admin import helpers
from django.contrib.admin.utils import unquote
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, models
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminSelectWidget

from hrassistant.directory.form_guard import Fact, Stake, State, Unsaved, mark_done, note_state, unsaved
from hrassistant.filetypes import ENCODING_CHOICES


def encoding_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=gettext_lazy("Encoding"),
        choices=[("", gettext_lazy("Automatic")), *ENCODING_CHOICES.items()],
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text=gettext_lazy("Only for a CSV or text file that is refused, or whose letters come out wrong."),
    )


class UnchosenByDefault:
    """Unfold leaves the empty choice out of a required field, so the browser would choose the first for the user."""

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if not db_field.has_default():
            kwargs.setdefault("choices", db_field.get_choices(blank_choice=[("", _("Select value"))]))
        return super().formfield_for_choice_field(db_field, request, **kwargs)  # type: ignore[misc]


class GuardedAdmin(UnchosenByDefault, ModelAdmin):  # type: ignore[misc]
    """The base of every admin. One with a page of its own adds that page to `stakes`."""

    def stakes(self) -> dict[str, Stake]:
        form = self.stake_in_row(self._form_state)
        return {self.url_name("change"): form, self.url_name("delete"): form, self.url_name("changelist"): self._chosen}

    def url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def stake_in_row(self, state_of: Callable[[HttpRequest, Any], State]) -> Stake:
        """For an address whose first argument is the id of one of this admin's rows."""

        def stake(request: HttpRequest, **arguments: object) -> State:
            if not self.has_view_permission(request):
                return {}
            object_id = unquote(str(next(iter(arguments.values()))))
            row = self.get_object(request, object_id)
            if row is not None and request.method == "POST" and connection.in_atomic_block:
                # The API, the roster and Slack's events write these rows too.
                list(self.model._base_manager.filter(pk=row.pk).select_for_update(no_key=True).values("pk"))
                row = self.get_object(request, object_id)
            return state_of(request, row) if row is not None and self.has_view_permission(request, row) else {}

        return stake

    def row_state(self, row: Any) -> object:
        """What an action on the list could overwrite."""
        values = (vars(row).get(field.attname) for field in self.opts.concrete_fields)
        return [value.timestamp() if isinstance(value, datetime) else value for value in values]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        response = super().changelist_view(request, extra_context)
        listing = (getattr(response, "context_data", None) or {}).get("cl")
        if listing and self.get_actions(request):
            note_state(request, self._rows_state(listing.result_list))
        return response

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except (IntegrityError, ValidationError):
            # Someone took a unique value between the form's check and the write. Checking again names the field.
            return super().changeform_view(request, *args, **kwargs)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        response = super().response_add(request, obj, post_url_continue)
        if "Location" not in response:  # A pop-up window.
            mark_done(response, reverse(f"admin:{self.url_name('changelist')}"))
        return response

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if (stopped := unsaved(request)).typed and context["adminform"].form.instance.pk:
            _keep_edits(context["adminform"].form, stopped)
            for inline in context["inline_admin_formsets"]:
                _keep_inline_edits(inline.formset, stopped)
        return super().render_change_form(request, context, *args, **kwargs)

    def _form_state(self, request: HttpRequest, row: Any) -> State:
        if not self.has_change_permission(request, row):
            return {}
        state = dict(_facts(self.get_form(request, row, change=True)(instance=row)))
        for formset_class, inline in self.get_formsets_with_inlines(request, row):
            formset = formset_class(instance=row, queryset=inline.get_queryset(request))
            rows = [form.instance for form in formset.initial_forms]
            shown = ", ".join(map(str, rows)) or _("none")
            state[formset.prefix] = Fact(inline.verbose_name_plural, [each.pk for each in rows], shown)
            for form in formset.initial_forms:
                state |= _facts(form, f"{formset.prefix}.{form.instance.pk}.")
        return state

    def _chosen(self, request: HttpRequest) -> State:
        chosen = [pk for pk in request.POST.getlist(helpers.ACTION_CHECKBOX_NAME) if pk.isdecimal() and len(pk) < 19]
        if not chosen or not self.has_view_permission(request):
            return {}
        return self._rows_state(self.get_queryset(request).filter(pk__in=chosen))

    def _rows_state(self, rows: Any) -> State:
        # The row itself is the label, so its name is worked out only if it is to be shown.
        return {str(row.pk): Fact(row, self.row_state(row)) for row in rows}


def _editable(form: forms.BaseForm) -> list[forms.BoundField]:
    return [each for each in form.visible_fields() if not each.field.disabled]


def _facts(form: forms.BaseForm, prefix: str = "") -> Iterator[tuple[str, Fact]]:
    for each in _editable(form):
        value = _plain(each.field, each.initial)
        yield prefix + each.name, Fact(each.label, value, _in_words(each, value))


def _plain(field: forms.Field, value: Any) -> object:
    """One spelling for a value, whether it was stored or posted."""
    if isinstance(field, forms.ModelMultipleChoiceField):
        return sorted(map(str, field.prepare_value(value or [])))
    value = field.prepare_value(value)
    if not isinstance(field, forms.ChoiceField):
        try:
            value = field.to_python(value)
        except ValidationError:
            return str(value)
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _in_words(bound: forms.BoundField, value: object) -> str:
    field = bound.field
    if isinstance(field, forms.BooleanField):
        return _("yes") if bound.initial else _("no")
    if not value or not bound.initial:
        return _("none")
    if isinstance(field, forms.ModelMultipleChoiceField):
        return ""
    if isinstance(field, forms.ModelChoiceField):
        related = getattr(getattr(bound.form, "instance", None), bound.name, None)
        return str(related) if isinstance(related, models.Model) else ""
    if isinstance(field, forms.ChoiceField):
        choices: Any = field.choices
        return next((str(label) for key, label in choices if str(key) == value), "")
    return str(field.prepare_value(bound.initial))


def _typed(form: forms.BaseForm, data: QueryDict, prefix: str = "") -> dict[str, Any]:
    return {each.name: each.field.widget.value_from_datadict(data, {}, prefix + each.name) for each in _editable(form)}


def _differs(bound: forms.BoundField, typed: Any) -> bool:
    return bound.field.has_changed(bound.initial, typed)


def _keep_edits(form: forms.BaseForm, stopped: Unsaved, key: str = "", prefix: str = "") -> None:
    """The form holds today's values. Those that the user had changed are put back over them."""
    for name, value in _typed(form, stopped.typed, prefix).items():
        if not stopped.was(key + name, _plain(form.fields[name], value)):
            form[name].initial = value


def _keep_inline_edits(formset: Any, stopped: Unsaved) -> None:
    id_field, added = formset.model._meta.pk.name, []
    rows = {str(form.instance.pk): form for form in formset.initial_forms}
    total = stopped.typed.get(f"{formset.prefix}-TOTAL_FORMS", "")
    for number in range(min(int(total), formset.max_num) if total.isdecimal() and len(total) < 5 else 0):
        prefix = f"{formset.prefix}-{number}-"
        if pk := stopped.typed.get(prefix + id_field):
            if pk in rows:
                _keep_edits(rows[pk], stopped, f"{formset.prefix}.{pk}.", prefix)
            continue
        blank = formset.empty_form
        typed = _typed(blank, stopped.typed, prefix)
        if edits := {name: each for name, each in typed.items() if _differs(blank[name], each)}:
            added.append(edits)
    if len(added) > len(formset.extra_forms):
        formset.extra, kept = len(added), formset.forms
        del formset.forms
        formset.forms[: len(kept)] = kept
    # Where a colleague has taken the only place, as with a Slack account, what was typed goes into that row.
    for form, edits in zip(formset.extra_forms or formset.forms, added, strict=False):
        for name, value in edits.items():
            form[name].initial = value
