"""Real processes that hang, or are only busy, under the real time limits."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from urllib.request import ProxyHandler, build_opener

import psycopg
import pytest

from agent.inference.catalog import Priority
from agent.inference.errors import InferenceError
from agent.inference.local import using_server
from agent.inference.rerank import rerank
from tests.benchmarks.stack import Stack
from tests.runtime.waiting import eventually, is_gone

pytestmark = pytest.mark.drill

MINUTE = 60


@pytest.fixture(scope="module")
def stack():
    with Stack(environment={"HRASSISTANT_WEB_WORKERS": "1"}, start=False) as stack:
        stack.start("--only=web,models")
        yield stack


def works(url):
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
        return True


def models_url(stack):
    return (stack.home / "model-server.url").read_text()


def test_servers_that_are_swamped_for_over_a_minute_are_left_alone(stack):
    before, until, numbers = stack.processes("web") + stack.processes("models"), time.monotonic() + 65, count()

    def flood_models():
        while time.monotonic() < until:
            with suppress(InferenceError):  # On a slow machine the queue outlasts a question's patience.
                rerank(f"question {next(numbers)}", ["annual leave " * 200] * 4, priority=Priority.CHAT)

    def flood_web():
        while time.monotonic() < until:
            stack.answers("/admin/login/", timeout=MINUTE)

    with using_server(models_url(stack)), ThreadPoolExecutor(30) as pool:
        for flood in [pool.submit(work) for work in [flood_models] * 6 + [flood_web] * 24]:
            flood.result()
    assert not any(map(is_gone, before))


def test_frozen_servers_are_replaced_within_a_minute(stack):
    frozen, models = stack.processes("web") + stack.processes("models"), models_url(stack)
    for process in frozen:
        process.suspend()
    eventually(lambda: all(map(is_gone, frozen)), seconds=MINUTE)
    eventually(lambda: stack.answers("/readyz") and works(f"{models}/health"), seconds=2 * MINUTE)


def test_a_web_worker_whose_threads_are_all_stuck_is_replaced_within_a_minute(stack):
    _main, worker = stack.processes("web")
    with psycopg.connect(stack.database_url) as blocker:
        blocker.execute("LOCK TABLE runtime_heartbeat")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: stack.answers("/healthz", timeout=1), range(8)))
        eventually(lambda: is_gone(worker), seconds=MINUTE)
        eventually(lambda: stack.answers("/readyz"), seconds=MINUTE)
