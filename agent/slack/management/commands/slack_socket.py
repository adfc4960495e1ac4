import signal
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from agent.slack.applications import application_named
from agent.slack.socket_mode.receiver import Receiver
from hrassistant.runtime.errors import SetupError


class Command(BaseCommand):
    help = "Receive Slack's events over Socket Mode until stopped. `up` runs this when SLACK_APP_TOKEN is set."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.SLACK_APP_TOKEN:
            raise SetupError("Socket Mode needs SLACK_APP_TOKEN: an app-level token with the scope connections:write.")
        receiver = Receiver(application_named(settings.SLACK_DEFAULT_APPLICATION), settings.SLACK_APP_TOKEN)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: receiver.stop())
        receiver.run()
