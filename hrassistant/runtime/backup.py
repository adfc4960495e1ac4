"""The database and the home's files in one archive, and back."""

import hashlib
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils.module_loading import import_string

from hrassistant.home import cache_dir
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.postgres.programs import program
from hrassistant.runtime.schema import migrate_if_needed, preparation_lock, prepare_for_tables

DUMP = "database.sql"
MANIFEST = "manifest.json"
FILES = "files"
OF_THIS_MACHINE = frozenset({"postgres", "run", "model-server.url", "lost+found"})
IDS_SKIPPED, IDS_SKIPPED_A_SECOND = 100_000, 10

# pg_dump writes this for its own version, and a server before 17 refuses it.
NEWER_SERVERS_ONLY = b"SET transaction_timeout = 0;\n"


@dataclass(frozen=True)
class Contents:
    files: int
    database_bytes: int


def back_up(archive: Path) -> Contents:
    """Write a new archive. It gets its name only after it has been read back whole."""
    if archive.exists():
        raise SetupError(f"{archive} already exists: choose a new file name.")
    if archive.resolve().is_relative_to(settings.HOME.resolve()):
        raise SetupError(f"A backup inside {settings.HOME} would be lost with it: choose another folder.")
    if not archive.parent.is_dir():
        raise SetupError(f"The folder {archive.parent} does not exist: create it first.")
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        dump, manifest, draft = (Path(folder, name) for name in (DUMP, MANIFEST, "draft"))
        # Rows first: a file is stored before the row that names it, so every row in the dump finds its file.
        with preparation_lock():
            migrations = sorted(MigrationRecorder(connection).applied_migrations())
            if not migrations:
                raise SetupError("The database is empty: check that HRASSISTANT_HOME or DATABASE_URL is the right one.")
            began = time.time()
            _dump_database(dump)
        draft.touch(0o600)
        with tarfile.open(draft, "w:gz", compresslevel=3) as tar:
            digests = dict(_add_all(tar, dump))
            manifest.write_text(json.dumps({"migrations": migrations, "sha256": digests, "began": began}))
            tar.add(manifest, MANIFEST)
        _verify(draft)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(archive)
        return Contents(len(digests) - 1, dump.stat().st_size)


def restore(archive: Path, *, replace: bool) -> Contents:
    """Put an archive's data in place. A damaged archive or a failed load changes nothing."""
    names = _verify(archive)
    with preparation_lock(), tempfile.TemporaryDirectory(dir=settings.HOME, prefix=".restore") as folder:
        _check_target(replace=replace)
        staging = Path(folder)
        _unpack(archive, staging)
        _check_version(staging / MANIFEST)
        prepare_for_tables()
        _load_database(staging / DUMP)
        _swap_files(staging)
        migrate_if_needed()
        _allow_for_lost_time(staging / MANIFEST)
        return Contents(len(names) - 1, (staging / DUMP).stat().st_size)


@transaction.atomic
def _allow_for_lost_time(manifest: Path) -> None:
    # An older archive tells only when it was finished.
    made_at = json.loads(manifest.read_text()).get("began") or manifest.stat().st_mtime
    # By the time that has passed, so that a second restore of one archive also clears the first one's ids.
    skipped = IDS_SKIPPED + IDS_SKIPPED_A_SECOND * max(round(time.time() - made_at), 0)
    with connection.cursor() as cursor:
        for label in settings.IDS_KNOWN_OUTSIDE:
            cursor.execute(
                "SELECT setval(ids, nextval(ids) + %s) FROM pg_get_serial_sequence(%s, 'id') AS ids",
                [skipped, apps.get_model(label)._meta.db_table],
            )
    for hook in settings.RESTORE_HOOKS:
        import_string(hook)(datetime.fromtimestamp(made_at, UTC))


def _data_files() -> list[Path]:
    entries = [
        entry
        for entry in sorted(settings.HOME.iterdir())
        if entry.name not in OF_THIS_MACHINE and not entry.name.startswith(".") and entry != cache_dir()
    ]
    return [path for entry in entries for path in [entry, *sorted(entry.rglob("*"))] if path.is_file()]


