"""Where the arms of one figure keep their own papers' protocols."""

import pandas as pd

from viewrl.analysis.scores.evidence import Evidence


def protocols(evidence: Evidence) -> pd.DataFrame:
    """A row for each suite, arm and set of tasks that are run alike."""
    groups: dict[tuple[str, ...], dict[str, None]] = {}
    names: dict[str, set[str]] = {}
    for member in evidence.experiment.members:
        s, (suite, _, task) = member.run.settings, member.run.task.partition("/")
        cropped = f", cut from {s.env.size}" * (s.input_size < s.env.size)
        image = f"{s.input_size} px{cropped}" if s.env.observation == "pixels" else "none: the true state"
        key = suite, member.label, str(s.env.action_repeat), image, str(s.env.frame_stack), f"{s.steps:,}"
        groups.setdefault(key, {})[task] = None
        names.setdefault(suite, set()).add(task)
    rows = [[*key, "all" if set(tasks) == names[key[0]] else ", ".join(tasks)] for key, tasks in groups.items()]
    columns = ["Suite", "Arm", "Action repeat", "Image", "Stacked frames", "Simulator steps", "Tasks"]
    return pd.DataFrame(sorted(rows, key=lambda row: list(names).index(row[0])), columns=columns)
