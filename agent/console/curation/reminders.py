"""Tells a document's owner in Slack that its review date has come."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agent.knowledge.models import Document
from agent.messages.content import Content, Link, Plain
from agent.slack.models import Reply
from agent.slack.outbox import conversation_with, queue_reply
from hrassistant.directory.audit import record_audit
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Region, Role, StaffProfile, Tenant
from hrassistant.directory.roles import tenants_with_role
from hrassistant.directory.scope import tenant_scope

DUE = Phrase(
    "“{title}” was due for review on {day}, and you are its owner. Please check that it is still right, "
    "then set the next review date.",
    "《{title}》的复审日期是 {day}，你是它的负责人。请确认内容是否仍然正确，并设置下一次复审日期。",
)
OPEN = Phrase("Open the document", "打开文档")
FRIDAY = 4


def remind_owners(_: int) -> None:
    """Periodic. An owner is reminded once for each review date."""
    latest_today = timezone.localdate() + timedelta(days=1)  # Some region may be a day ahead.
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant.pk):
            due = Document.objects.filter(review_on__lte=latest_today, live_version__isnull=False, owner__isnull=False)
            for document in due.select_related("owner", "tenant"):
                if _is_time(document):
                    _remind(document)


def _is_time(document: Document) -> bool:
    """On a weekday, in the working hours of the document's region."""
    region = Region.objects.filter(path=document.region_path).first()
    region = region or Region(tenant=document.tenant, path=document.region_path)
    now = timezone.localtime(timezone=region.zone)
    is_due = document.review_on is not None and document.review_on <= now.date()
    return is_due and now.weekday() <= FRIDAY and region.work_starts <= now.time() < region.work_ends


@transaction.atomic
def _remind(document: Document) -> None:
    profile = StaffProfile.objects.filter(user=document.owner).exclude(slack_user_id="").first()
    if profile is None or document.tenant_id not in tenants_with_role(profile.user, *Role):
        return  # The document's page says so, and the list of documents due for review still shows it.
    key = f"review:{document.pk}:{document.review_on}:{profile.user_id}"
    if Reply.objects.filter(key=key).exists():
        return
    address = settings.PUBLIC_URL + reverse("admin:knowledge_document_change", args=[document.pk])
    text = DUE(profile.language, title=document.title, day=document.review_on)
    reply = queue_reply(
        conversation_with(settings.SLACK_DEFAULT_APPLICATION, profile.member_id),
        Content([Plain(text), Link(OPEN(profile.language), address)]),
        employee=None,
        tenant_id=document.tenant_id,
        key=key,
        purpose="review_reminder",
        language=profile.language,
    )
    record_audit(None, "document.reminder_queued", document, owner=profile.user_id, reply=reply.pk)
