"""Gets packages from a conda channel.

    python -m <this module> install CHANNEL PREFIX PACKAGE_CACHE SOFTWARE
    python -m <this module> mirror CHANNEL FOLDER PACKAGE_CACHE PLATFORM

This is a process of its own because py-rattler sometimes crashes at exit, after a complete install.
"""

import asyncio
import hashlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rattler
from rattler.package_streaming import download_to_path

from hrassistant.runtime.conda.programs import POSTGRESQL, SOFTWARE

# A mirror is for a machine that we cannot see, which may be older than this one.
OLDEST_SYSTEMS = {"linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}, "osx": {"__unix": "0", "__osx": "13"}}


async def install(channel: str, prefix: str, package_cache: str, software: str = POSTGRESQL.name) -> None:
    platform, system = str(rattler.Subdir.current()), rattler.VirtualPackage.detect()
    records = await _solve(channel, SOFTWARE[software].specs, package_cache, platform, system)
    await rattler.install(records, prefix, cache_dir=Path(package_cache, "packages"), show_progress=True)


async def mirror(channel: str, folder: str, package_cache: str, platform: str) -> None:
    """Make `folder` a channel that holds just the packages of all our software."""
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in OLDEST_SYSTEMS[platform.partition("-")[0]].items()
    ]
    specs = [spec for software in SOFTWARE.values() for spec in software.specs]
    records = await _solve(channel, specs, package_cache, platform, system)
    for subdir in (platform, "noarch"):
        Path(folder, subdir).mkdir(parents=True)
        index: dict[str, Any] = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for record in (record for record in records if record.subdir == subdir):
            await _fetch(record, Path(folder, subdir, record.file_name))
            # The addresses are left out: they may hold the login of a private mirror.
            entry = {key: value for key, value in json.loads(record.to_json()).items() if key not in ("url", "channel")}
            index["packages.conda" if record.file_name.endswith(".conda") else "packages"][record.file_name] = entry
        Path(folder, subdir, "repodata.json").write_text(json.dumps(index))


async def _solve(
    channel: str, specs: Sequence[str], package_cache: str, platform: str, system: Sequence[Any]
) -> list[rattler.RepoDataRecord]:
    gateway = rattler.Gateway(cache_dir=Path(package_cache, "index"), show_progress=True)
    platforms = [rattler.Subdir(platform), rattler.Subdir("noarch")]
    records = await rattler.solve([channel], specs, gateway=gateway, platforms=platforms, virtual_packages=system)
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Fetching {len(records)} packages ({megabytes:.0f} MB)...", file=sys.stderr, flush=True)
    return records


async def _fetch(record: rattler.RepoDataRecord, target: Path) -> None:
    await download_to_path(rattler.Client.default_client(), record.url, target)
    if record.sha256 and hashlib.sha256(target.read_bytes()).digest() != record.sha256:
        raise ValueError(f"{record.file_name} does not match its checksum")


def main() -> None:
    action, *arguments = sys.argv[1:]
    try:
        asyncio.run(install(*arguments) if action == "install" else mirror(*arguments))
    except Exception as error:  # py-rattler's errors share no base class.
        print(" ".join(str(error).split())[:400] or type(error).__name__, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
