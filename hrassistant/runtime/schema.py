"""Bringing the database's tables up to date before a command uses them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import DatabaseError, NotSupportedError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from hrassistant.runtime.errors import SetupError

PREPARATION_LOCK = 0x48524153


@contextmanager
def preparation_lock() -> Iterator[None]:
    """Let one process at a time, on any machine, prepare the database."""
    try:
        connection.ensure_connection()
    except OperationalError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(f"The database cannot be reached ({cause}): start it, or correct DATABASE_URL.") from None
    except NotSupportedError as error:
        connection.close()
        raise SetupError(f"{error} Upgrade that server, or unset DATABASE_URL.") from None
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [PREPARATION_LOCK])
        yield
    finally:
        connection.close()  # This releases the lock, and leaves no connection for a forked worker to share.


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare_for_tables() -> None:
    """Create pgvector's extension, or say what an administrator must do first. Owning the database is not enough."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT quote_ident(current_database()), quote_ident(current_user),"
            " has_schema_privilege(current_schema(), 'CREATE'),"
            " EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector'),"
            " EXISTS (SELECT FROM pg_extension WHERE extname = 'vector')"
        )
        database, role, may_create, is_available, is_created = cursor.fetchone()
        if not (is_available or is_created):
            raise SetupError("The database has no pgvector: install it on that server, or unset DATABASE_URL.")
        if not may_create:
            raise SetupError(
                f"The role {role} may not create tables: have an administrator run "
                f"`GRANT USAGE, CREATE ON SCHEMA public TO {role}` in the database {database}."
            )
        if is_created:
            return
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError as error:
            cause = str(error).strip().partition("\n")[0]
            raise SetupError(
                f"The role {role} could not switch on pgvector ({cause}): have a superuser, or your provider's "
                f"administrator role, run `CREATE EXTENSION vector` in the database {database}."
            ) from None


def migrate_if_needed() -> None:
    if not has_pending_migrations():
        return
    prepare_for_tables()
    print("Updating the database's tables...", file=sys.stderr, flush=True)
    call_command("migrate", interactive=False, verbosity=0)
