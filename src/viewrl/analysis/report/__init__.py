"""The HTML report and the printed summary."""

from functools import partial

from viewrl.old_names import forward

__getattr__ = partial(forward, __name__)
