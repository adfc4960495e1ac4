from datetime import timedelta
from typing import Any, ClassVar

from django import forms
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent.knowledge.admin.base import DayInput
from agent.knowledge.admin.fields import AddressedForm
from agent.knowledge.models import Version
from agent.messages.content import Content, Markdown
from agent.outreach.models import Timing
from agent.slack.rendering import render
from hrassistant.directory.language import Language
from hrassistant.directory.models import Employee

FURTHEST_AHEAD = timedelta(days=366)


class ClockInput(widgets.UnfoldAdminTextInputWidget):
    input_type = "time"

    def format_value(self, value: Any) -> str | None:
        return str(value)[:5] if value else None


class AnnouncementForm(AddressedForm):
    # The tenants in which the user may announce something that is not a document.
    people_team_in: ClassVar[frozenset[int]] = frozenset()

    class Meta:
        widgets = {
            "send_on": DayInput,
            "send_at": ClockInput,
            "text_zh": widgets.UnfoldAdminTextareaWidget({"rows": 8}),
            "text_en": widgets.UnfoldAdminTextareaWidget({"rows": 8}),
        }
        help_texts = {
            "version": _("It then goes only to those who may read the document, and they acknowledge this version."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        version = self.fields["version"]
        assert isinstance(version, forms.ModelChoiceField)
        assert version.queryset is not None
        offered = Q(document__live_version=F("pk")) | Q(holds_over=True) | Q(pk=self.instance.version_id)
        versions = version.queryset.filter(offered).defer("markdown").order_by("title", "number")
        version.queryset = versions.filter(tenant_id=self.instance.tenant_id) if self.instance.pk else versions

    def clean(self) -> dict[str, Any] | None:
        self._check_words()
        self._check_day()
        if tenant := self.chosen_tenant():
            self._check_version(tenant.pk)
            for group in self.cleaned_data.get("groups", []):
                if not Employee.objects.filter(tenant=tenant, groups__contains=[group]).exists():
                    self.add_error("groups", _("No employee is in the group “%(group)s” yet.") % {"group": group})
        return super().clean()

    def _check_words(self) -> None:
        typed = self.cleaned_data
        for title, text in ((f"title_{language}", f"text_{language}") for language in Language):
            if title not in typed or text not in typed:
                return
            typed[text] = typed[text].replace("\r\n", "\n")
            for field in (title, text):
                # Staff know it from saved replies.
                if "{name}" in typed[field].lower():
                    self.add_error(field, _("Everyone gets the same words, so {name} would not be filled in."))
                    return
            if typed[text] and not typed[title]:
                self.add_error(title, _("Give this message a title."))
            elif typed[title] and not render(Content([Markdown(typed[text])])):
                self.add_error(text, _("Write the message, or empty its title."))
        if not self.errors and not any(typed[f"text_{language}"] for language in Language):
            self.add_error(None, _("Write the message in at least one language."))

    def _check_day(self) -> None:
        typed, today = self.cleaned_data, timezone.localdate()
        if typed.get("timing") != Timing.WORKING_HOURS:  # The page hides both.
            typed["send_on"] = typed["send_at"] = None
        elif typed.get("send_at") and not typed.get("send_on") and "send_on" not in self.errors:
            self.add_error("send_on", _("Give the day that the time is for."))
        # It may still be yesterday in some region.
        elif typed.get("send_on") and not today - timedelta(days=1) <= typed["send_on"] <= today + FURTHEST_AHEAD:
            self.add_error("send_on", _("Choose a day from today to a year ahead."))

    def _check_version(self, tenant_id: int) -> None:
        version: Version | None = self.cleaned_data.get("version")
        if version and version.tenant_id != tenant_id:
            self.add_error("version", _("This document belongs to another tenant."))
        elif version and not version.is_live:
            self.add_error(
                "version", _("The document's version no longer holds. Choose the current one, and check the message.")
            )
        elif version is None and "version" not in self.errors and tenant_id not in self.people_team_in:
            self.add_error("version", _("Choose the document. Only the People Team announces anything else."))
