"""TCP ports for the servers that an installation starts."""

import ipaddress
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"

# Below the range used for outgoing connections, one of which could take a port while its server restarts.
PRIVATE_PORTS = range(20000, 32000)


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        """How this machine reaches it."""
        return f"http://{Address({'0.0.0.0': LOOPBACK, '::': '::1'}.get(self.host, self.host), self.port)}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_bindable(host: str, port: int) -> None:
    """Raise OSError unless a server could listen there now."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, port), family=family).close()


def is_free(port: int) -> bool:
    try:
        check_bindable(LOOPBACK, port)
    except OSError:
        return False
    return True


def free_port() -> int:
    for _ in range(1000):
        if is_free(port := secrets.choice(PRIVATE_PORTS)):
            return port
    raise OSError(f"No port can be opened on {LOOPBACK}.")


def remembered_port(record: Path) -> int:
    """The port of last time, unless another program has taken it since."""
    with suppress(FileNotFoundError, ValueError):
        if is_free(port := int(record.read_text())):
            return port
    port = free_port()
    record.write_text(str(port))
    return port
