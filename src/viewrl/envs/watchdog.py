"""End the process when a simulator call hangs, so that a job fails instead of idling to its time limit.

The kernel's timer ends it, because no Python code can run while a simulator is stuck in C code.
"""

import faulthandler
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_limits: list[float] = []


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """Within this block, a `watched` call that outlasts `seconds` prints a traceback, and SIGALRM ends the process."""
    faulthandler.register(signal.SIGALRM, file=sys.__stderr__ or 2, chain=True)
    _limits.append(seconds)
    try:
        yield
    finally:
        _limits.pop()
        faulthandler.unregister(signal.SIGALRM)


def present_limit() -> float:
    """The limit in force, in seconds, so that a worker can set the same. 0 means that there is none."""
    return _limits[-1] if _limits else 0.0


@contextmanager
def watched() -> Iterator[None]:
    """Mark a call into a simulator. Outside `watchdog` it does nothing."""
    if not _limits:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, _limits[-1])
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
