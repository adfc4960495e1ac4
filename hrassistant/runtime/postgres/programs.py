"""PostgreSQL's programs, downloaded into the cache on first use."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hrassistant.home import cache_dir
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.locks import lock
from hrassistant.runtime.processes import module_command, python_environment

MAJOR_VERSION = 18
DOWNLOAD_SECONDS = 1800
VERIFIED = ".verified"


class ChannelFailed(Exception):
    """The message is the cause, without any login."""


def program(name: str) -> Path:
    """The path of `postgres`, `initdb`, `pg_dump` or another of PostgreSQL's programs."""
    if not (_prefix() / VERIFIED).exists():
        try:
            install_programs(_channel())
        except ChannelFailed as cause:
            raise SetupError(
                f"PostgreSQL could not be downloaded ({cause}): check the network and try again, set "
                "HRASSISTANT_CONDA_CHANNEL to a mirror of conda-forge, run `hrassistant install_bundle`, "
                "or set DATABASE_URL to your own PostgreSQL with pgvector."
            ) from None
    return _prefix() / "bin" / name


def install_programs(channel: str) -> None:
    """Does nothing if they are there. They hold their own path, so they cannot be copied from another cache."""
    make_cache()
    prefix = _prefix()
    with lock(cache_dir() / "postgresql.lock"):
        if (prefix / VERIFIED).exists():
            return
        print(f"Installing PostgreSQL {MAJOR_VERSION} with pgvector in {prefix} (once)...", file=sys.stderr, flush=True)
        shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted download left.
        package_cache = cache_dir() / "conda"
        _run_download("install", channel, str(prefix), str(package_cache))
        if not _works(prefix):
            raise ChannelFailed("its programs do not run on this machine")
        shutil.rmtree(package_cache, ignore_errors=True)
        (prefix / VERIFIED).touch()


def mirror_packages(folder: Path, platform: str) -> None:
    """Make `folder` a channel from which `install_programs` needs no network."""
    with tempfile.TemporaryDirectory() as package_cache:
        _run_download("mirror", _channel(), str(folder), package_cache, platform)


def make_cache() -> None:
    # As root the server runs under another account, which must reach its programs whatever the umask.
    try:
        for folder in [*reversed(cache_dir().parents), cache_dir()]:
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                folder.chmod(0o755)
    except OSError as error:
        remedy = "set HRASSISTANT_CACHE to a folder that you can write"
        raise SetupError(f"{error.filename} cannot be made ({error.strerror}): {remedy}.") from None


def _prefix() -> Path:
    return cache_dir() / f"postgresql-{MAJOR_VERSION}"


def _channel() -> str:
    return os.environ.get("HRASSISTANT_CONDA_CHANNEL", "").strip() or "conda-forge"


def _run_download(*arguments: str) -> None:
    try:
        download = subprocess.run(
            module_command("hrassistant.runtime.postgres.download", *arguments),
            env=python_environment(),
            stdout=subprocess.PIPE,
            text=True,
            umask=0o022,
            timeout=DOWNLOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ChannelFailed("it took too long") from None
    if download.returncode != 0:
        cause = download.stdout.strip() or f"the download ended with status {download.returncode}"
        raise ChannelFailed(re.sub(r"//[^/@\s]*@|/t/[^/\s]+/", "//", cause))


def _works(prefix: Path) -> bool:
    if not any((prefix / "share").rglob("vector.control")):
        return False
    try:
        return subprocess.run([prefix / "bin" / "postgres", "--version"], capture_output=True).returncode == 0
    except OSError:
        return False
