from django.utils import timezone

from agent.knowledge.models import Document, Version
from agent.outreach import files
from agent.outreach.models import Announcement, Recipient
from tests.console.roles.expectations import AUDITOR, CURATOR, PEOPLE, Access

ACCESS = {"outreach.announcement": Access((PEOPLE, CURATOR), only_view=(AUDITOR,))}


def plant(world):
    """A draft and a sent one about a document, and one about nothing that a curator looks after."""
    title, now = world._mark("announcement"), timezone.now()
    document = world._make(Document, source="announced.md", title=title)
    text = {"title": title, "markdown": world._mark("curation"), "status": "ready", "published_at": now}
    version = document.live_version = world._make(Version, document=document, number=1, **text)
    document.save()
    for fields, access in [
        ({"version": version}, None),
        ({"version": version, "state": "started", "started_at": now, "asks_acknowledgement": True}, None),
        ({"state": "stopped", "started_at": now}, Access((PEOPLE,), only_view=(AUDITOR,))),
    ]:
        words = world._mark("announcement" if access is None else "companynews")
        announcement = world._make(Announcement, title_en=words, text_en=words, **fields)
        file = files.attach(announcement, f"{words}.txt", words.encode())
        if not announcement.is_draft:
            sent = {"standing": "delivered", "sent_at": now, "delivered_at": now, "planned_at": now}
            world._make(Recipient, announcement=announcement, employee=world.asker, **sent)
        world._add(announcement, access, file_id=file.pk)
