"""A run happens in a transaction that is never committed.

So no worker, employee or dashboard ever sees its documents, turns, cases or settings, even if the run is killed.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models.signals import post_save
from django.utils import timezone
from django.utils.module_loading import import_string

from agent.evaluation.acceptance.verdicts import CannotStart, Failed
from agent.slack.cutover.models import Forward, Pause
from agent.slack.models import Connection, Listening
from artifacts.deleting import dispose_of
from artifacts.models import Revision
from hrassistant.runtime.models import Job, Queue

# PostgreSQL looks for a temporary table first, so the run gets empty ones of its own. It then cannot take up a real
# employee's job or forward, nor keep a row locked that the workers need, and a pause does not stop it.
PRIVATE_TABLES = (Job, Connection, Listening, Forward, Pause)
RUN_LOCK = 0x48524143
PATIENCE_SECONDS = 120


@contextmanager
def undone() -> Iterator[None]:
    """Rolling back also releases the locks taken inside."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def rehearsal() -> Iterator[None]:
    with _without_leftover_files(), undone():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [RUN_LOCK])
            if not cursor.fetchone()[0]:
                raise CannotStart("Another acceptance run is under way. Wait for it to end.")
            cursor.execute("SET LOCAL lock_timeout = '20s'")
            for table in (model._meta.db_table for model in PRIVATE_TABLES):
                cursor.execute(f"CREATE TEMPORARY TABLE {table} (LIKE {table} INCLUDING ALL)")
        yield


def work_until(is_settled: Callable[[], bool]) -> None:
    """Do what the workers would. Never the ingest queue: it deletes stored files, which no rollback brings back."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        due = Job.objects.filter(due_at__lte=timezone.now()).exclude(queue=Queue.INGEST)
        if job := due.order_by("due_at", "pk").first():
            job.delete()
            import_string(job.task)(job.argument)
        elif is_settled():
            return
        else:
            time.sleep(0.05)
    raise Failed(f"The reply was still not complete after {PATIENCE_SECONDS} s.")


@contextmanager
def _without_leftover_files() -> Iterator[None]:
    """The store knows nothing of transactions."""
    written: list[Revision] = []

    def note(instance: Revision, created: bool, **_signal: Any) -> None:
        if created:
            written.append(instance)

    post_save.connect(note, sender=Revision)
    try:
        yield
    finally:
        post_save.disconnect(note, sender=Revision)
        for revision in written:
            dispose_of(revision.bucket, revision.stored_object)
