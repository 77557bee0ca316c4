import pytest
import torch
from torch import nn

from viewrl.data.batch import Observation, Transitions

from support import filled_agent, reached, spec


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def test_both_losses_by_hand():
    model = filled_agent(spec("vcd", "probe/reach", "vcd.consistency_weight=0.25"), 0).representation
    code = type("Code", (), {"__init__": lambda self, *latent: setattr(self, "latent", torch.tensor([latent]))})
    now, following = Observation("now", None), Observation("next", None)
    model.encode_target = lambda observation: {"now": code(0.0, 3.0), "next": code(5.0, 0.0)}[observation.pixels]
    model.dynamics, model.target_dynamics = Call(lambda z, a: z + a), Call(lambda z, a: z - a)
    model.projector, model.target_projector = Call(lambda x: x * torch.tensor([1, 2])), Call(lambda x: x.flip(1))
    model.prediction_head, model.consistency_head = Call(lambda y: y), Call(lambda y: y * torch.tensor([-1, 1]))
    total, terms = model.auxiliary(Transitions(now, torch.tensor([[0.0, 1.0]]), None, following), code(3.0, 1.0))
    # y = (3, 4). Prediction compares it with (0, 5); consistency compares (-3, 4) with (2, 0).
    assert terms["loss/prediction"] == pytest.approx(2 - 2 * 0.8)
    assert terms["loss/consistency"] == pytest.approx(2 + 2 * 0.6)
    assert total == pytest.approx(0.4 + 0.25 * 3.2)


def test_each_loss_trains_the_online_networks_and_its_own_predictor():
    agent = filled_agent(spec("vcd"), 1)
    model, batch = agent.representation, agent.replay.transitions(torch.arange(8))
    terms = model.auxiliary(batch, model.encode(batch.observation, augment=True))[1]
    for name in ("prediction", "consistency"):
        parts = {part.partition(".")[0] for part in reached(model, terms[f"loss/{name}"])}
        assert parts == {"encoder", "dynamics", "projector", f"{name}_head"}


def test_the_two_views_differ():
    agent = filled_agent(spec("vcd"), 1)
    inputs = []
    for encoder in (agent.representation.encoder, agent.representation.target_encoder):
        encoder.register_forward_hook(lambda module, arguments, code: inputs.append(code.images))
    batch = agent.replay.transitions(torch.arange(8))
    agent.representation.auxiliary(batch, agent.representation.encode(batch.observation, augment=True))
    first, _, second = inputs
    assert not torch.equal(first, second)


def test_every_target_network_is_a_moving_average():
    model = filled_agent(spec("vcd"), 0).representation
    for name, parameter in model.named_parameters():
        parameter.data.fill_(1 if name.startswith("target_") else 3)
    model.move_targets(0.05)
    targets = {name: p for name, p in model.named_parameters() if name.startswith("target_")}
    assert {name.partition(".")[0] for name in targets} == {"target_encoder", "target_dynamics", "target_projector"}
    assert all(torch.allclose(p, torch.tensor(1.1)) and not p.requires_grad for p in targets.values())