def _add_all(tar: tarfile.TarFile, dump: Path) -> Iterator[tuple[str, str]]:
    named = {DUMP: dump} | {f"{FILES}/{path.relative_to(settings.HOME)}": path for path in _data_files()}
    for name, path in named.items():
        try:
            file = path.open("rb")
        except FileNotFoundError:
            continue  # Deleted since it was listed.
        with file:
            member = tarfile.TarInfo(name)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            member.size, member.mode = file.tell(), 0o600
            file.seek(0)
            tar.addfile(member, file)
        yield name, digest


def _verify(archive: Path) -> list[str]:
    """The names of the archive's dump and files, each checked against its digest."""
    try:
        with tarfile.open(archive) as tar:
            found, expected = {}, None
            for member in tar:
                content = tar.extractfile(member) if member.isfile() else None
                if content is None or member.name.startswith("/") or ".." in member.name.split("/"):
                    raise tarfile.TarError(member.name)
                if member.name == MANIFEST:
                    expected = json.load(content)["sha256"]
                    continue
                digest = hashlib.sha256()
                while block := content.read(1 << 20):
                    digest.update(block)
                found[member.name] = digest.hexdigest()
        if found == expected and DUMP in found:
            return list(found)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SetupError(f"{archive} cannot be read ({error.strerror}): check the path.") from None
    except (tarfile.TarError, zlib.error, OSError, EOFError, ValueError, KeyError, TypeError):
        pass
    raise SetupError(f"{archive} is damaged or is not a backup of hrassistant: use another. Nothing was changed.")


def _unpack(archive: Path, staging: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            target = staging / member.name
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            target.touch(0o600)
            content = tar.extractfile(member)
            assert content is not None  # `_verify` lets only plain files through.
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
            if member.name == MANIFEST and member.mtime:
                os.utime(target, (member.mtime, member.mtime))


def _check_target(*, replace: bool) -> None:
    if _is_in_use():
        raise SetupError("The database is in use: stop `up` and any other command, then restore again.")
    if connection.introspection.table_names() and not replace:
        raise SetupError("The database is not empty: add --replace to discard what it holds, or use a new home.")


def _is_in_use() -> bool:
    for _ in range(10):  # A connection that was just closed stays listed for a moment.
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
            )
            if cursor.fetchone() is None:
                return False
        time.sleep(0.05)
    return True


def _check_version(manifest: Path) -> None:
    loader = MigrationLoader(None)
    known = {*loader.disk_migrations, *(old for new in loader.disk_migrations.values() for old in new.replaces)}
    if any((app, name) not in known for app, name in json.loads(manifest.read_text())["migrations"]):
        raise SetupError("This backup comes from a newer hrassistant: upgrade, then restore again.")


def _dump_database(dump: Path) -> None:
    plain = ["--no-owner", "--no-privileges", "--no-comments", "--encoding=UTF8"]
    raw = dump.with_suffix(".raw")
    _run("pg_dump", *plain, "--clean", "--if-exists", "--exclude-extension=vector", f"--file={raw}")
    with raw.open("rb") as source, dump.open("wb") as target:
        target.write(source.read(4096).replace(NEWER_SERVERS_ONLY, b"", 1))
        shutil.copyfileobj(source, target)
    raw.unlink()


def _load_database(dump: Path) -> None:
    # The dump drops only its own tables, and a later version may have added others.
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    clearing = "".join(f"DROP TABLE {table} CASCADE;" for table in tables)
    _run(
        "psql",
        *("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"),
        f"--command=SET client_min_messages = error; {clearing} CREATE EXTENSION IF NOT EXISTS vector",
        f"--file={dump}",
    )


def _swap_files(staging: Path) -> None:
    # File by file, because a folder of the home may be a link or a mount of its own.
    files = staging / FILES
    restored = {settings.HOME / path.relative_to(files): path for path in files.rglob("*") if path.is_file()}
    for target, source in restored.items():
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(source, target)
    for path in set(_data_files()) - set(restored):
        path.unlink()


def _run(name: str, *options: str) -> None:
    # Django's own mapping of the connection to libpq's options keeps the password out of the process list.
    (_psql, *address), environment = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    result = subprocess.run(
        [program(name), "--no-password", *options, *address],
        env={**os.environ, **(environment or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    if result.returncode != 0:
        cause = result.stderr.strip().partition("\n")[0]
        raise SetupError(f"{name} failed ({cause}): mend that and try again. Nothing was changed.")
