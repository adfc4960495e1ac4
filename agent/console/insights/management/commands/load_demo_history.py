from typing import Any

from django.core.management import BaseCommand

from agent.console.insights.demo import load_demo_history
from agent.desk.demo import demo_tenant


class Command(BaseCommand):
    help = "Give the demo company made-up colleagues, with past questions, cases and requests. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = demo_tenant("Demo history is never loaded beside a real Slack workspace")
        self.stdout.write(f"Added {load_demo_history(tenant)} made-up questions.")
