"""Where an installation keeps its data, downloads and generated secrets. Importing this touches nothing."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

# Without the characters that are taken for one another, such as 1 and l.
TYPEABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def home_dir() -> Path:
    """The folder of everything that cannot be downloaded again."""
    return _folder("HRASSISTANT_HOME", "/var/lib/hrassistant", platformdirs.user_data_dir("hrassistant"))


def cache_dir() -> Path:
    """The folder of PostgreSQL's programs and the local models, shared by all installations of one user."""
    return _folder("HRASSISTANT_CACHE", "/var/cache/hrassistant", platformdirs.user_cache_dir("hrassistant"))


def _folder(variable: str, for_root: str, for_user: str) -> Path:
    # PostgreSQL refuses to run as root, and no other account can enter root's own home.
    chosen = os.environ.get(variable) or (for_root if os.geteuid() == 0 else for_user)
    return Path(chosen).expanduser().absolute()


def read_secret(name: str) -> str:
    """The stored secret, or "" when it has not been generated yet."""
    try:
        return (home_dir() / "secrets" / name).read_text().strip()
    except FileNotFoundError:
        return ""


def typeable_password(groups: int = 3) -> str:
    """Each group of four characters holds almost 20 bits."""
    return "-".join("".join(secrets.choice(TYPEABLE) for _ in range(4)) for _ in range(groups))


def ensure_secret(name: str, make: Callable[[], str] | None = None) -> str:
    """The stored secret, generated on first use."""
    home_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    return ensure_secret_file(home_dir() / "secrets" / name, make)


def ensure_secret_file(path: Path, make: Callable[[], str] | None = None) -> str:
    """The secret in `path`, which only its owner can read. Processes that race to create it agree on one value."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(make() if make else secrets.token_hex(32))
            draft.flush()
            os.fsync(draft.fileno())
            # A link appears whole, and unlike a rename it never replaces the winner's file.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
