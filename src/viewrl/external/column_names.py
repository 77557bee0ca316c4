"""What a column's name says about its content."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from viewrl.external.options import Quantity, Role
from viewrl.external.score_text import plain, word_set, words

Episodes = Literal["evaluation", "training", ""]

# Each role's usual names, the preferred first. Case, spaces and punctuation do not matter.
_NAMES: dict[Role, str] = {
    "algorithm": "label algorithm algo alg agent method model algorithm_name algo_name agent_name method_name "
    "model_name algorithms methods",
    "task": "task env environment game env_id env_name task_name environment_name game_name gym_id task_id "
    "tasks games envs",
    "seed": "seed run trial run_id random_seed seed_id run_name run_number replicate repetition rep",
    "step": "env_steps env_step environment_steps environment_step frame frames global_step step steps timestep "
    "timesteps total_timesteps xs budget",
    "score": "score episode_reward return episode_return eval_return eval_reward final_score mean_reward reward "
    "success value ys",
}
_RANKS = {role: {plain(name): rank for rank, name in enumerate(names.split())} for role, names in _NAMES.items()}
_UNLISTED = 100  # the rank of a name that is only recognised by its words

_STEP_WORDS = {"step", "steps", "frame", "frames", "timestep", "timesteps", "samples", "interactions"}
_STEP_QUALIFIERS = word_set(
    "total env environment global num number of time train training trainer agent sampled so far lifetime sim "
    "simulator count elapsed cumulative k m thousands millions in"
)
_COUNTERS = {"iteration", "iterations", "iter", "itr", "trainingiteration", "epoch", "epochs", "update", "updates"}

_RETURN_WORDS = {"return", "returns", "reward", "rewards", "rew", "ret"}
_SUCCESS_WORDS = {"success", "successes"}
_NORMALIZED_WORDS = {"normalized", "normalised", "norm", "hns"}
_SCORE_WORDS = {"score", "scores", "performance", "result"} | _RETURN_WORDS | _SUCCESS_WORDS | _NORMALIZED_WORDS
_EVALUATION_WORDS = {"eval", "evaluation", "test", "testing"}
_TRAINING_WORDS = {"train", "training", "rollout"}
_PERCENT_WORDS = {"%", "percent", "pct", "percentage"}
_SCORE_QUALIFIERS = {*_EVALUATION_WORDS, *_TRAINING_WORDS, *_PERCENT_WORDS} | word_set(
    "episode episodes episodic ep mean avg average final last total game rate charts raw is metrics env sum "
    "cumulative undiscounted per summary points"
)
# Columns with these words describe a run's circumstances or its other measurements, and not what was run.
_INCIDENTAL_WORDS = word_set(
    "time timestamp wall walltime wallclock runtime duration elapsed hour hours minutes seconds sec date datetime "
    "created updated started finished note notes comment comments remark remarks description tags user author host "
    "hostname node machine gpu device id uuid url link path dir file filename commit code loss length len lengths "
    "fps sps std stdev sd var sem stderr error ci min max mean median episodes reason renderer index"
)
_AVERAGE_WORDS = {"mean", "average", "averages", "avg", "median", "iqm", "std", "stdev", "stddev"}
_SUMMARY_WORDS = word_set(
    "sd se sem stderr deviation error var variance ci min max minimum maximum best worst total sum all overall "
    "aggregate summary count gap superhuman mdn"
)
_SUMMARY_FILLERS = word_set("standard optimality grand human games tasks seeds runs envs of over number %")


def role_of(name: str) -> Role | None:
    """The role that a column of this name would have."""
    return next((role for role in _NAMES if rank(role, name) is not None), None)


@lru_cache(maxsize=100_000)
def rank(role: Role, name: str) -> int | None:
    """How well a name fits a role: lower is better, and None is not at all."""
    if role == "step" and name == "_step":  # Weights & Biases counts its calls to `log`
        return _UNLISTED + 1
    bare = re.sub(r"(?i)^(config|params|args|hparams)[./]", "", name)
    if (listed := _RANKS.get(role, {}).get(plain(bare))) is not None:
        return listed
    found = set(words(bare))
    if role == "step" and found & _STEP_WORDS and found <= _STEP_WORDS | _STEP_QUALIFIERS:
        return _UNLISTED
    if role == "step" and counts_iterations(name):
        return _UNLISTED + 2
    allowed = _SCORE_WORDS | _SCORE_QUALIFIERS | ({"human"} if found & _NORMALIZED_WORDS else set())
    if role == "score" and found & _SCORE_WORDS and found <= allowed:
        return _UNLISTED
    return None


def counts_iterations(name: str) -> bool:
    """Whether a step column counts iterations or episodes, whose length in steps the file does not give."""
    return plain(name) in _COUNTERS


def step_factor(name: str) -> int:
    """A million for `steps (M)`."""
    found = set(words(name))
    return 1_000_000 if found & {"m", "millions"} else 1000 if found & {"k", "thousands"} else 1


def is_incidental(name: str, *, numeric: bool) -> bool:
    """Whether two runs of one algorithm may differ in this column."""
    found = words(name)
    if numeric and found[:1] == ["unnamed"]:  # a table's index
        return True
    incidental = _INCIDENTAL_WORDS | (_SCORE_WORDS if numeric else set())
    if not incidental.intersection(found):
        return False
    # `max_grad_norm` and `reward_scale` are settings, while `eval_reward_std` is a measurement.
    fillers = _SCORE_QUALIFIERS | {"best", "human", "random", "run", "job", "n", "num", "at", "s", "h"}
    return found[-1] in incidental - {"norm", "id", "length", "len", "min", "max"} or set(found) <= incidental | fillers


def split_score_words(name: str) -> tuple[str, str]:
    """`eval_return_seed_0` as `eval return` and `seed 0`."""
    found = words(name)
    about_score = [word for word in found if word in _SCORE_WORDS | _SCORE_QUALIFIERS]
    others = " ".join(word for word in found if word not in about_score and word not in {"at", *_STEP_WORDS})
    return " ".join(about_score) if _SCORE_WORDS.intersection(found) else "", others


def is_summary(name: str) -> bool:
    """Whether a row's or a column's name is one such as `mean`, `Std. dev.` or `Median HNS`."""
    found = words(name)
    if not found or not (_SUMMARY_WORDS | _AVERAGE_WORDS).intersection(found):
        return False
    others = [word for word in found if word not in _SUMMARY_WORDS | _SUMMARY_FILLERS | _SCORE_WORDS]
    return bool({found[0], found[-1]} & _AVERAGE_WORDS) or all(word.isdigit() for word in others)


@dataclass(frozen=True)
class Meaning:
    """What a score's name says that it measures."""

    quantity: Quantity | None
    episodes: Episodes
    percent: bool


def meaning(name: str) -> Meaning:
    """`eval/success_rate (%)` is a success rate of evaluation episodes, in percent. `score` says nothing."""
    found = set(words(name))
    quantity: Quantity | None = None
    if found & _NORMALIZED_WORDS:
        quantity = "normalized"
    elif found & _SUCCESS_WORDS:
        quantity = "final_success" if plain(name) == "finalsuccess" else "success"
    elif found & _RETURN_WORDS:
        quantity = "return"
    return Meaning(quantity, episodes_of(name), bool(found & _PERCENT_WORDS))


def episodes_of(name: str) -> Episodes:
    """Whether a name or a cell speaks of evaluation or of training."""
    found = set(words(name))
    return "evaluation" if found & _EVALUATION_WORDS else "training" if found & _TRAINING_WORDS else ""
