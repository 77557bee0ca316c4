"""A paper's empirical claim, as data. docs/claims.md has the rule that judges it."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from viewrl.core.schema import Model, Positive

VERDICTS = ("supported", "contradicted", "inconclusive", "not run")

Labels = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Metric = Literal["return", "success", "final_success"]


class Claim(Model):
    """About the statistic of `arm`, less that of each arm in `against`."""

    text: str
    section: str = ""
    test: Literal["higher", "lower", "tie", "no-worse", "value", "figure"]
    arm: str
    against: Labels = []
    statistic: Literal["mean", "iqm", "spread", "share"] = "mean"
    threshold: float | None = None  # of `share`: the runs that score above it
    of: Literal["score", "area", "gain"] = "score"  # a run's last evaluation, the mean of all, or last less first
    metric: Metric | None = None  # raw, in place of the suite's normalised score
    benchmark: str | None = None
    tasks: Annotated[list[str], Field(min_length=1)] | None = None
    each_task: bool = False
    relative: bool = False  # the difference is a share of the other arm's statistic
    value: float | None = None
    margin: Positive | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {
            "margin": self.test in ("tie", "no-worse", "value"),
            "value": self.test == "value",
            "threshold": self.statistic == "share",
        }
        for key, needed in needs.items():
            if needed != (getattr(self, key) is not None):
                raise ValueError(f"this claim {'needs a' if needed else 'cannot use a'} '{key}'. See docs/claims.md.")
        if not self.against and (self.relative or self.test in ("higher", "lower", "no-worse")):
            raise ValueError("this claim compares arms. Name the others in 'against'.")
        return self
