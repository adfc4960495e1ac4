"""The `hrassistant` command: Django's own, with the secrets and the database made ready first."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.management import execute_from_command_line
from django.utils.module_loading import import_string

from hrassistant.home import ensure_secret
from hrassistant.runtime.certificates import share_trusted_certificates
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.instance import running_addresses
from hrassistant.runtime.ports import LOOPBACK
from hrassistant.runtime.postgres.embedded import EmbeddedDatabase
from hrassistant.runtime.schema import has_pending_migrations, migrate_if_needed, preparation_lock, prepare_for_tables

SECRETS = ("secret-key", "sandbox-token", "sandbox-signing-secret")

NEED_NO_DATABASE = frozenset(
    {"help", "version", "check", "makemigrations", "makemessages", "compilemessages", "collectstatic", "findstatic"}
    | {"diffsettings", "slack_manifest", "make_bundle", "install_bundle"}
)
TAKE_THE_TABLES_AS_THEY_ARE = frozenset({"migrate", "showmigrations", "sqlmigrate", "dbshell", "backup", "restore"})


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hrassistant.settings")
    try:
        with _prepared(_command_name(sys.argv[1:])):
            execute_from_command_line(sys.argv)
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _command_name(arguments: list[str]) -> str:
    if not arguments or {"-h", "--help", "--version"} & set(arguments):
        return "help"
    return arguments[0]


@contextmanager
def _prepared(command: str) -> Iterator[None]:
    if os.environ.get("HRASSISTANT_SUPERVISED"):  # A child of `up`, which has done all this.
        yield
        return
    _keep_loopback_off_proxies()
    _ensure_secrets()
    share_trusted_certificates()
    if command in NEED_NO_DATABASE:
        if not os.environ.get("DATABASE_URL"):  # makemigrations would warn of the database that was never started.
            warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
        yield
        return
    if command != "up":
        os.environ.update({name: value for name, value in running_addresses().items() if not os.environ.get(name)})
    with _database():
        if command not in TAKE_THE_TABLES_AS_THEY_ARE:
            _prepare_tables()
        elif command == "migrate":
            _prepare_for_migrate()
        yield


def _keep_loopback_off_proxies() -> None:
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if direct != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [direct, LOOPBACK, "localhost"]))


def _ensure_secrets() -> None:
    try:
        for name in SECRETS:
            ensure_secret(name)
    except OSError as error:
        raise SetupError(
            f"{error.filename} cannot be used ({error.strerror}): set HRASSISTANT_HOME to a folder that you can write."
        ) from None


@contextmanager
def _database() -> Iterator[None]:
    if os.environ.get("DATABASE_URL", "").strip():
        yield
        return
    with EmbeddedDatabase().use() as url:
        os.environ.update(DATABASE_URL=url, HRASSISTANT_EMBEDDED_DATABASE="1")
        yield


def _prepare_for_migrate() -> None:
    django.setup()
    with preparation_lock():
        if has_pending_migrations():
            prepare_for_tables()


def _prepare_tables() -> None:
    django.setup()
    with preparation_lock():
        migrate_if_needed()
        if not settings.SANDBOX:
            # Named by string because it imports models, which only works once Django is set up.
            import_string("hrassistant.sandbox.demo.remove_demo")()
