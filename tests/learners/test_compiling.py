"""Each update compiles as whole graphs, once, and gives the losses and gradients of the plain one."""

import pytest
import torch

from viewrl.training.trial import Trial

from support import DEVICES, PAIRS, PROBES, slow, spec

QUICK = [("mfsc", "ppo"), ("vcd", "sac"), ("vcd", "rainbow")]


def updates(run, device, **compiling):
    """The first update's metrics and gradients. Later ones must find their graphs."""
    trial = Trial(run, torch.device(device))
    if compiling:
        trial.agent.compile_updates(**compiling)
    found, descend = {}, trial.agent.descend

    def watched(name, loss, *limits):
        value = loss.detach().clone()
        descend(name, loss, *limits)
        parameters = [p for group in trial.agent.optimizers[name].param_groups for p in group["params"]]
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        found.setdefault(name, (value, torch.cat([gradient.flatten() for gradient in gradients])))

    trial.agent.descend = watched
    trial.time(2)
    with torch.compiler.set_stance("fail_on_recompile" if compiling else "default"):
        trial.time(4)
    assert trial.observation.pixels.device.type == device
    return found


def compare(algorithm, learner, device, **compiling):
    torch.compiler.reset()
    run = spec(algorithm, PROBES[learner], f"learner={learner}", "precision=fp32", scale="smoke")
    plain, fast = updates(run, device), updates(run, device, **compiling)
    assert plain.keys() == fast.keys()
    for name, (loss, gradient) in plain.items():
        torch.testing.assert_close(fast[name][0], loss, rtol=1e-3, atol=1e-4)
        assert (fast[name][1] - gradient).norm() <= 1e-2 * gradient.norm(), name


@pytest.mark.parametrize(("algorithm", "learner"), [pair if pair in QUICK else slow(*pair) for pair in PAIRS])
def test_an_update_traces_whole(algorithm, learner):
    compare(algorithm, learner, "cpu", backend="aot_eager")


@pytest.mark.verify
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("algorithm", "learner"), QUICK)
def test_an_update_compiles_to_machine_code(algorithm, learner, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    compare(algorithm, learner, device, options={"fallback_random": True, "triton.cudagraphs": device == "cuda"})
