"""Table 1 of the MFSC paper, from the resolved configuration."""

import json
from typing import Any

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence
from viewrl.core.settings import Settings

_PAPER_ROWS = {
    "ppo.epochs": "Epochs per update",
    "ppo.discount": "Gamma",
    "ppo.gae_lambda": "GAE lambda",
    "ppo.clip": "Clip range",
    "ppo.entropy_weight": "Entropy coefficient",
    "ppo.value_weight": "Value function coefficient",
    "ppo.max_grad_norm": "Gradient clip",
    "ppo.target_kl": "Target KL",
    "ppo.lr": "Policy learning rate",
    "encoder.dim": "State representation dimension",
    "mfsc.fusion_weight": "Weight of fusion loss",
    "mfsc.reconstruction_weight": "Weight of reconstruction loss",
    "mfsc.ensemble": "Number of dynamics models",
    "mfsc.mask_ratio": "Mask ratio",
    "mfsc.patch": "Cube spatial size",
    "mfsc.depth": "Self-attention fusion module depth",
}


def shown(value: Any) -> str:
    """A setting's value, much as YAML has it."""
    if isinstance(value, list) and value and not isinstance(value[0], int | float):
        return f"{len(value)} cameras"
    if isinstance(value, float):
        return f"{value:g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict | None) else str(value)


def _column(s: Settings) -> dict[tuple[str, str], Any]:
    """By name and key. For MFSC, the paper's rows; otherwise the learner's and the representation's settings."""
    flat = s.flat()
    if s.representation != "mfsc":
        return {
            ("", key): value for key, value in flat.items() if key.partition(".")[0] in (s.learner, s.representation)
        }
    sizes = {
        ("PPO batch size", "ppo.rollout x env.parallel"): s.ppo.rollout * s.env.parallel,
        ("Frames that the rollout buffer can hold", ""): s.stored_frames,
    }
    named = {(name, key): flat.get(key) for key, name in _PAPER_ROWS.items()}
    return sizes | named | {("Cube depth", "env.cameras"): len(s.env.cameras)}


def hyperparameters(evidence: Evidence) -> pd.DataFrame:
    """A column for each task of the first arm."""
    members = evidence.experiment.members
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for run in (member.run for member in members if member.label == members[0].label):
        for (name, key), value in _column(run.settings).items():
            rows.setdefault((name, key), {"Hyperparameter": name, "Setting": key})[run.task] = shown(value)
    return pd.DataFrame(list(rows.values()))
