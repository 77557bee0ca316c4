"""PlayVirtual: its settings, checks and cost."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from viewrl.core.cards import Conflict, MethodCard, Miniature, Passes, Training
from viewrl.core.schema import Count, Model, Weight
from viewrl.core.settings import Settings
from viewrl.methods.predictive_card import projector_conflicts


class PlayVirtualSettings(Model):
    """Cycle-consistent virtual trajectories, on top of SPR."""

    sequences: Count | None = Field(
        10,
        description="The number of random action sequences per sample. With null, it is twice the number of discrete "
        "actions.",
    )
    weight: Weight = Field(1.0, description="The final weight of the cycle loss.")
    ramp_steps: Count = Field(
        50_000, description="The number of simulator steps over which the weight of the cycle loss rises."
    )


class PlayVirtualCard(MethodCard):
    """SPR with a cycle loss on imagined action sequences."""

    label = "PlayVirtual"
    citation = "PlayVirtual: Augmenting Cycle-Consistent Virtual Trajectories for Reinforcement Learning"
    code = "model:PlayVirtual"
    settings = PlayVirtualSettings
    needs = ("auxiliary loss", "target networks")
    builds_on = ("spr",)

    def conflicts(self, settings: Settings) -> Iterator[Conflict]:
        yield from projector_conflicts(settings, "spr")
        if settings.playvirtual.sequences is None and not settings.discrete:
            yield Conflict("playvirtual.sequences", "continuous actions need a number of sequences, such as 10.")

    def shrunk(self, settings: Settings, size: Miniature) -> dict[str, Any]:
        return self.at_most(settings, sequences=2, ramp_steps=size.steps * settings.env.action_repeat)

    def passes(self, settings: Settings, training: Training) -> Passes:
        return Passes(2 + training.own_step_share, (training.own_step_share or 1) * (settings.spr.steps + 1))
