from typing import Any

from django.core.management import BaseCommand

from agent.desk.demo import demo_tenant, load_demo_cases


class Command(BaseCommand):
    help = "Put a few cases, routing rules and saved replies in the demo company's queue. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = demo_tenant("Demo cases are never loaded beside a real Slack workspace")
        self.stdout.write(f"Added {load_demo_cases(tenant)} demo cases.")
