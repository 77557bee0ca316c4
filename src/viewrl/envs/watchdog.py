"""End the process when a simulator call hangs, so that a job fails instead of idling to its time limit.

The kernel's timer does it, since a simulator that is stuck in C code lets no Python code run.
"""

import faulthandler
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_limits: list[float] = []


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """Within this block, a watched call that outlasts `seconds` prints where it stands and dies of SIGALRM."""
    faulthandler.register(signal.SIGALRM, file=sys.__stderr__ or 2, chain=True)
    _limits.append(seconds)
    try:
        yield
    finally:
        _limits.pop()
        faulthandler.unregister(signal.SIGALRM)


def present_limit() -> float:
    """For a worker's own `watchdog`. 0 is none."""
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
