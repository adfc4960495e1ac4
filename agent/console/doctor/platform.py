"""The database, the workers and the file store."""

import secrets
import shutil
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from agent.console.doctor.findings import Caution, Fault, Finding, Works
from agent.console.health import worker_problems
from artifacts.failures import ArtifactError, describe
from artifacts.stores import current_store
from hrassistant.runtime.models import Job

LOW_DISK_BYTES = 1_000_000_000
LATE = timedelta(minutes=10)
MANY_TRIES = 5


def check_database() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('server_version'), current_setting('server_encoding'),"
            " current_setting('transaction_read_only'),"
            " (SELECT extversion FROM pg_extension WHERE extname = 'vector')"
        )
        version, encoding, read_only, vector = cursor.fetchone()
    if encoding != "UTF8":
        yield Fault(f"The database's encoding is {encoding}.", "Create it again with the UTF8 encoding.")
    elif read_only == "on":
        yield Fault("The database is read-only.", "Point DATABASE_URL at the primary server, and check its free space.")
    elif vector is None:
        yield Fault("The database has no vector extension.", "Run CREATE EXTENSION vector in it, as its owner.")
    else:
        yield Works(f"PostgreSQL {version} with pgvector {vector} answers.")


def check_workers() -> Iterator[Finding]:
    problems = worker_problems()
    for problem in problems:
        yield Fault(problem, "Start `hrassistant up`. If it is running, read its log.")
    if not problems:
        yield Works("Every queue has a worker that ran a task in the last few seconds.")
        if late := Job.objects.filter(lease_token=None, due_at__lt=timezone.now() - LATE).count():
            yield Caution(f"Jobs waiting for over ten minutes: {late}.", "Add workers, or wait for an import to end.")
    for job in Job.objects.filter(tries__gte=MANY_TRIES).order_by("-tries")[:5]:
        yield Caution(f"The job {job} has been tried {job.tries} times.", "Search the log for it.")


def check_storage() -> Iterator[Finding]:
    place = f"the bucket {settings.GCS_BUCKET}" if settings.GCS_BUCKET else str(settings.HOME)
    remedy = (
        "Check GCS_BUCKET, and that the service account may create, read and delete its objects."
        if settings.GCS_BUCKET
        else "Check the free space, and that this account may write to HRASSISTANT_HOME."
    )
    content = secrets.token_bytes(64)
    try:
        store = current_store()
        stored = store.create(f"doctor-{secrets.token_hex(8)}", content)
        try:
            read_back = store.read(stored)
        finally:
            store.delete(stored)
    except ArtifactError as error:
        yield Fault(f"A test file in {place} failed: {describe(error.code)}", remedy)
        return
    if read_back != content:
        yield Fault(f"A test file in {place} came back changed.", remedy)
        return
    yield Works(f"A test file was written to {place}, read back and deleted.")
    if (free := shutil.disk_usage(settings.HOME).free) < LOW_DISK_BYTES:
        yield Caution(f"Only {free // 1_000_000} MB is free for {settings.HOME}.", "Free some space.")
