from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from agent.slack.backfill.gaps import recover_last


class Command(BaseCommand):
    help = "Have the workers look in Slack's history for messages that never arrived, and answer them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--hours", type=float, required=True, help="how far back to look")

    def handle(self, *args: Any, hours: float, **options: Any) -> None:
        if not hours > 0:
            raise CommandError("Give --hours a number above 0.")
        period = timedelta(hours=min(hours, settings.SLACK_BACKFILL_HOURS))
        since = timezone.localtime(recover_last(settings.SLACK_DEFAULT_APPLICATION, period))
        self.stdout.write(f"Queued a search from {since:%Y-%m-%d %H:%M %Z}. `hrassistant doctor` shows what is left.")
