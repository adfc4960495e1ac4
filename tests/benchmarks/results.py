"""One line for each target, in the same form from every benchmark."""

missed = []


def report(work: str, measured: str, target: str, is_met: bool) -> None:
    print(f"{'met   ' if is_met else 'MISSED'} | {work} | {measured} | {target}", flush=True)
    if not is_met:
        missed.append(work)


def finish() -> None:
    raise SystemExit(1 if missed else 0)
