import io
import itertools
import os

import pytest
from django.core.management import CommandError, call_command

from agent.knowledge.access import visible_passages
from agent.knowledge.readers import read_file
from hrassistant.directory.audience import Audience


def leave(days, title="Annual leave"):
    return f"# {title}\n\nEveryone gets {days} days.\n"


def command(*arguments, fails=False):
    output = io.StringIO()
    try:
        call_command(*map(str, arguments), stdout=output, stderr=output)
    except CommandError as error:
        assert fails, f"{output.getvalue()}{error}"
        assert error.returncode == 1
        return f"{output.getvalue()}{error}"
    assert not fails, output.getvalue()
    return output.getvalue()


def add(address, *options, tenant="acme", **expected):
    return command("add_source", address, "--tenant", tenant, *options, **expected)


def sync(**expected):
    return command("sync_sources", **expected)


class Share:
    """A folder whose files look as if they were saved some time ago, each after the last."""

    def __init__(self, root):
        self.root, self._times = root, itertools.count(1_700_000_000, 60)
        root.mkdir()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(path, (moment := next(self._times), moment))
        return self.root


@pytest.fixture
def share(tmp_path):
    return Share(tmp_path / "share")


@pytest.fixture
def served(scoped):
    def texts(region="", groups=()):
        passages = visible_passages(Audience(scoped.pk, region, groups=frozenset(groups)))
        return {passage.source: passage.text for passage in passages}

    return texts


@pytest.fixture(autouse=True)
def readings(scoped, models, monkeypatch):
    """The names of the files that were read: by the same reader, less a subprocess for each run."""
    names = []

    def read(path, *, process, **options):
        names.append(path.name)
        return read_file(path, **options)

    monkeypatch.setattr("agent.knowledge.sources.runs.read_file_safely", read)
    return names
