from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from hrassistant.runtime.backup import restore


class Command(BaseCommand):
    help = "Load the database and the stored files from an archive that `backup` wrote. Stop `up` first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that is here now")

    def handle(self, *args: Any, archive: Path, replace: bool, **options: Any) -> None:
        contents = restore(archive, replace=replace)
        self.stdout.write(f"Restored the database and {contents.files} files from {archive}.")
        self.stdout.write("Start `up`. It reads back from Slack what the backup lacks, and tells staff.")
