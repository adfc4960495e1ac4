"""Whether the installation can answer right now. Nothing here is secret, and no model is run."""

from collections.abc import Callable
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from agent.inference.errors import InferenceError
from agent.inference.local import check_models
from agent.inference.provision import cost_of_absence
from agent.slack.connection import slack_problems
from hrassistant.runtime.models import Heartbeat, Queue

# A working cluster writes its heartbeat at least every four seconds.
HEARTBEAT_LIFE = timedelta(seconds=20)


def database_problems() -> list[str]:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return ["The database cannot be reached."]
    return []


def worker_problems() -> list[str]:
    beating = Heartbeat.objects.filter(seen_at__gte=timezone.now() - HEARTBEAT_LIFE)
    served = set(beating.values_list("queue", flat=True))
    return [f"No worker is serving the {queue} queue." for queue in Queue.values if queue not in served]


def model_problems() -> list[str]:
    try:
        check_models()
    except InferenceError as error:
        return [f"{error} {cost_of_absence()}"]
    return []


CHECKS: dict[str, Callable[[], list[str]]] = {
    "database": database_problems,
    "workers": worker_problems,
    "models": model_problems,
    "slack": slack_problems,
}


def all_problems() -> dict[str, list[str]]:
    """Each part's problems. A part that works has an empty list."""
    return {part: _run(check) for part, check in CHECKS.items()}


def _run(check: Callable[[], list[str]]) -> list[str]:
    try:
        return check()
    except DatabaseError:
        return ["It cannot be checked without the database."]
