"""How a run is carried out. None of this changes its result or its id."""

from viewrl.spec.schema import Count, Model, Positive, Weight


class Options(Model):
    """See `viewrl train --help`."""

    device: str = "auto"
    threads: Count = 1
    checkpoint_seconds: Weight | None = None  # a minute, or ten at paper scale
    hang_seconds: Positive = 120.0
    deadline: float | None = None  # save and stop by this time, in seconds since the epoch
    allow_code_change: bool = False
    tensorboard: bool = False
    wait: bool = False  # for another process that holds the folder, instead of refusing
