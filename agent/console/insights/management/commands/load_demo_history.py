from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from agent.console.insights.demo import load_demo_history
from agent.desk.demo import DEMO_TENANT
from hrassistant.directory.models import Tenant


class Command(BaseCommand):
    help = "Give the demo company made-up colleagues, with past questions, cases and requests. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.SANDBOX:
            raise CommandError("Demo history is never loaded beside a real Slack workspace: unset SLACK_BOT_TOKEN.")
        tenant = Tenant.objects.filter(slug=DEMO_TENANT, is_demo=True).first()
        if tenant is None:
            raise CommandError("The demo company is not loaded: run load_demo.")
        self.stdout.write(f"Added {load_demo_history(tenant)} made-up questions.")
