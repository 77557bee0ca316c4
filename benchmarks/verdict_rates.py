"""Simulate the rule that judges claims, at the papers' numbers of seeds. Prints the table in docs/claims.md."""

from collections.abc import Callable

import numpy as np

from viewrl.analysis.scores.arms import Array
from viewrl.analysis.stats.effects import effect, supports, too_few
from viewrl.study.claims import Claim

STUDIES = 4000
RESAMPLES = 500
RNG = np.random.default_rng(1)
SHAPES: list[Callable[[tuple[int, ...]], Array]] = [
    lambda size: RNG.normal(size=size),
    lambda size: (RNG.random(size) < 0.7) + RNG.normal(0, 0.05, size),  # a run works or fails
    lambda size: RNG.lognormal(size=size),
]


def bootstrap_rate(a: Array, b: Array) -> float:
    """How often the 95% percentile interval of a difference in means lies above 0.

    Scores are [tasks, studies, seeds].
    """
    seeds = a.shape[-1]
    weights = RNG.multinomial(seeds, np.full(seeds, 1 / seeds), (2, len(a), RESAMPLES)).swapaxes(-1, -2) / seeds
    return float((np.percentile((a @ weights[0] - b @ weights[1]).mean(0), 2.5, axis=-1) > 0).mean())


def row(seeds: int, tasks: int) -> list[str]:
    """The highest false rates over the three shapes, and then the detectable difference for normal scores."""
    pairs, cells = [shape((2, tasks, STUDIES, seeds)) for shape in SHAPES], [str(seeds), str(tasks)]
    cells.append(f"{max(bootstrap_rate(a, b) for a, b in pairs):.1%}")
    for name in ("mean", "iqm", "spread"):
        claim = Claim.model_validate({"text": "", "test": "higher", "arm": "A", "against": "B", "statistic": name})
        if too_few(claim, list(pairs[0][0])):
            cells += ["too few runs"] * (1 + (name != "spread"))
            continue
        found = [effect(claim, list(a), list(b)) for a, b in pairs]
        cells.append(f"{max(supports(claim, each).mean() for each in found):.1%}")
        if name != "spread":  # adding a constant to one arm moves the interval by as much
            cells.append(f"{np.quantile(-found[0].interval()[0], 0.8):.2f}")
    return cells


if __name__ == "__main__":
    for size in [(4, 1), (4, 6), (5, 6), (10, 1), (10, 6), (3, 1), (3, 2)]:
        print("|", " | ".join(row(*size)), "|")
