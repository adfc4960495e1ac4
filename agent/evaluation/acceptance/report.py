"""A run as a table, and as JSON."""

import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from agent.evaluation.acceptance.matrix import Plan, Report
from agent.evaluation.acceptance.shapes import SeenShape, contradicted
from agent.evaluation.acceptance.verdicts import Result, Verdict
from agent.slack.threads.shapes import Agreement

METHOD = (
    "A bot cannot speak as a person, so each question is put into the intake in a test account's name. The replies "
    "are read back from Slack. Slack's delivery of events and the running workers take no part: `doctor` checks those."
)
LABELS = {Verdict.PASSED: "pass", Verdict.FAILED: "FAIL", Verdict.NOT_RUN: "NOT RUN"}
AGREEMENTS = {
    Agreement.AGREES: "agrees with Slack's history",
    Agreement.DIFFERS: "DIFFERS from Slack's history",
    Agreement.UNREADABLE: "could not be found in Slack's history",
}
WIDTH = 120


def heading(plan: Plan, place: str) -> Iterator[str]:
    names = ", ".join(f"{account.name} ({account.slack_user_id})" for account in plan.accounts)
    yield f"Acceptance in {place}, as {names}."
    yield textwrap.fill(METHOD, WIDTH)
    yield ""


def table_row(result: Result) -> str:
    start = f"{LABELS[result.verdict]:<9}{result.row:<27}"
    return textwrap.fill(result.detail, WIDTH, initial_indent=start, subsequent_indent=" " * len(start))


def ending(report: Report) -> Iterator[str]:
    yield f"\nThread shapes sampled from real events ({report.workspace}):"
    yield from (f"  {each.shape.label!s:<54}{_sighting(each)}" for each in report.shapes)
    if report.allows_thread_memory:
        yield "Thread memory can be switched on, under Thread memory in the admin."
    elif contradicted(report.shapes):
        yield "Thread memory stays locked: events here name other threads than Slack keeps their messages in."
    else:
        yield "Thread memory stays locked until a message and a reply in a thread are seen, and the threads row passes."
    yield f"\nCalls that would have reached someone else, such as staff alerts, and were stopped: {report.held_back}."
    counts = [report.count(verdict) for verdict in Verdict]
    yield "{} passed, {} failed, {} not run.".format(*counts)


def as_json(plan: Plan, report: Report) -> dict[str, Any]:
    return {
        "workspace": report.workspace,
        "accounts": [account.slack_user_id for account in plan.accounts],
        "method": METHOD,
        "passed": report.count(Verdict.PASSED) == len(report.results),
        "rows": [asdict(result) for result in report.results],
        "held_back": report.held_back,
        "thread_shapes": [
            {
                "shape": each.shape.value,
                "samples": each.samples,
                "last_seen": each.last_seen and each.last_seen.isoformat(),
                "compared_with_slack": each.agreement and each.agreement.name.lower(),
            }
            for each in report.shapes
        ],
        "thread_memory_allowed": report.allows_thread_memory,
    }


def _sighting(seen: SeenShape) -> str:
    if seen.agreement is None:
        return "not seen"
    return f"{seen.samples}, last on {seen.last_seen:%Y-%m-%d}; {AGREEMENTS[seen.agreement]}"
