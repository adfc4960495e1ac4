"""PostgreSQL and rclone, each downloaded into the cache on first use."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hrassistant.home import cache_dir
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.locks import lock
from hrassistant.runtime.processes import module_command, python_environment

POSTGRESQL_VERSION = 18
DOWNLOAD_SECONDS = 1800
VERIFIED = ".verified"


class ChannelFailed(Exception):
    """The message is the cause, without any login."""


@dataclass(frozen=True)
class Software:
    name: str
    title: str
    folder: str
    specs: tuple[str, ...]
    # An install is whole when this program runs, and each of these patterns finds a file.
    main_program: str
    needed_files: tuple[str, ...] = ()

    @property
    def prefix(self) -> Path:
        return cache_dir() / self.folder

    @property
    def is_installed(self) -> bool:
        return (self.prefix / VERIFIED).exists()


POSTGRESQL = Software(
    "postgresql",
    f"PostgreSQL {POSTGRESQL_VERSION} with pgvector",
    f"postgresql-{POSTGRESQL_VERSION}",
    (f"postgresql {POSTGRESQL_VERSION}.*", "pgvector >=0.8"),
    "postgres",
    ("share/**/vector.control",),
)
RCLONE = Software("rclone", "rclone", "rclone-1", ("rclone >=1.69,<2",), "rclone")
SOFTWARE = {each.name: each for each in (POSTGRESQL, RCLONE)}


def install_software(software: Software, channel: str = "") -> Path:
    """Gives the folder of its programs. They may hold their own path, so they cannot be copied from another cache."""
    prefix = software.prefix
    if software.is_installed:
        return prefix / "bin"
    make_cache()
    with lock(cache_dir() / f"{software.name}.lock"):
        if not software.is_installed:
            print(f"Installing {software.title} in {prefix} (once)...", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted download left.
            package_cache = cache_dir() / f"conda-{software.name}"
            _run_download("install", channel or _channel(), str(prefix), str(package_cache), software.name)
            if not _works(software):
                raise ChannelFailed("its programs do not run on this machine")
            shutil.rmtree(package_cache, ignore_errors=True)
            (prefix / VERIFIED).touch()
    return prefix / "bin"


def mirror_packages(folder: Path, platform: str) -> None:
    """Make `folder` a channel from which `install_software` needs no network."""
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


def _channel() -> str:
    return os.environ.get("HRASSISTANT_CONDA_CHANNEL", "").strip() or "conda-forge"


def _run_download(*arguments: str) -> None:
    try:
        download = subprocess.run(
            module_command("hrassistant.runtime.conda.download", *arguments),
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


def _works(software: Software) -> bool:
    if not all(any(software.prefix.glob(pattern)) for pattern in software.needed_files):
        return False
    try:
        program = software.prefix / "bin" / software.main_program
        return subprocess.run([program, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False
