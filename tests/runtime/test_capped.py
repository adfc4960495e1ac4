import os
import signal

import pytest

from hrassistant.runtime.capped import Cap, CapExceeded, CappedProcess, run_capped

CAP = Cap(seconds=60, memory_bytes=100 * 2**20)


def hoard():
    kept = b"x" * 200 * 2**20
    signal.pause()
    return kept


def test_results_and_exceptions_come_back():
    assert run_capped(CAP, int, "ff", base=16) == 255
    with pytest.raises(ValueError, match="invalid literal"):
        run_capped(CAP, int, "ff")


@pytest.mark.parametrize(
    ("cap", "call", "reason"),
    [(Cap(0.2, CAP.memory_bytes), [signal.pause], "time"), (CAP, [hoard], "memory"), (CAP, [os._exit, 0], "crash")],
)
def test_a_runaway_or_dead_child_is_reported(cap, call, reason):
    with pytest.raises(CapExceeded, match=reason):
        run_capped(cap, *call)


def test_calls_share_a_process_until_one_goes_wrong():
    with CappedProcess() as process:
        first = process.run(CAP, os.getpid)
        assert process.run(CAP, print, "noise", flush=True) is None
        assert process.run(CAP, os.getpid) == first
        with pytest.raises(CapExceeded, match="memory"):
            process.run(CAP, hoard)
        last = process.run(CAP, os.getpid)
    assert last != first
    with pytest.raises(ProcessLookupError):
        os.kill(last, 0)
