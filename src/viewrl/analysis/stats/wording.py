"""A claim's effect and verdict in words, for the table of claims and the report."""

from viewrl.study.claims import Claim, Verdict
from viewrl.study.experiment import Experiment

_OF = {
    "score": "the final {}",
    "area": "the {} averaged over training",
    "gain": "the gain in {} over training",
    "kept": "the share of the clean {} that is kept",
}


def describe_effect(claim: Claim, score_name: str) -> str:
    """What the effect is, such as "difference in the mean of the final return". `score_name` is the suite's."""
    if claim.test == "figure":
        return ""
    value = _OF[claim.of].format((claim.metric or score_name).replace("final_success", "success at the last step"))
    if claim.condition:
        value += " under {} {:g}".format(*claim.condition)
    if claim.threshold is not None:
        statistic = f"share of runs with {value} above {claim.threshold:g}"
    else:
        name = {"mean": "mean", "iqm": "IQM", "spread": "standard deviation over seeds"}[claim.statistic]
        statistic = f"{name} of {value}"
    if not claim.against:
        return statistic
    return f"relative difference in the {statistic}" if claim.relative else f"difference in the {statistic}"


def describe_range(claim: Claim) -> str:
    """Where the effect has to lie for the claim to hold, such as "above 0"."""
    margin, centre = (_amount(claim, number or 0) for number in (claim.margin, claim.value))
    ranges = {"higher": "above 0", "lower": "below 0", "no-worse": f"above -{margin}", "figure": ""}
    return ranges.get(claim.test, f"within {margin} of {centre}")


def describe_verdict(verdict: Verdict, claim: Claim, experiment: Experiment) -> str:
    """The verdict with its limits. One reached on smaller or changed runs says nothing about a paper's own claim."""
    limits = []
    if experiment.scale != "paper":
        limits.append(f"at {experiment.scale} scale")
    if experiment.overridden:
        limits.append("with " + ", ".join(f"{key}={value}" for key, value in sorted(experiment.overridden.items())))
    if verdict == "not run" or not limits:
        return verdict
    limited = " ".join([verdict, *limits])
    return f"{limited}; not a test of the paper's claim" if claim.citation(experiment.file.paper) else limited


def _amount(claim: Claim, number: float) -> str:
    return f"{100 * number:g}%" if claim.relative and number else f"{number:,g}"
