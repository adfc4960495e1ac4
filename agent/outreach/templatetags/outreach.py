from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone

from agent.knowledge.models import Document
from agent.outreach.models import Announcement

register = template.Library()

OFFERED_FOR = timedelta(days=14)


@register.inclusion_tag("outreach/offer.html")
def announcement_offer(document: Document) -> dict[str, Any]:
    """On a document's page, where publishing ends."""
    version = document.live_version
    if version is None or version.placed_at is None:
        return {"version": None, "announcement": None}
    announcement = Announcement.objects.filter(version=version).first()
    is_new = version.placed_at > timezone.now() - OFFERED_FOR
    return {"version": version if is_new else None, "announcement": announcement}
