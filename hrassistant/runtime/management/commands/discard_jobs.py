from typing import Any

from django.core.management.base import BaseCommand

from hrassistant.runtime.jobs import jobs_set_aside


class Command(BaseCommand):
    help = "Delete the jobs that were set aside because their function is gone. Their work is then never done."

    def handle(self, *args: Any, **options: Any) -> None:
        jobs = list(jobs_set_aside().order_by("task", "argument"))
        jobs_set_aside().filter(pk__in=[job.pk for job in jobs]).delete()
        self.stdout.write("\n".join(f"Discarded {job}." for job in jobs) or "No job has been set aside.")
