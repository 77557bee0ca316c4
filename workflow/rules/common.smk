import sys
from pathlib import Path

# A checkout's own code, even if the environment was built for another.
if Path(workflow.basedir, "src/viewrl").is_dir():
    sys.path.insert(0, str(Path(workflow.basedir, "src")))
try:
    from viewrl.core.errors import reported
    from viewrl.workflow.pilot import Pilot
    from viewrl.workflow.plan import Plan
    from viewrl.workflow.products import Products
except ModuleNotFoundError as error:
    sys.exit(f"viewrl: {error}. Run: make env && source .venv/bin/activate")

with reported():
    plan = Plan.of(workflow)
products, pilot = Products(plan), Pilot(plan)
# So that whatever follows from the finished runs is there at any point.
AHEAD_OF_TRAINING = 1_000_000


container: plan.container.image


wildcard_constraints:
    experiment=products.experiment_pattern(),
    runs="[0-9a-f+]+",
    leg="[0-9]{1,9}",


onstart:
    with reported():
        pilot.start()
        plan.start()


onsuccess:
    pilot.finish()
    if plan.summary.exists():
        print("", plan.summary.read_text(), sep="\n", end="")


onerror:
    pilot.finish()
    print(f"\nSome jobs failed. Their logs are in {plan.logs}.")
    if plan.trains():
        print(
            "`viewrl status` tells why a run failed, and the same command goes on."
        )
