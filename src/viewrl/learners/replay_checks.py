"""What the cards of learners with a replay share."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from viewrl.core.cards import Conflict
from viewrl.core.settings import Settings

Discount = Annotated[float, Field(ge=0, lt=1)]


def whole_run_frames(settings: Settings) -> int:
    """The most frames that a run can produce: any step may end an episode, and then takes two."""
    return 2 * (settings.agent_steps + settings.env.parallel)


def first_update_conflicts(settings: Settings, key: str, first_update: int) -> Iterator[Conflict]:
    """The run must reach the simulator step of its first update, which the setting `key` decides."""
    if settings.steps < first_update:
        yield Conflict(
            f"steps {key} env.action_repeat",
            f"the run would end before its first update, at step {first_update}. Raise steps or lower {key}.",
        )


def n_step_conflicts(settings: Settings) -> Iterator[Conflict]:
    """Check the replay of a learner whose settings have `random_steps`, `n_step` and `capacity`."""
    name, env, own = settings.learner, settings.env, settings.learner_card.own(settings)
    if own.random_steps < (needed := own.n_step * env.parallel):
        yield Conflict(
            f"{name}.random_steps {name}.n_step env.parallel",
            f"the first update needs a whole n-step return. Raise {name}.random_steps to {needed}.",
        )
    if own.capacity < (needed := 2 * env.parallel * (own.n_step + env.frame_stack)):
        yield Conflict(
            f"{name}.capacity {name}.n_step env.parallel env.frame_stack",
            f"the replay cannot hold one sample. Raise {name}.capacity to at least {needed}.",
        )
    yield from first_update_conflicts(settings, f"{name}.random_steps", own.random_steps * env.action_repeat)
