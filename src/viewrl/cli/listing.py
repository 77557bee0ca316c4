"""List the algorithms, tasks and experiments."""

import textwrap
from argparse import ArgumentParser, Namespace

from viewrl.core.text import table
from viewrl.study.study import Study


def configure(parser: ArgumentParser) -> None:
    """There are no arguments."""


def run(arguments: Namespace) -> int:
    """Print all three."""
    study = Study({"command line": {"experiments": "all", "scale": "smoke"}})
    algorithms = [[name, ", ".join(file.learners), file.description] for name, file in study.catalog.algorithms.items()]
    print(table(["ALGORITHM", "LEARNER", ""], algorithms))
    for name, suite in study.catalog.suites.items():
        print(f"\nTASKS: {suite.description}")
        print(
            textwrap.fill("  ".join(f"{name}/{task}" for task in suite.names or ["NAME"]), 110, break_on_hyphens=False)
        )
    print("\n" + table(["EXPERIMENT", ""], [[name, e.description] for name, e in study.experiments.items()]))
    return 0
