"""PostgreSQL's programs."""

from pathlib import Path

from hrassistant.runtime.conda.programs import POSTGRESQL, POSTGRESQL_VERSION, ChannelFailed, install_software
from hrassistant.runtime.errors import SetupError

MAJOR_VERSION = POSTGRESQL_VERSION


def program(name: str) -> Path:
    """The path of `postgres`, `initdb`, `pg_dump` or another of PostgreSQL's programs."""
    try:
        return install_software(POSTGRESQL) / name
    except ChannelFailed as cause:
        raise SetupError(
            f"PostgreSQL could not be downloaded ({cause}): check the network and try again, set "
            "HRASSISTANT_CONDA_CHANNEL to a mirror of conda-forge, run `hrassistant install_bundle`, "
            "or set DATABASE_URL to your own PostgreSQL with pgvector."
        ) from None


def install_programs(channel: str) -> None:
    install_software(POSTGRESQL, channel)
