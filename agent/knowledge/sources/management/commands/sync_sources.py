from contextlib import ExitStack
from functools import cache
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agent.inference.local import model_server
from agent.knowledge.ingestion.storage import without_transfer_log
from agent.knowledge.sources.models import Line, Outcome, Run, Source
from agent.knowledge.sources.runs import sync_now


class Command(BaseCommand):
    help = "Sync every source now. Returns when the result is searchable; exits 1 if a source or a file failed."

    def handle(self, *args: Any, **options: Any) -> None:
        sources = list(Source.unscoped.select_related("place", "tenant"))
        if not sources:
            self.stdout.write("There are no sources. Register one with `add_source`.")
        failing = 0
        with ExitStack() as stack:
            stack.enter_context(without_transfer_log())
            # The models are loaded only when some file has changed.
            start_models = cache(lambda: stack.enter_context(model_server()))
            for source in sources:
                self.stdout.write(f"{source} ({' '.join(filter(None, [source.tenant.slug, source.region_path]))})")
                self.stdout.flush()
                if run := sync_now(source.pk, before_reading=start_models, on_line=self._show):
                    self._sum_up(run)
                    failing += run.is_failing
        if failing:
            raise CommandError(f"{failing} of {len(sources)} sources did not sync in full.")

    def _show(self, line: Line) -> None:
        if line.outcome != Outcome.UNCHANGED:
            stream = self.stderr if line.outcome == Outcome.FAILED else self.stdout
            stream.write(f"  {line.path or '.'}: {', '.join(filter(None, [line.outcome, line.detail]))}")
            self.stdout.flush()

    def _sum_up(self, run: Run) -> None:
        if run.counts:
            self.stdout.write("  " + ", ".join(f"{run.counts[each]} {each}" for each in Outcome if each in run.counts))
        if run.error:
            self.stderr.write(f"  failed: {run.error}")
        if run.counts.get(Outcome.DRAFT) or run.counts.get(Outcome.HELD):
            self.stdout.write("  Employees get no answers from drafts. Publish them in the admin.")
