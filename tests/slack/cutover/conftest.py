import io
import socket

import pytest
from django.core.management import call_command

from agent.inference.local import using_server
from tests.standins.old_bot import OldBot


@pytest.fixture
def models(monkeypatch):
    """Keyword search is enough to tell who replied, so the local models stay down."""
    monkeypatch.setenv("HRASSISTANT_EMBEDDING_MODEL", "none")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with using_server(f"http://127.0.0.1:{reserved.getsockname()[1]}") as url:
            yield url


@pytest.fixture
def old_bot(slack, settings):
    with OldBot(slack) as bot:
        settings.OLD_BOT_URL = f"{bot.url}/events"
        yield bot


@pytest.fixture
def cutover(tenant):
    """Runs the command, and returns what it printed."""

    def run(*arguments, tenant="acme"):
        call_command("cutover", *arguments, "--tenant", tenant, stdout=(out := io.StringIO()))
        return out.getvalue()

    return run
