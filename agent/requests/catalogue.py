"""What an employee may ask for, and the way to each form."""

import json
from collections.abc import Mapping

from django.db.models import Q

from agent.messages.content import Button, Link
from agent.requests.models import RequestType
from hrassistant.directory.audience import Audience
from hrassistant.directory.language import Phrase

OPEN_ACTION = "request.open"
# Slack allows a button's value 2,000 characters.
LONGEST_VALUE = 1900
FILL_IN = Phrase("Fill in: {name}", "填写：{name}")


def types_for(audience: Audience) -> list[RequestType]:
    types = RequestType.objects.filter(
        Q(region=None) | Q(region__path__in=audience.regions),
        Q(groups__len=0) | Q(groups__overlap=[group.lower() for group in audience.groups]),
        tenant_id=audience.tenant_id,
        is_active=True,
    )
    return list(types.prefetch_related("fields"))


def form_button(request_type: RequestType, language: str, values: Mapping[str, str]) -> Button:
    """A value that does not suit its field is dropped when the form opens."""
    kept = dict(values)
    while len(value := json.dumps([request_type.pk, language, kept], ensure_ascii=False)) > LONGEST_VALUE:
        del kept[max(kept, key=lambda name: len(kept[name]))]
    return Button(FILL_IN(language, name=request_type.name(language)), OPEN_ACTION, value, primary=True)


def link_to(request_type: RequestType, language: str) -> Link:
    return Link(request_type.name(language), request_type.link)
