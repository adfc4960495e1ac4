from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from agent.inference.errors import InferenceError
from agent.inference.local import model_server
from agent.support.triage import Verdict, triage
from agent.support.triage.builtin import Example, builtin_examples, read_labelled
from agent.support.triage.meaning import SHARES, bars
from agent.support.triage.measures import figures
from hrassistant.directory.lookup import NotInDirectory, find_tenant


class Command(BaseCommand):
    help = "Measure triage, with no chat model, on messages written one a line under [kind] or [kind topic] headings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path)
        parser.add_argument("--tenant", help="Use this tenant's roster and examples.")
        parser.add_argument("--mistakes", action="store_true", help="List the messages that count against each figure.")
        parser.add_argument("--bars", action="store_true", help="Print the scores that cross-validation chose.")

    def handle(self, *args: Any, **options: Any) -> None:
        messages = [message for path in options["files"] for message in _read(path)]
        try:
            tenant_id = find_tenant(options["tenant"]).pk if options["tenant"] else 0
            with model_server():
                results = [(message, triage(message.text, tenant_id)) for message in messages]
        except (NotInDirectory, InferenceError) as error:
            raise CommandError(str(error)) from None
        if any(verdict.is_unchecked for _, verdict in results):
            raise CommandError("The local model did not answer, so the figures would be those of the rules alone.")
        for title, figure in figures(results).items():
            self.stdout.write(f"{title}: {len(figure.hits)} of {figure.total} ({figure.rate:.1%})")
            for message, verdict in figure.mistakes if options["mistakes"] else []:
                self.stdout.write(f"    {_grades(verdict)}: {message.text}")
        known = {example.text for example in builtin_examples().values()}
        if seen := sum(message.text in known for message in messages):
            self.stdout.write(f"Messages that are also built-in examples: {seen}")
        for kind in SHARES if options["bars"] else []:
            scores = ", ".join(f"{grade} from {score:.2f}" for grade, score in vars(bars(kind)).items())
            self.stdout.write(f"{kind}: {scores}")


def _read(path: Path) -> list[Example]:
    try:
        messages = read_labelled(path)
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise CommandError(f"{path}: {error}") from None
    if not messages:
        raise CommandError(f"{path}: there is no message in it.")
    return messages


def _grades(verdict: Verdict) -> str:
    return "+".join([verdict.kind, *["worrying"] * verdict.is_worrying, *["may be report"] * verdict.may_be_report])
