"""Makes many rows inside the database, far faster than the ORM could."""

from django.db import connection
from django.utils import timezone


def fill(model, count, **columns):
    """Each keyword is an SQL expression of `n`, which runs from 1 and is also the id. The rest get their defaults."""
    chosen = {model._meta.pk.column: "n"} | columns
    others = [field for field in model._meta.concrete_fields if field.column not in chosen]
    others = [field for field in others if field.has_default() or not field.has_db_default()]
    names = ", ".join(f'"{name}"' for name in [*chosen, *(field.column for field in others)])
    values = [expression.replace("%", "%%") for expression in chosen.values()]
    values += [f"%s::{field.cast_db_type(connection)}" for field in others]
    with connection.cursor() as cursor:
        # The rows are made to fit, and checking millions of foreign keys would take most of the time.
        cursor.execute("SET session_replication_role TO replica")
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({names}) SELECT {', '.join(values)} "
            f"FROM generate_series(1, {count}::bigint) AS n",
            [field.get_db_prep_save(_default(field), connection) for field in others],
        )
        cursor.execute("RESET session_replication_role")


def _default(field):
    return timezone.now() if getattr(field, "auto_now_add", False) else field.get_default()
