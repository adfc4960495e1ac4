"""The time that search spends in SQL, as other tenants grow and as the tenant itself does."""

from tests.benchmarks.inside import inside
from tests.benchmarks.results import finish, report
from tests.benchmarks.stack import Stack


def main():
    with Stack(models=False, start=False) as stack:
        stack.start("--only=web")

        def add(slug, passages):
            print(f"Making {passages:,} passages...", flush=True)
            inside(stack, "synthetic_library", "add", slug, passages)

        def measure(slug):
            return inside(stack, "synthetic_library", "time", slug)

        add("small", 5_000)
        alone = measure("small")
        add("large", 50_000)
        add("another", 45_000)
        compare("5,000 passages among 100,000, beside that tenant alone", measure("small"), alone, 1.5)
        compare("a tenant of 50,000 passages, beside one of 5,000", measure("large"), alone, 10)
    finish()


def compare(work, measured, beside, limit):
    ratio = measured["milliseconds"] / beside["milliseconds"]
    report(
        f"Search in SQL: {work}",
        f"{measured['milliseconds']:.0f} ms against {beside['milliseconds']:.0f} ms, {ratio:.2f}×; "
        f"recall {measured['recall']:.3f}",
        f"at most {limit}×; recall at least 0.99",
        ratio <= limit and measured["recall"] >= 0.99,
    )


if __name__ == "__main__":
    main()
