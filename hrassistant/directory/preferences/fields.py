"""Form fields for settings. An empty one means the default."""

import re
from collections.abc import Sequence
from typing import Any

import idna
from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

MOST_DOMAINS = 200
# A Chinese keyboard gives the wide brackets.
_BRACED = re.compile(r"(?<![{｛])[{｛]+[^{}｛｝]*[}｝]+")
_HOST = re.compile(r"(?:[\w-]{1,63}\.)+[a-z][a-z0-9-]{1,62}", re.ASCII)


class TextField(forms.CharField):
    """Keeps what was typed, character for character. Browsers send each line break as CRLF, which is undone."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(required=False, strip=False, widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        text = re.sub(r"\r\n?", "\n", super().to_python(value) or "")
        return text if text.strip() else ""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        # With `maxlength`, a browser cuts pasted text short and says nothing.
        return {}


class ReplyField(TextField):
    def __init__(self, *, label: str, placeholders: Sequence[str]) -> None:
        self.placeholders = placeholders
        hint = format_lazy(_("Keep {names}: the number goes there."), names=", ".join(placeholders))
        super().__init__(label=label, max_length=1000, rows=3, help_text=hint if placeholders else "")

    def validate(self, value: str) -> None:
        used = _BRACED.findall(value)
        if unknown := [name for name in used if name not in self.placeholders]:
            raise ValidationError(_("%(name)s cannot be filled in for this reply."), params={"name": unknown[0]})
        if value and (missing := [name for name in self.placeholders if name not in used]):
            raise ValidationError(_("Keep %(name)s, so that the employee is told it."), params={"name": missing[0]})


class DomainsField(forms.Field):
    def __init__(self, *, label: Any) -> None:
        hint = _(
            "One a line. Pictures and documents may be fetched from these domains and their subdomains, and links to "
            "them can be clicked in Slack."
        )
        super().__init__(label=label, required=False, widget=forms.Textarea({"rows": 5}), help_text=hint)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        entries = re.findall(r"[^\s,;，；、]+", self.prepare_value(value) or "")
        if len(entries) > MOST_DOMAINS:
            raise ValidationError(_("Give at most %(count)s domains."), params={"count": MOST_DOMAINS})
        return list(dict.fromkeys(map(_domain, entries)))


def number_field(label: Any, default: int, least: int, most: int) -> forms.IntegerField:
    hint = format_lazy(_("The default is {number}."), number=default)
    return forms.IntegerField(label=label, required=False, min_value=least, max_value=most, help_text=hint)


def _domain(entry: str) -> str:
    """`Example.com`, `*.example.com` and a whole address all mean the same."""
    name = re.sub(r"\A(\w+://)?(\*?\.)?|[/:?#].*", "", entry).lower()
    try:
        name = (name if name.isascii() else idna.encode(name, uts46=True).decode()).removesuffix(".")
    except ValueError:
        name = ""
    if len(name) > 253 or not _HOST.fullmatch(name):
        raise ValidationError(_("“%(entry)s” is not a domain such as example.com."), params={"entry": entry[:100]})
    return name
