"""One announcement to a whole company, under Slack's rate tiers and through a killed worker, while people ask."""

import argparse
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from statistics import mean, median
from urllib.parse import urlsplit

import psutil

from hrassistant.sandbox.standin import Fault
from tests.benchmarks.answering import MODEL_SECONDS, seconds_to_answer
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import Stack, kill

POLICY = """# Time off

## Annual leave

Employees get 15 days of paid annual leave each year.

## Sick leave

Employees get 10 days of paid sick leave each year, with a doctor's note.
"""
QUESTIONS = ["How many days of annual leave do I get?", "How many sick days do I get?"]
ANNOUNCEMENT = "# Fire drill\n\nThe fire drill is on Thursday at 15:00. Meet at the east gate.\n"
# Each takes two reactions, and Slack lets an app remove 20 a minute.
BETWEEN_QUESTIONS = 4
KILL_AT_SHARE = 0.3
STALLED_SECONDS = 300


class Askers:
    """Each question comes from an employee of its own, so that none is taken for a follow-up."""

    def __init__(self, stack, users):
        self.stack, self.left = stack, list(zip(users, cycle(QUESTIONS)))

    def ask(self):
        return seconds_to_answer(self.stack, *self.left.pop())

    def at_rest(self, count):
        return [time.sleep(BETWEEN_QUESTIONS) or self.ask() for _ in range(count)]


def standings(stack):
    return Counter(dict(stack.query("SELECT standing, count(*) FROM outreach_recipient GROUP BY standing")))


def kill_a_sender(stack):
    """Slack posts one message and stays silent, and the worker that waits for its answer is killed."""
    slack, port = stack.slack, urlsplit(stack.slack.api_url).port
    slack.fail("chat.postMessage", Fault.stall(9, acts=True))
    deadline = time.monotonic() + STALLED_SECONDS
    while not any(call.fault for call in slack.calls("chat.postMessage")):
        assert time.monotonic() < deadline, "Nothing more was posted."
        time.sleep(0.1)
    time.sleep(0.5)
    waiting = []
    for process in stack.processes("quick"):
        with suppress(psutil.Error):
            if any(each.raddr and each.raddr.port == port for each in process.net_connections()):
                waiting.append(process)
    kill(*waiting)
    return len(waiting)


def send_while_asking(stack, askers, size, samples):
    """The questions are spread over the recipients. None is asked in the moment of the kill."""
    waits, killed, done, moved_at = [], None, 0, time.monotonic()
    while True:
        counts = standings(stack)
        if not counts["waiting"] + counts["sent"] or time.monotonic() - moved_at > STALLED_SECONDS:
            return waits, killed or 0
        if counts["delivered"] > done:
            done, moved_at = counts["delivered"], time.monotonic()
        if killed is None and done >= KILL_AT_SHARE * size:
            killed = kill_a_sender(stack)
        elif counts["waiting"] and len(waits) < samples * done / size:
            waits.append(askers.ask())
            time.sleep(BETWEEN_QUESTIONS)
        time.sleep(1)


def judge_delivery(stack, recipients, killed, minutes):
    shown = {user: [each.ts for each in stack.slack.dm(user) if "fire drill" in each.text] for user in recipients}
    copies = Counter(map(len, shown.values()))
    report(
        f"An announcement to {len(recipients):,}, in {minutes:.1f} minutes, {killed} killed in mid-post",
        f"{copies[1]:,} got one, {copies[0]} none, {len(recipients) - copies[1] - copies[0]} more",
        "exactly one each, through a killed worker",
        copies[1] == len(recipients) and killed > 0,
    )
    records = stack.query("SELECT slack_user_id, permalink FROM outreach_recipient WHERE standing = 'delivered'")
    proven = sum(any(link.endswith(ts.replace(".", "")) for ts in shown[user]) for user, link in records)
    report("Records that point at the person's own message", f"{proven:,}", "all", proven == len(recipients))
    limited = Counter(call.method for call in stack.slack.calls() if call.error == "ratelimited")
    ours = limited["conversations.open"] + limited["chat.postMessage"]
    report("Its calls that Slack's rate limits refused", f"{ours}; of any kind {dict(limited)}", "none", not ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipients", type=int, default=5000)
    parser.add_argument("--with-dm", type=float, default=0.8, help="the share who have a DM with the assistant already")
    parser.add_argument("--questions", type=int, default=40, help="timed during the sending, and as many at rest")
    parser.add_argument("--model-seconds", type=float, default=MODEL_SECONDS, help="0 to quote, with no chat model")
    options = parser.parse_args()
    recipients = [f"UTO{number:05}" for number in range(options.recipients)]
    asking = [f"UASK{number:04}" for number in range(2 * options.questions + 4)]
    with Stack(chat=options.model_seconds or None, start=False) as stack:
        (policy := stack.folder / "time-off.md").write_text(POLICY)
        (announcement := stack.folder / "drill.md").write_text(ANNOUNCEMENT)
        people = [*((user, "acme", "cn") for user in recipients), *((user, "acme", "us") for user in asking)]
        stack.hire(people, then=[("import_knowledge", policy, "--tenant", "acme", "--publish")])
        stack.start()
        askers = Askers(stack, asking)
        askers.at_rest(4)  # Each chat worker's first turn loads things.
        known = [user for at, user in enumerate(recipients) if at % 100 < 100 * options.with_dm]
        stack.query(
            "INSERT INTO slack_conversation (application, user_id, channel_id, language)"
            " SELECT 'hr-support', *, 'en' FROM unnest(%s::text[], %s::text[])",
            [known, [stack.slack.user(user).dm for user in known]],
        )
        stack.slack.limit_methods()
        stack.slack.limit_posts()
        usual = askers.at_rest(options.questions // 2)
        stack.run("announce", announcement, "--tenant", "acme", "--region", "cn", "--acknowledge")
        started = time.monotonic()
        during, killed = send_while_asking(stack, askers, len(recipients), options.questions)
        minutes = (time.monotonic() - started) / 60
        usual += askers.at_rest(options.questions - len(usual))
        judge_delivery(stack, recipients, killed, minutes)
        assert during, "It was over before a question could be asked: use more recipients."
        report(
            f"A DM to its answer, median of {len(during)} meanwhile and of {len(usual)} before and after",
            f"{median(during):.2f} s against {median(usual):.2f} s, {median(during) / median(usual):.2f}×; "
            f"mean {mean(during):.2f} s against {mean(usual):.2f} s; slowest {max(during):.2f} s",
            "at most 1.2×",
            median(during) <= 1.2 * median(usual),
        )
    finish()


if __name__ == "__main__":
    main()
