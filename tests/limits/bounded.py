"""Runs a call in a subprocess, within a budget of memory and of processor time. A busy machine changes neither."""

import pickle
import signal

import django
from django.apps import apps

from hrassistant.runtime.capped import Cap

MEGABYTE = 1024 * 1024
# The seconds only end a subprocess that is stuck while using no processor.
CAP = Cap(seconds=600, memory_bytes=400 * MEGABYTE)


class OverBudget(BaseException):
    """Not an `Exception`, which a reader would report as a damaged file."""


def within(process, seconds, function, *arguments, cap=CAP):
    """What the call returns or raises, or `OverBudget`."""
    return process.run(cap, _outcome, seconds, function.__module__, pickle.dumps((function, arguments)))


def _outcome(seconds, module, call):
    def stop(*_):
        raise OverBudget

    # The readers need no Django, and start much sooner without it.
    if not apps.ready and not module.startswith("agent.knowledge.readers"):
        django.setup()
    function, arguments = pickle.loads(call)
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return function(*arguments)
    except (Exception, OverBudget) as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
