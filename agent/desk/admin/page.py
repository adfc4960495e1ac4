"""What the case page shows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agent.desk.access import name_of, readers
from agent.desk.accounts import awaits_confirmation
from agent.desk.actions import is_reachable, latest_message_id
from agent.desk.alerts import missed_alerts
from agent.desk.deadlines import calendar_of
from agent.desk.files import why_missing
from agent.desk.models import Author, Case, CaseFile, CaseMessage, Event, Happening, SavedReply
from agent.desk.privacy import audit_trail
from agent.slack.delivery.codes import explain
from agent.slack.delivery.retry import can_retry
from agent.slack.models import DeliveryStatus, PartState

READINGS_SHOWN = 20


@dataclass(frozen=True)
class Delivery:
    status: str
    label: str
    problems: Sequence[str] = ()
    can_retry: bool = False


@dataclass(frozen=True)
class Entry:
    kind: str
    at: datetime
    row: Any
    files: Sequence[tuple[CaseFile, str]] = ()
    delivery: Delivery | None = None


def page_context(case: Case, user: User) -> dict[str, Any]:
    allowed, calendar = readers(case), calendar_of(case)
    owner = case.owner if case.owner in allowed else None
    return {
        **conversation_context(case),
        "owner_name": name_of(owner) if owner else "",
        "is_mine": owner == user,
        "is_someone_elses": owner is not None and owner != user,
        "my_name": name_of(user),
        "is_reachable": is_reachable(case),
        "awaits_confirmation": awaits_confirmation(case),
        "can_reply": case.is_open and is_reachable(case) and owner in (None, user),
        "readers": [(reader.pk, name_of(reader)) for reader in allowed],
        "excluded": [name_of(person) for person in case.excluded.all()] if case.is_confidential else [],
        "missed_alerts": missed_alerts(case),
        "calendar": calendar,
        "their_time": f"{timezone.now().astimezone(calendar.zone):%H:%M}",
        "saved_replies": [
            (saved.title, _filled(saved, case)) for saved in SavedReply.objects.filter(tenant=case.tenant)
        ],
        "readings": audit_trail(case).filter(action="case.read")[:READINGS_SHOWN],
    }


def conversation_context(case: Case) -> dict[str, Any]:
    receipt = case.receipts.order_by("pk").first()
    return {
        "case": case,
        "entries": _entries(case),
        "seen": latest_message_id(case),
        "version": version_of(case),
        "receipt": receipt and Delivery(receipt.status, str(receipt.get_status_display())),
    }


def version_of(case: Case) -> str:
    """Changes whenever the page would, and tells nothing of what it holds."""
    state = [
        (case.status, case.owner_id, case.is_overdue, case.due_at and case.due_at.timestamp(), is_reachable(case)),
        list(case.messages.values_list("pk", "is_held", "reply__status", "awaited_files")),
        list(case.receipts.order_by("pk").values_list("status")),
        case.notes.count(),
        case.events.count(),
    ]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def _entries(case: Case) -> list[Entry]:
    language = (get_language() or "en")[:2]
    messages = case.messages.select_related("reply").prefetch_related("files__revision", "reply__parts")
    entries = [
        Entry(
            message.author,
            message.at,
            message,
            [(file, why_missing(file, language)) for file in message.files.all()],
            None if message.author == Author.EMPLOYEE else _delivery(message),
        )
        for message in messages
    ]
    entries += [Entry("note", note.at, note) for note in case.notes.all()]
    entries += [Entry("event", event.at, event) for event in _events(case)]
    return sorted(entries, key=lambda entry: entry.at)


def _events(case: Case) -> list[Event]:
    """Whom the employee has shut out would tell the People Team of a report, and whom it is about."""
    return [event for event in case.events.all() if case.is_confidential or event.what != Happening.SHUT_OUT]


def _delivery(message: CaseMessage) -> Delivery:
    reply = message.reply
    if message.is_held and not message.written_for and awaits_confirmation(message.case):
        why = _("Nothing is sent until one of you says which Slack account is the employee's.")
        return Delivery(DeliveryStatus.PENDING, why)
    if message.is_held:
        return Delivery(DeliveryStatus.PENDING, _("Waiting for the case's thread to appear in Slack"))
    if reply is None:
        return Delivery(DeliveryStatus.UNKNOWN, _("The delivery record is no longer kept"))
    problems = [
        f"{part.filename or part.get_kind_display()}: {explain(part.code)}"
        for part in reply.parts.all()
        if part.code and part.state != PartState.DELIVERED
    ]
    may_retry = bool(problems) and reply.status != DeliveryStatus.PENDING and can_retry(reply)
    return Delivery(reply.status, str(reply.get_status_display()), problems, may_retry)


def _filled(saved: SavedReply, case: Case) -> str:
    return saved.text.replace("{number}", str(case.number)).replace("{name}", case.asker_name)
