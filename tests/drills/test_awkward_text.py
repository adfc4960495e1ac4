"""Every kind of text, at its longest, made of each fragment that means something to one of our parsers."""

import pytest

from hrassistant.runtime.capped import CappedProcess
from tests.limits import awkward

SECONDS = 10
FRAGMENTS = [*" \naA1.-*_`[<|&(:一我第\ufdfa", "1,", "1 ", "a.", "a@", "> ", "- ", "- a\n", "\u0315\u0316"]
FRAGMENTS += ["\\[", "![", "[a](", "](", "[\n", "*a ", "**a ", "<a ", "{{", "|a\n|-\n\n", "my manager "]


@pytest.mark.drill
@pytest.mark.parametrize("work", awkward.LENGTHS)
def test_no_fragment_is_slow_or_raises(work):
    with CappedProcess() as process:
        faults = {fragment: awkward.fault_of(process, SECONDS, work, fragment) for fragment in FRAGMENTS}
    assert {fragment: fault for fragment, fault in faults.items() if fault is not None} == {}
