"""A case's clock, the reminders that follow from it, and the alarm for urgent cases.

The clock counts working hours towards the first reply and then towards resolution. It runs only while the
case needs a reply. These functions change the instance, and their caller saves it.
"""

from datetime import datetime, time, timedelta

from django.db.models import Q
from django.utils import timezone

from agent.desk.alerts import Alert, alert
from agent.desk.models import Author, Case, Happening, Status
from agent.desk.records import case_for_job
from agent.desk.workdays import Calendar
from agent.slack.models import DeliveryStatus
from hrassistant.runtime.jobs import Queue, schedule

URGENT_TARGET = timedelta(minutes=30)
ALARM_EVERY = timedelta(minutes=10)


def calendar_of(case: Case) -> Calendar:
    return Calendar.of(case.region) if case.region else Calendar.of_tenant(case.tenant)


def set_status(case: Case, status: Status) -> None:
    now = timezone.now()
    if not case.is_open:
        case.time_spent = timedelta()
    if status == Status.OPEN:
        case.running_since = case.running_since or now
    elif case.running_since:
        case.time_spent += calendar_of(case).between(case.running_since, now)
        case.running_since = case.reminded_at = None
    case.status = status
    case.closed_at, case.needed_at = (None, case.needed_at) if case.is_open else (now, None)
    update_deadline(case)


def update_deadline(case: Case) -> None:
    if case.running_since is None:
        case.due_at = None
        return
    if case.alarm_since:
        case.due_at = case.alarm_since + URGENT_TARGET
    elif danger_at := _unanswered_danger(case):
        case.due_at = max(danger_at, case.running_since) + URGENT_TARGET
    elif case.needed_at:
        case.due_at = case.needed_at
    else:
        left = timedelta(hours=case.resolve_hours if case.first_reply_at else case.reply_hours) - case.time_spent
        # Whole minutes, so that the time the employee is told is the deadline itself.
        start = case.running_since.replace(second=0, microsecond=0)
        case.due_at = calendar_of(case).add(start, left) if left > timedelta() else start
    _remind_at(case, case.due_at)


def remind(case_id: int) -> None:
    """Once each working day for as long as the case is overdue. An urgent case does not wait for the office."""
    with case_for_job(case_id) as case:
        if case is None or case.due_at is None or case.alarm_since:
            return
        now = timezone.now()
        if _next_reminder(case, case.due_at, now) <= now:
            alert(case, Alert.OVERDUE, backup=case.reminded_at is not None)
            case.reminded_at = now
            case.save(update_fields=["reminded_at"])
        _remind_at(case, _next_reminder(case, case.due_at, now))


def raise_alarm(case: Case) -> None:
    case.alarm_since, case.reminded_at = timezone.now(), None
    alert(case, Alert.URGENT, backup=True)
    schedule(repeat_alarm, case.pk, queue=Queue.QUICK, delay=ALARM_EVERY.total_seconds())


def repeat_alarm(case_id: int) -> None:
    with case_for_job(case_id) as case:
        if case and case.alarm_since:
            alert(case, Alert.URGENT, everyone=True)
            schedule(repeat_alarm, case.pk, queue=Queue.QUICK, delay=ALARM_EVERY.total_seconds())


def _unanswered_danger(case: Case) -> datetime | None:
    """When a response within minutes was promised, unless a person's reply has arrived since."""
    if not case.is_urgent:
        return None
    latest = case.events.filter(what=Happening.MADE_URGENT).order_by("at").last()
    since = latest.at if latest else case.opened_at
    replies = case.messages.filter(author=Author.STAFF, at__gte=since)
    # An old reply's delivery record may have been erased.
    arrived = Q(reply__status=DeliveryStatus.DELIVERED) | Q(reply=None, is_held=False, is_followed=False)
    return None if case.first_reply_at and replies.filter(arrived).exists() else since


def _next_reminder(case: Case, due_at: datetime, now: datetime) -> datetime:
    calendar, earliest = calendar_of(case), max(due_at, now)
    if case.reminded_at:
        next_day = case.reminded_at.astimezone(calendar.zone).date() + timedelta(days=1)
        earliest = max(earliest, datetime.combine(next_day, time(), calendar.zone))
    return earliest if case.is_urgent and not case.reminded_at else calendar.next_opening(earliest)


def _remind_at(case: Case, moment: datetime) -> None:
    schedule(remind, case.pk, queue=Queue.QUICK, delay=(moment - timezone.now()).total_seconds())
