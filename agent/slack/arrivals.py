"""Acknowledges a question after a single insert, and takes it into the inbox once Slack has had its answer."""

import json
import logging
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from agent.slack.applications import Application, application_named
from agent.slack.intake import take_event
from agent.slack.models import Arrival
from hrassistant.runtime.logs import describe_error

logger = logging.getLogger(__name__)

LEFT_AFTER = timedelta(seconds=2)
_KEEP = f"INSERT INTO {Arrival._meta.db_table} (application, sender, envelope, received_at) VALUES (%s, %s, %s, %s)"


def keep(application: Application, sender: str, envelope: dict[str, Any]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_KEEP, [application.name, sender, json.dumps(envelope), timezone.now()])


def take_arrivals_of(sender: str) -> None:
    """All of them, oldest first, so that none is overtaken. Whatever cannot be taken now stays for the next try."""
    try:
        with transaction.atomic():
            for arrival in Arrival.objects.filter(sender=sender).order_by("pk").select_for_update():
                _take(arrival)
    except Exception as error:
        logger.error("stage=intake failed: %s", describe_error(error))


def take_leftovers(_: int) -> None:
    """Periodic: a web process can die, or lose the database, between acknowledging and taking."""
    left = Arrival.objects.filter(received_at__lt=timezone.now() - LEFT_AFTER).order_by("pk")
    for sender in dict.fromkeys(left.values_list("sender", flat=True)):
        take_arrivals_of(sender)


def _take(arrival: Arrival) -> None:
    try:
        take_event(application_named(arrival.application), json.loads(arrival.envelope))
    except Exception as error:  # One that cannot be taken must not silence its sender.
        logger.error("arrival=%d stage=intake failed: %s", arrival.pk, describe_error(error))
    else:
        arrival.delete()
