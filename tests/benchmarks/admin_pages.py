"""The home page, Insights and every list of the admin, with a million turns and with ten thousand."""

import argparse
import time
from statistics import median

import requests

from tests.benchmarks.inside import inside
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import Stack

VISITS = 11


class Site:
    def __init__(self, stack, turns):
        stack.start("--only=web")
        print(f"Making {turns:,} turns...", flush=True)
        made = inside(stack, "history", turns)
        self.origin, self.queries = stack.origin, made["queries"]
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Cookie"] = made["cookie"]

    def milliseconds(self, path):
        started = time.perf_counter()
        response = self.session.get(self.origin + path, allow_redirects=False)
        assert response.ok and "login" not in response.headers.get("Location", ""), (path, response.status_code)
        return 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--only", default="", help="time only the addresses that hold this, such as insights")
    options = parser.parse_args()
    turns = options.turns
    with Stack(models=False, start=False) as one, Stack(models=False, start=False) as other:
        small, large = Site(one, 10_000), Site(other, turns)
        for path, queries in small.queries.items():
            if options.only not in path:
                continue
            visits = [(small.milliseconds(path), large.milliseconds(path)) for _ in range(VISITS)]
            few, many = map(median, zip(*visits, strict=True))
            report(
                f"{path} with {turns:,} turns",
                f"{many:.0f} ms against {few:.0f} ms, {many / few:.2f}×; "
                f"{large.queries[path]} queries against {queries}",
                "at most 2×, and the same number",
                many <= 2 * few and large.queries[path] == queries,
            )
    finish()


if __name__ == "__main__":
    main()
