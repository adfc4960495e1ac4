"""What the HR system is told about a request, and which events its webhook is owed."""

import json
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from agent.requests.models import Handover, Request
from hrassistant.runtime.jobs import Queue, schedule

APPROVED, CANCELLED = "request.approved", "request.cancelled"


def as_data(request: Request) -> dict[str, Any]:
    """The webhook and the API give the same."""
    case, employee = request.case, request.case.employee
    return {
        "id": request.pk,
        "key": request.key,
        "case_number": case.number,
        "tenant": request.tenant.slug,
        "type": request.name_en,
        "kind": request.kind,
        "state": request.state,
        "employee": {
            "id": case.employee_id,
            "name": case.asker_name,
            "email": case.asker_email,
            "employee_number": employee.employee_number if employee else "",
            "slack_user_id": case.slack_user_id,
        },
        "values": request.values,
        "working_days": None if request.days is None else float(request.days),
        "submitted_at": request.submitted_at,
        "decided_at": request.decided_at,
        "decided_by": request.decided_by or (request.approver.name if request.decided_at and request.approver else ""),
        "recorded_at": request.recorded_at,
        "reference": request.reference,
    }


def owe(request: Request, event: str) -> bool:
    """False when no webhook takes this request, and so staff must enter it."""
    if not (request.goes_to_hr_system and settings.REQUEST_WEBHOOK_URL):
        return False
    body = json.dumps({"type": event, "data": as_data(request)}, cls=DjangoJSONEncoder, ensure_ascii=False)
    Handover.objects.get_or_create(tenant_id=request.tenant_id, request=request, event=event, defaults={"body": body})
    wake(request.pk)
    return True


def wake(request_id: int, delay: float = 0) -> None:
    # With the imports, where a slow HR system holds up nobody's answer.
    schedule("agent.requests.webhook.hand_over", request_id, queue=Queue.INGEST, delay=delay)


def stop(request: Request) -> None:
    """Sending it now would enter it a second time, or enter something that is no longer wanted."""
    request.handovers.filter(event=APPROVED, attempts=0).delete()
    request.handovers.filter(event=APPROVED, accepted_at=None, given_up_at=None).update(given_up_at=timezone.now())


def take_back(request: Request) -> None:
    """A call that seemed to fail may have arrived, so any attempt is followed by a cancellation."""
    stop(request)
    if request.handovers.exists():
        owe(request, CANCELLED)
