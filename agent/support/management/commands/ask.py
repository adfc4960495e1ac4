import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from agent.inference.errors import InferenceError
from agent.inference.local import model_server
from agent.support.dry_run import ask
from hrassistant.directory.lookup import NotInDirectory, find_region, find_tenant


class Command(BaseCommand):
    help = "Ask one question as an employee of a region would. Nothing is sent, and no case is opened."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("question")
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--region", required=True)
        parser.add_argument("--group", action="append", default=[], help="An employee group, such as managers.")
        parser.add_argument("--earlier", action="append", default=[], help="A previous message of the conversation.")
        parser.add_argument("--json", action="store_true", help="Print the whole result as one JSON object.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            tenant = find_tenant(options["tenant"])
            region = find_region(tenant, options["region"])
            with model_server():
                groups = [name.lower() for name in options["group"]]
                result = ask(options["question"], tenant, region, groups=groups, earlier=options["earlier"])
        except (NotInDirectory, InferenceError) as error:
            raise CommandError(str(error)) from None
        if options["json"]:
            self.stdout.write(json.dumps(result, ensure_ascii=False))
            return
        self.stdout.write(result["text"])
        for name in result["assets"]:
            self.stdout.write(f"Would attach: {name}")
        for fault in result["faults"]:
            self.stderr.write(f"Fault: {fault}")
