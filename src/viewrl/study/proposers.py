"""From an experiment and its finished runs to the runs that it wants now.

Each proposer is a pure function of those two, so a study takes the same decisions after a kill, on another machine,
and in whatever order its jobs end. The workflow asks once a round.
"""

from collections.abc import Callable
from dataclasses import replace

from viewrl.runs.folder import RunFolder
from viewrl.runs.spec import RunSpec
from viewrl.study.catalog import Catalog
from viewrl.study.coverage import claim_runs
from viewrl.study.experiment import Experiment
from viewrl.study.seeds import SeedCounts, SequentialSeeds
from viewrl.study.tuning import tune_arm


def tuned(experiment: Experiment, catalog: Catalog, locate: Callable[[RunSpec], RunFolder]) -> Experiment:
    """With each arm's trials so far, and its winner's settings in place of the placeholders."""
    if not (tune := experiment.file.tune_at(experiment.scale)):
        return experiment
    searches = {member.search: member for member in reversed(experiment.members) if member.search}
    tunings = [tune_arm(member, search, tune, catalog, locate) for search, member in reversed(searches.items())]
    winners = {each.search: each.search.at(each.winner.point) for each in tunings if each.winner}
    members = [
        replace(member, run=member.run.changed(settings=winners[member.search][member.run.task]))
        if member.search and member.search in winners
        else member
        for member in experiment.members
    ]
    return replace(experiment, members=members, tunings=tunings)


def with_seeds(experiment: Experiment, plan: SequentialSeeds, counts: SeedCounts) -> Experiment:
    """With the seeds that any of its claims wants now, and at least the first look's."""
    experiment = replace(experiment, seed_counts=counts)
    now, then = (
        {id(member) for claim in experiment.file.claims for member, _ in claim_runs(claim, experiment, later=later)}
        for later in (False, True)
    )
    now.update(id(member) for member in experiment.members if member.run.seed - plan.start < plan.first)
    members = [member for member in experiment.members if id(member) in now]
    later = [member for member in experiment.members if id(member) in then and id(member) not in now]
    return replace(experiment, members=members, later=later)
