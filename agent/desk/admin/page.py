"""What the case page shows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agent.desk.access import name_of, other_cases
from agent.desk.accounts import awaits_confirmation
from agent.desk.actions import is_reachable, latest_message_id
from agent.desk.alerts import missed_alerts
from agent.desk.assistance import open_question, why_no_model
from agent.desk.cover import Rota
from agent.desk.deadlines import calendar_of
from agent.desk.files import why_missing
from agent.desk.labels import label_of, offered
from agent.desk.models import Author, Case, CaseFile, CaseMessage, Event, Happening, LabelKind, SavedReply
from agent.desk.privacy import audit_trail
from agent.desk.wording import filled
from agent.inference.chat import chat_is_configured
from agent.slack.delivery.codes import explain
from agent.slack.delivery.retry import can_retry
from agent.slack.models import DeliveryStatus, PartState
from hrassistant.directory.language import Language, detect_language

READINGS_SHOWN = 20
OTHER_CASES_SHOWN = 10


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
    rota, calendar, others = Rota.of(case), calendar_of(case), other_cases(case, user)
    allowed, holder = rota.readers, rota.stand_in(case.owner)
    owner = case.owner if case.owner in allowed else None
    is_someone_elses = holder is not None and user not in (holder, owner)
    conversation = conversation_context(case)
    return {
        **conversation,
        **_model_context(case, conversation["entries"]),
        "owner_name": with_absence(owner, rota) if owner else "",
        "holder_name": name_of(holder) if holder else "",
        "is_owner_away": owner in rota.away,
        "is_mine": owner == user,
        "is_someone_elses": is_someone_elses,
        "my_name": name_of(user),
        "is_reachable": is_reachable(case),
        "awaits_confirmation": awaits_confirmation(case),
        "can_reply": case.is_open and is_reachable(case) and not is_someone_elses,
        "readers": [(reader.pk, name_of(reader)) for reader in allowed],
        "assignable": [(reader.pk, with_absence(reader, rota)) for reader in allowed],
        "labels": [(kind, label_of(case, kind), labels) for kind in LabelKind if (labels := offered(case, kind))],
        "other_cases": others.select_related("priority")[:OTHER_CASES_SHOWN],
        "older_cases": max(others.count() - OTHER_CASES_SHOWN, 0),
        "excluded": [name_of(person) for person in case.excluded.all()] if case.is_confidential else [],
        "missed_alerts": missed_alerts(case),
        "calendar": calendar,
        "their_time": f"{timezone.now().astimezone(calendar.zone):%H:%M}",
        "saved_replies": [
            (saved.title, filled(saved.text, case)) for saved in SavedReply.objects.filter(tenant=case.tenant)
        ],
        "readings": audit_trail(case).filter(action="case.read")[:READINGS_SHOWN],
    }


def with_absence(user: User, rota: Rota) -> str:
    if user not in rota.away:
        return name_of(user)
    day = date_format(rota.away[user].last_day, "MONTH_DAY_FORMAT")
    return _("%(name)s (away until %(day)s)") % {"name": name_of(user), "day": day}


def staff_language() -> Language:
    return Language.ZH if (get_language() or "").startswith(Language.ZH) else Language.EN


def _model_context(case: Case, entries: Sequence[Entry]) -> dict[str, Any]:
    obstacle, mine = why_no_model(case), staff_language()
    written = [] if obstacle else [entry.row for entry in entries if entry.kind in Author.values]
    return {
        "has_model": not obstacle,
        "why_no_model": obstacle if chat_is_configured() else "",
        "open_question": "" if obstacle else open_question(case),
        "foreign_messages": [each.pk for each in written if detect_language(each.text, mine) != mine],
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
        case.rating,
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
            None if message.author == Author.EMPLOYEE else delivery_of(message),
        )
        for message in messages
    ]
    entries += [Entry("note", note.at, note) for note in case.notes.all()]
    entries += [Entry("event", event.at, event) for event in _events(case)]
    return sorted(entries, key=lambda entry: entry.at)


def _events(case: Case) -> list[Event]:
    """Whom the employee has shut out would tell the People Team of a report, and whom it is about."""
    return [event for event in case.events.all() if case.is_confidential or event.what != Happening.SHUT_OUT]


def delivery_of(message: CaseMessage) -> Delivery:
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
