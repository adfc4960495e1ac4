"""How long Slack waits for our acknowledgement, beside a bare Django view that inserts one row."""

import json
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from statistics import quantiles

from slack_sdk.signature import SignatureVerifier

from hrassistant.runtime.ports import LOOPBACK, free_port
from tests.benchmarks.inside import environment_of
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import SIGNING_SECRET, Stack

EMPLOYEES, WARM_UP, EVENTS = 50, 100, 300
# The workers answer every event meanwhile, on the same cores. The pause keeps them from falling behind.
PAUSE_SECONDS = 0.2


@contextmanager
def bare_server(stack):
    """Started with the same command line as the product's web server."""
    stack.query("CREATE TABLE bare_row (id serial PRIMARY KEY, body text)")
    port, command = free_port(), stack.processes("web")[0].cmdline()
    command = [word for word in command if not word.startswith(("--bind", "--config"))]
    command[command.index("hrassistant.wsgi:application")] = "tests.benchmarks.bare_view:application"
    with subprocess.Popen([*command, f"--bind={LOOPBACK}:{port}"], env=environment_of(stack)) as server:
        try:
            while not _listens(port):
                assert server.poll() is None
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def _listens(port):
    try:
        HTTPConnection(LOOPBACK, port).connect()
    except ConnectionRefusedError:
        return False
    return True


def milliseconds(port, body):
    now = str(int(time.time()))
    signature = SignatureVerifier(SIGNING_SECRET).generate_signature(timestamp=now, body=body)
    headers = {"Content-Type": "application/json", "X-Slack-Request-Timestamp": now, "X-Slack-Signature": signature}
    connection, started = HTTPConnection(LOOPBACK, port), time.perf_counter()
    connection.request("POST", "/slack/events", body, headers)
    response = connection.getresponse()
    response.read()
    elapsed = 1000 * (time.perf_counter() - started)
    connection.close()
    assert response.status == 200
    return elapsed


def main():
    with Stack(models=False) as stack, bare_server(stack) as bare_port:
        users = [f"U{number:04}" for number in range(EMPLOYEES)]
        stack.hire([(user, "acme", "us") for user in users])
        ours, bare = [], []
        for number in range(WARM_UP + EVENTS):
            sent = stack.slack.say(users[number % EMPLOYEES], f"How much leave do I get in year {number}?", hold=True)
            body, pause = json.dumps(sent.payload).encode(), PAUSE_SECONDS if number >= WARM_UP - 1 else 0.1
            bare.append(milliseconds(bare_port, body))
            time.sleep(0.02)
            ours.append(milliseconds(stack.port, body))
            time.sleep(pause)
        assert stack.query("SELECT count(*) FROM slack_inboxitem") == [(WARM_UP + EVENTS,)]
    (our_p50, our_p95), (bare_p50, bare_p95) = (quantiles(each[WARM_UP:], n=20)[9::9] for each in (ours, bare))
    report(
        "Acknowledging an event, p95",
        f"{our_p95:.1f} ms against {bare_p95:.1f} ms, {our_p95 / bare_p95:.2f}× "
        f"(median {our_p50:.1f} ms against {bare_p50:.1f} ms)",
        "at most 2×",
        our_p95 <= 2 * bare_p95,
    )
    finish()


if __name__ == "__main__":
    main()
