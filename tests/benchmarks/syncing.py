"""1,000 small files on a WebDAV server: their first sync, and one in which nothing has changed."""

import os
import random
import time

from agent.inference.local import URL_VARIABLE
from tests.benchmarks.large_imports import DUTIES, SUBJECTS, THINGS, write_roster
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import Stack
from tests.standins.webdav import WebDav

FILES = 1000


def write_policies(root):
    choose = random.Random(FILES)
    for number in range(FILES):
        path = root / f"team-{number % 20}" / f"rule-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        rule = f"{choose.choice(SUBJECTS)} {choose.choice(DUTIES)} {choose.choice(THINGS)}"
        path.write_text(f"# Rule {number}\n\n{rule} within {choose.randint(2, 90)} days, under rule {number}.\n")
    return root


def cost(stack, expected):
    """Seconds, and CPU seconds of the command, its readers and rclone. PostgreSQL and the models are not in those."""
    before, started = os.times(), time.perf_counter()
    output = stack.run("sync_sources").stdout
    seconds, after = time.perf_counter() - started, os.times()
    assert f"{FILES} {expected}" in output, output[-500:]
    return seconds, after.children_user + after.children_system - before.children_user - before.children_system


def main():
    with Stack(start=False) as stack, WebDav(write_policies(stack.folder / "share")) as server:
        stack.environment |= server.variables
        if url := os.environ.get(URL_VARIABLE):
            stack.environment[URL_VARIABLE] = url
        stack.start("--only=web" if url else "--only=models")
        stack.run("import_employees", write_roster(stack.folder / "roster.csv", 10), "--create-missing")
        stack.run("add_source", "share:", "--tenant", "staff-10", "--publish")
        (first, first_cpu), (again, again_cpu) = cost(stack, "published"), cost(stack, "unchanged")
        report(
            "Syncing 1,000 unchanged files, beside their first import",
            f"{again:.1f} s against {first:.1f} s, 1/{first / again:.0f}; "
            f"CPU {again_cpu:.1f} s against {first_cpu:.1f} s, 1/{first_cpu / again_cpu:.0f}",
            "under 1/20 of the time",
            again < first / 20,
        )
    finish()


if __name__ == "__main__":
    main()
