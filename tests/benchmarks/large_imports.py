"""A 1,000-page PDF and a roster of 50,000, each beside a tenth of itself."""

import csv
import random
import subprocess
import time
from contextlib import suppress

import psutil

from hrassistant.runtime.processes import module_command
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import Stack
from tests.samples import PdfPage, pdf

SUBJECTS = ["Employees", "Managers", "Contractors", "Interns", "New hires", "Team leads"]
DUTIES = ["must record", "may request", "should report", "can claim", "will receive"]
THINGS = ["annual leave", "travel expenses", "overtime", "training costs", "sick days", "equipment"]


def write_handbook(path, pages):
    """Every sentence differs, so that no vector is reused."""
    choose, sheets = random.Random(pages), []
    for number in range(1, pages + 1):
        page = PdfPage()
        page.text(f"Section {number}: {choose.choice(THINGS)}", 60, size=16, bold=True)
        rules = [
            f"{choose.choice(SUBJECTS)} {choose.choice(DUTIES)} {choose.choice(THINGS)} within "
            f"{choose.randint(2, 90)} days, under rule {choose.randint(100, 99_999)}."
            for _ in range(12)
        ]
        page.lines(100, *rules)
        sheets.append(page)
    path.write_bytes(pdf(*sheets))
    return path


def write_roster(path, people):
    rows = [(f"U{people}X{n}", f"员工 {n}", f"staff-{people}", f"cn/city-{n % 30}") for n in range(people)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("slack_user_id", "name", "tenant", "region"), *rows])
    return path


def cost(stack, *arguments):
    """The seconds that a command takes, and the most megabytes that it and its children hold at once."""
    started, peak = time.perf_counter(), 0
    command = module_command("hrassistant", *map(str, arguments))
    with psutil.Popen(command, env=stack.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak / 2**20


def compare(work, tenth, whole):
    (seconds, megabytes), (few_seconds, few_megabytes) = whole, tenth
    report(
        f"Importing {work}, beside a tenth of it",
        f"{seconds:.1f} s against {few_seconds:.1f} s, {seconds / few_seconds:.1f}×; "
        f"{megabytes:.0f} MB against {few_megabytes:.0f} MB, {megabytes / few_megabytes:.2f}×",
        "time at most 12×, memory at most 2×",
        seconds <= 12 * few_seconds and megabytes <= 2 * few_megabytes,
    )


def main():
    with Stack(start=False) as stack:
        stack.start("--only=models")
        rosters = [write_roster(stack.folder / f"{people}.csv", people) for people in (10, 5_000, 50_000)]
        stack.run("import_employees", rosters.pop(0), "--create-missing")
        compare("a roster of 50,000", *(cost(stack, "import_employees", each, "--create-missing") for each in rosters))
        books = [write_handbook(stack.folder / f"{pages}.pdf", pages) for pages in (100, 1000)]
        costs = [cost(stack, "import_knowledge", each, "--tenant", "staff-10", "--publish") for each in books]
        compare("a PDF of 1,000 pages", *costs)
    finish()


if __name__ == "__main__":
    main()
